//! A TCP proxy that fails on demand.

mod pump;
mod trap;

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Weak};
use std::{mem, thread};

use parking_lot::{Condvar, Mutex};

use self::pump::Connection;
pub use self::trap::Trap;
use self::trap::{Action, Snare};

/// Stands between clients and a loopback port, on threads of its own.
#[derive(Debug)]
pub struct Proxy {
    port: u16,
    switch: Arc<Switch>,
}

impl Proxy {
    /// Starts passing connections on to `target`, a port on 127.0.0.1.
    pub fn to(target: u16) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("cannot listen");
        let port = listener.local_addr().expect("a listener has an address").port();
        let switch = Arc::<Switch>::default();
        let proxy = Self { port, switch: Arc::clone(&switch) };
        proxy.retarget(target);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let mut state = switch.state.lock();
                if state.mode == Mode::Ended {
                    return;
                }
                switch.admit(&mut state, client);
            }
        });
        proxy
    }

    /// The port on 127.0.0.1 that clients connect to.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// `url`, which names the target's port, changed to go through the proxy.
    #[track_caller]
    pub fn reroute(&self, url: &str) -> String {
        let target = format!(":{}", self.switch.state.lock().target);
        assert!(url.contains(&target), "{url} does not name the port {target}");
        url.replacen(&target, &format!(":{}", self.port), 1)
    }

    /// Passes new connections on to `target` instead. Those that are open stay where they are.
    pub fn retarget(&self, target: u16) {
        self.switch.state.lock().target = target;
    }

    /// Closes every connection, and each new one as it arrives.
    pub fn cut(&self) {
        self.switch.set(Mode::Cut);
    }

    /// Holds all bytes back until restored. New connections are accepted whether or not the target
    /// is up, and reach it only then.
    pub fn hang(&self) {
        self.switch.set(Mode::Hung);
    }

    /// Silences the connections that are open now for good, as a failover does. New ones work.
    pub fn strand(&self) {
        let state = self.switch.state.lock();
        state.connections.iter().filter_map(Weak::upgrade).for_each(|it| it.strand());
    }

    /// Undoes a cut or a hang.
    pub fn restore(&self) {
        self.switch.set(Mode::Open);
    }

    /// The next time a client sends `pattern`, the server gets it, but the connection is closed in
    /// place of the server's next bytes.
    ///
    /// A prepared statement's text is sent once, before it runs: match a bound value instead.
    pub fn drop_reply_to(&self, pattern: impl AsRef<[u8]>) -> Trap {
        Trap::set(&self.switch, pattern.as_ref(), Action::Drop)
    }

    /// Like [`Self::drop_reply_to`], but the reply waits until the trap is released.
    pub fn hold_reply_to(&self, pattern: impl AsRef<[u8]>) -> Trap {
        Trap::set(&self.switch, pattern.as_ref(), Action::Hold)
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.switch.set(Mode::Ended);
        // Wakes the accepting thread so that it sees the end.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}

#[derive(Debug, Default)]
struct Switch {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    mode: Mode,
    target: u16,
    connections: Vec<Weak<Connection>>,
    /// Clients that arrived during a hang.
    held: Vec<TcpStream>,
    /// Traps whose pattern no client has sent yet.
    snares: Vec<Arc<Snare>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Mode {
    #[default]
    Open,
    Hung,
    Cut,
    Ended,
}

impl Switch {
    fn set(self: &Arc<Self>, mode: Mode) {
        let mut state = self.state.lock();
        state.mode = mode;
        if matches!(mode, Mode::Cut | Mode::Ended) {
            state.connections.drain(..).filter_map(|it| it.upgrade()).for_each(|it| it.close());
        }
        for client in mem::take(&mut state.held) {
            self.admit(&mut state, client);
        }
        self.changed.notify_all();
    }

    fn admit(self: &Arc<Self>, state: &mut State, client: TcpStream) {
        match state.mode {
            Mode::Cut | Mode::Ended => {}
            Mode::Hung => state.held.push(client),
            Mode::Open => {
                state.connections.retain(|open| open.strong_count() > 0);
                state.connections.extend(Connection::open(client, state.target, self).ok());
            }
        }
    }
}
