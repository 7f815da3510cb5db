//! A Redis server of the test's own.

use std::process::Command;

use rustix::process::Signal;

use crate::{Certificates, Daemon, Port, Program};

/// A running server that keeps nothing on disk, so a restart empties it.
#[derive(Debug)]
pub struct Redis {
    daemon: Daemon,
    server: Command,
    url: String,
    port: Port,
}

impl Redis {
    /// Starts a server.
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Starts a server with extra arguments, such as `["--requirepass", "word"]`.
    pub fn start_with(arguments: &[&str]) -> Self {
        Self::launch("redis://127.0.0.1", |server, port| {
            server.args(["--port", port]).args(arguments);
        })
    }

    /// Starts a server that speaks only TLS, as `localhost`. Keep `certificates` for restarts.
    pub fn start_tls(certificates: &Certificates) -> Self {
        Self::launch("rediss://localhost", |server, port| {
            server.args(["--port", "0", "--tls-port", port, "--tls-auth-clients", "no"]);
            server.arg("--tls-cert-file").arg(certificates.cert_path());
            server.arg("--tls-key-file").arg(certificates.key_path());
        })
    }

    /// `redis://127.0.0.1:<port>`, or `rediss://localhost:<port>` with TLS.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The port on 127.0.0.1, which a restart keeps.
    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// Kills the server.
    pub fn stop(&mut self) {
        self.daemon.stop();
    }

    /// Kills the server if it is running, starts it, and waits until it listens.
    pub fn restart(&mut self) {
        self.daemon.spawn(&mut self.server);
        self.daemon.wait_until(|| self.port.is_listening());
    }

    fn launch(origin: &str, configure: impl FnOnce(&mut Command, &str)) -> Self {
        let mut server = Command::new(Program::REDIS.path());
        let (daemon, port) = (Daemon::new(Signal::KILL), Port::reserve());
        server.current_dir(daemon.folder()).args(["--bind", "127.0.0.1", "--save", ""]);
        configure(&mut server, &port.to_string());
        let mut started = Self { daemon, server, url: format!("{origin}:{port}"), port };
        started.restart();
        started
    }
}
