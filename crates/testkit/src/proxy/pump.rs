//! Moving one connection's bytes, a thread for each direction.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::thread;

use parking_lot::Mutex;

use super::trap::{Action, MAX_PATTERN_BYTES, Snare};
use super::{Mode, Switch};

#[derive(Debug)]
pub(super) struct Connection {
    client: TcpStream,
    server: TcpStream,
    switch: Arc<Switch>,
    closed: AtomicBool,
    stranded: AtomicBool,
    /// The trap that awaits the server's next bytes.
    tripped: Mutex<Option<Arc<Snare>>>,
}

impl Connection {
    pub(super) fn open(
        client: TcpStream,
        port: u16,
        switch: &Arc<Switch>,
    ) -> io::Result<Weak<Self>> {
        let server = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        let (closed, stranded, tripped) = Default::default();
        let connection =
            Arc::new(Self { client, server, switch: switch.clone(), closed, stranded, tripped });
        for direction in [Self::pump_requests, Self::pump_replies] {
            let connection = Arc::clone(&connection);
            thread::spawn(move || direction(&connection).inspect_err(|_| connection.close()));
        }
        Ok(Arc::downgrade(&connection))
    }

    pub(super) fn close(&self) {
        self.closed.store(true, SeqCst);
        let _ = self.client.shutdown(Shutdown::Both);
        let _ = self.server.shutdown(Shutdown::Both);
    }

    pub(super) fn strand(&self) {
        self.stranded.store(true, SeqCst);
    }

    fn pump_requests(&self) -> io::Result<()> {
        let mut recent = Vec::new();
        self.pump(&self.client, &self.server, |bytes| {
            recent.drain(..recent.len().saturating_sub(MAX_PATTERN_BYTES));
            let old = recent.len();
            recent.extend_from_slice(bytes);
            let snares = &mut self.switch.state.lock().snares;
            if let Some(at) = snares.iter().position(|snare| snare.matches(&recent, old)) {
                *self.tripped.lock() = Some(snares.remove(at));
            }
        })
    }

    fn pump_replies(&self) -> io::Result<()> {
        self.pump(&self.server, &self.client, |_| {
            let Some(snare) = self.tripped.lock().take() else { return };
            if snare.action == Action::Drop && !snare.released.load(SeqCst) {
                self.close();
            }
            snare.sprung.store(true, SeqCst);
            self.wait_while(|_| !snare.released.load(SeqCst));
        })
    }

    fn pump(
        &self,
        mut from: &TcpStream,
        mut to: &TcpStream,
        mut inspect: impl FnMut(&[u8]),
    ) -> io::Result<()> {
        let mut buffer = [0; 16 * 1024];
        loop {
            let length = from.read(&mut buffer)?;
            if length > 0 {
                inspect(&buffer[..length]);
            }
            self.wait_while(|mode| mode == Mode::Hung || self.stranded.load(SeqCst));
            if length == 0 {
                return to.shutdown(Shutdown::Write);
            }
            to.write_all(&buffer[..length])?;
        }
    }

    fn wait_while(&self, held: impl Fn(Mode) -> bool) {
        let Switch { state, changed } = &*self.switch;
        changed
            .wait_while(&mut state.lock(), |state| held(state.mode) && !self.closed.load(SeqCst));
    }
}
