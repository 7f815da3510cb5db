//! A streaming standby, for failovers.

use rustix::process::Signal;

use super::{Owner, Postgres};
use crate::{Daemon, Proxy, eventually};

/// A server that replays another's commits, and answers reads, until it is promoted.
#[derive(Debug)]
pub struct Standby {
    server: Postgres,
    /// Its way to the primary.
    stream: Proxy,
}

impl Standby {
    /// Copies `primary` with `pg_basebackup`, and follows it with the same settings.
    pub fn of(primary: &Postgres) -> Self {
        let (mut daemon, stream) = (Daemon::new(Signal::QUIT), Proxy::to(primary.port()));
        let port = stream.port().to_string();
        let mut copy = Owner::choose().tool("pg_basebackup", daemon.folder());
        copy.args(["--host=127.0.0.1", "--username=postgres", "--port", &port]);
        // The slot keeps the log that the standby still needs over a restart of the primary.
        copy.args(["--create-slot", "--slot", &format!("standby_{port}")]);
        daemon.spawn(copy.args(["--write-recovery-conf", "--checkpoint=fast", "--no-sync"]));
        assert!(daemon.wait().success(), "pg_basebackup failed:\n{}", daemon.log());

        let mut settings = primary.settings.clone();
        settings.push("wal_retrieve_retry_interval=100ms".to_owned());
        Self { server: Postgres::serve(daemon, settings), stream }
    }

    /// The port on 127.0.0.1, which promotion keeps.
    pub fn port(&self) -> u16 {
        self.server.port()
    }

    /// Waits until everything that `primary` has committed so far is replayed here.
    #[track_caller]
    pub fn catch_up(&self, primary: &Postgres) {
        // A commit of its own, which also flushes those made with `synchronous_commit` off.
        primary.sql("SELECT pg_logical_emit_message(true, 'catch-up', '')");
        let written = primary.sql("SELECT pg_current_wal_flush_lsn()").concat().concat();
        let replayed = format!("SELECT pg_last_wal_replay_lsn() >= '{written}'");
        eventually("the standby to catch up", || self.server.sql(&replayed) == [["t"]]);
    }

    /// Nothing that the primary commits from now on arrives here.
    pub fn stop_receiving(&self) {
        self.stream.cut();
    }

    /// Stops receiving, replays what has arrived, and becomes a primary that takes writes.
    #[track_caller]
    pub fn promote(self) -> Postgres {
        self.stop_receiving();
        assert_eq!(self.server.sql("SELECT pg_promote()"), [["t"]], "{}", self.server.log());
        self.server
    }
}
