//! A PostgreSQL server of the test's own.

mod standby;

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::thread;

use rustix::process::{Signal, geteuid};
use tokio_postgres::{NoTls, SimpleQueryMessage};

pub use self::standby::Standby;
use crate::{Certificates, Daemon, Port, Program};

/// A running server that trusts every local connection.
#[derive(Debug)]
pub struct Postgres {
    daemon: Daemon,
    server: Command,
    settings: Vec<String>,
    url: String,
    port: Port,
}

impl Postgres {
    /// Starts a server with PostgreSQL's usual durability.
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Starts a server with extra settings, each written `name=value`.
    pub fn start_with(settings: &[&str]) -> Self {
        Self::launch(settings, &[])
    }

    /// Starts a server that offers TLS as well as plain connections.
    pub fn start_tls(certificates: &Certificates) -> Self {
        let files =
            [("server.crt", certificates.cert_pem()), ("server.key", certificates.key_pem())];
        Self::launch(&["ssl=on"], &files)
    }

    /// `postgres://postgres@127.0.0.1:<port>/postgres`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The port on 127.0.0.1, which a restart keeps.
    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// Runs `statements` as the superuser and returns their rows as text, NULL being empty.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> Vec<Vec<String>> {
        sql(&self.url, statements)
    }

    /// Stops the server as a crash would, keeping its data.
    pub fn stop(&mut self) {
        self.daemon.stop();
    }

    /// Stops the server if it is running, starts it, and waits until it answers.
    pub fn restart(&mut self) {
        self.daemon.spawn(&mut self.server);
        self.daemon.wait_until(|| try_sql(&self.url, "SELECT 1").is_ok());
    }

    /// Makes the server's writes fail from now on, as on a full disk, until it is restarted.
    pub fn fill_disk(&self) {
        let children = self.sql("SELECT pid FROM pg_stat_activity").concat();
        for pid in [self.daemon.pid().to_string()].into_iter().chain(children) {
            // The write-ahead log is already past this offset. A child may have ended meanwhile.
            let mut prlimit =
                Owner::choose().command(&Program::new("prlimit", "util-linux").path());
            prlimit.args(["--fsize=1000000", "--pid", &pid]).output().expect("cannot run prlimit");
        }
    }

    /// What the server has logged.
    pub fn log(&self) -> String {
        self.daemon.log()
    }

    fn launch(settings: &[&str], files: &[(&str, &str)]) -> Self {
        let mut daemon = Daemon::new(Signal::QUIT);
        let (data, owner) = (daemon.folder().join("data"), Owner::choose());
        let mut initdb = owner.tool("initdb", daemon.folder());
        initdb.args(["--username=postgres", "--auth=trust", "--encoding=UTF8"]);
        daemon.spawn(initdb.args(["--no-locale", "--no-sync"]));
        assert!(daemon.wait().success(), "initdb failed:\n{}", daemon.log());
        for (name, text) in files {
            let path = data.join(name);
            fs::write(&path, text).expect("cannot write into the data folder");
            fs::set_permissions(&path, Permissions::from_mode(0o600)).expect("cannot hide a key");
            owner.give(&path);
        }
        Self::serve(daemon, settings.iter().map(ToString::to_string).collect())
    }

    /// Starts a server on the data in `daemon`'s folder.
    fn serve(daemon: Daemon, settings: Vec<String>) -> Self {
        let mut server = Owner::choose().tool("postgres", daemon.folder());
        let port = Port::reserve();
        server.args(["-h", "127.0.0.1", "-k", "", "-p", &port.to_string()]);
        // A stop waits this long for a client that arrives meanwhile and says nothing. The usual
        // minute would outlast our patience.
        server.args(["-c", "authentication_timeout=20s"]);
        server.args(settings.iter().flat_map(|setting| ["-c", setting]));
        let url = format!("postgres://postgres@{}/postgres", port.address());
        let mut started = Self { daemon, server, settings, url, port };
        started.restart();
        started
    }
}

#[track_caller]
pub(crate) fn sql(url: &str, statements: &str) -> Vec<Vec<String>> {
    try_sql(url, statements).unwrap_or_else(|error| panic!("`{statements}` failed: {error:?}"))
}

pub(crate) fn try_sql(url: &str, text: &str) -> Result<Vec<Vec<String>>, tokio_postgres::Error> {
    let query = async {
        let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
        tokio::spawn(connection);
        let rows = client.simple_query(text).await?.into_iter().filter_map(|message| {
            let SimpleQueryMessage::Row(row) = message else { return None };
            Some((0..row.len()).map(|at| row.get(at).unwrap_or_default().to_owned()).collect())
        });
        Ok(rows.collect())
    };
    // On another thread, because the caller's may already be inside a runtime.
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.expect("cannot start a runtime").block_on(query)
    };
    thread::scope(|scope| scope.spawn(run).join()).expect("the query's thread panicked")
}

/// Who the server runs as. PostgreSQL refuses root, so root lends it the user `nobody`.
#[derive(Clone, Copy)]
struct Owner(Option<u32>);

impl Owner {
    fn choose() -> Self {
        const NOBODY: u32 = 65_534;
        Self(geteuid().is_root().then_some(NOBODY))
    }

    fn give(self, path: &Path) {
        chown(path, self.0, self.0).expect("cannot hand a file to the server's user");
    }

    /// One of PostgreSQL's programs, for the data in `folder`, which becomes the owner's.
    fn tool(self, name: &str, folder: &Path) -> Command {
        let initdb = Program::POSTGRES.path().canonicalize().expect("cannot resolve initdb");
        self.give(folder);
        let mut command = self.command(&initdb.with_file_name(name));
        command.current_dir(folder).arg("-D").arg(folder.join("data"));
        command
    }

    fn command(self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("LC_ALL", "C");
        if let Some(id) = self.0 {
            command.uid(id).gid(id);
        }
        command
    }
}
