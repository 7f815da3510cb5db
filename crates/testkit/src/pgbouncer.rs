//! A PgBouncer of the test's own.

use std::fs;
use std::process::Command;

use rustix::process::{Signal, geteuid};

use crate::{Daemon, Port, Program};

/// A pooler in transaction mode with two server connections, so that clients keep swapping them.
#[derive(Debug)]
pub struct PgBouncer {
    _daemon: Daemon,
    port: Port,
}

impl PgBouncer {
    /// Starts a pooler for every database of the PostgreSQL server on `server_port`.
    pub fn before(server_port: u16) -> Self {
        let (mut daemon, port) = (Daemon::new(Signal::KILL), Port::reserve());
        let file = daemon.folder().join("pgbouncer.ini");
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={server_port} user=postgres\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = any\npool_mode = transaction\nmax_prepared_statements = 200\n\
             default_pool_size = 2\nserver_round_robin = 1\n"
        );
        fs::write(&file, settings).expect("cannot write PgBouncer's settings");
        let mut command = Command::new(Program::PGBOUNCER.path());
        // It refuses to stay root.
        daemon.spawn(command.args(geteuid().is_root().then_some("--user=nobody")).arg(file));
        daemon.wait_until(|| port.is_listening());
        Self { _daemon: daemon, port }
    }

    /// The port on 127.0.0.1 that clients connect to.
    pub fn port(&self) -> u16 {
        self.port.number()
    }
}
