//! One of Shorthop's servers, running as a real process.

use std::process::ExitStatus;
use std::thread;

use rustix::process::Signal;

use crate::{Daemon, HttpClient, Port, Settings};

/// A server on a loopback port. Dropping it kills it, and shows its log if the test is failing.
#[derive(Debug)]
pub struct Process {
    daemon: Daemon,
    binary: String,
    settings: Settings,
    port: Port,
}

impl Process {
    /// Starts `shorthop` (as `shorthop serve`), `api-server` or `redirect-server`, and waits until
    /// it is ready.
    #[track_caller]
    pub fn start(binary: &str, settings: &Settings) -> Self {
        let mut process = Self::spawn(binary, settings, Port::reserve());
        process.wait_until_ready();
        process
    }

    /// Starts a server on `port` without waiting for it.
    #[track_caller]
    pub fn spawn(binary: &str, settings: &Settings, port: Port) -> Self {
        let mut settings = settings.clone().set("listen", port.address().to_string());
        if binary == "api-server" && !settings.has("short-base") {
            // Its status monitor would otherwise probe whatever owns the default port.
            settings = settings.set("short-base", format!("http://localhost:{port}"));
        }
        let daemon = Daemon::new(Signal::KILL);
        let mut process = Self { daemon, binary: binary.into(), settings, port };
        process.respawn();
        process
    }

    /// Waits for `GET /-/ready` to answer 200 or, with a TLS certificate, for the port to open.
    #[track_caller]
    pub fn wait_until_ready(&mut self) {
        let mut client = self.client();
        if self.settings.has("tls-cert") || self.settings.has("acme") {
            self.daemon.wait_until(|| self.port.is_listening());
        } else {
            self.daemon.wait_until(|| client.try_get("/-/ready").is_ok_and(|it| it.status == 200));
        }
    }

    /// The port on 127.0.0.1, which a restart keeps.
    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// `http://127.0.0.1:<port>`.
    pub fn url(&self) -> String {
        format!("http://{}", self.port.address())
    }

    /// A new client of this server.
    pub fn client(&self) -> HttpClient {
        HttpClient::new(self.port())
    }

    /// [`Settings::cli`] with this server's settings.
    #[track_caller]
    pub fn cli(&self, arguments: &[&str]) -> String {
        self.settings.cli(arguments)
    }

    /// The process id.
    #[track_caller]
    pub fn pid(&self) -> u32 {
        self.daemon.pid()
    }

    /// Whether the server runs. If it has exited by itself, [`Self::wait`] then says how.
    pub fn is_running(&self) -> bool {
        self.daemon.is_running()
    }

    /// Sends a signal.
    #[track_caller]
    pub fn signal(&self, signal: Signal) {
        self.daemon.signal(signal);
    }

    /// Waits for the server to exit.
    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        self.daemon.wait()
    }

    /// Sends SIGTERM and waits for the exit.
    #[track_caller]
    pub fn terminate(&mut self) -> ExitStatus {
        self.signal(Signal::TERM);
        self.wait()
    }

    /// Sends SIGKILL, if it is running, and waits for the exit.
    pub fn kill(&mut self) {
        self.daemon.stop();
    }

    /// Kills the server if it is running, starts it again, and waits until it is ready.
    #[track_caller]
    pub fn restart(&mut self) {
        self.respawn();
        self.wait_until_ready();
    }

    /// [`Self::restart`] without the wait, for when its database is away.
    #[track_caller]
    pub fn respawn(&mut self) {
        let mut command = self.settings.command(&self.binary);
        self.daemon.spawn(command.args((self.binary == "shorthop").then_some("serve")));
    }

    /// Standard output and error of every run so far.
    pub fn log(&self) -> String {
        self.daemon.log()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("--- {} on port {} ---\n{}", self.binary, self.port, self.log());
        }
    }
}
