//! The database under test, as the soak itself reaches it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use shorthop_testkit::{Postgres, Program, TestDatabase};

const SQLITE: Program = Program::new("sqlite3", "sqlite3");

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Engine {
    Sqlite,
    Postgres,
}

pub(crate) enum Database {
    Sqlite(TestDatabase),
    Postgres(Box<Postgres>),
}

/// Another process's open transaction on the SQLite file, which ends when this is dropped.
pub(super) struct Transaction(Child);

impl Database {
    pub(crate) fn start(engine: Engine) -> Self {
        match engine {
            Engine::Sqlite => Self::Sqlite(TestDatabase::sqlite()),
            Engine::Postgres => Self::Postgres(Postgres::start().into()),
        }
    }

    pub(super) fn url(&self) -> &str {
        match self {
            Self::Sqlite(file) => file.url(),
            Self::Postgres(server) => server.url(),
        }
    }

    /// The server, for what is only done on PostgreSQL.
    pub(crate) fn postgres(&mut self) -> &mut Postgres {
        let Self::Postgres(server) = self else { panic!("this needs PostgreSQL") };
        server
    }

    /// Runs `statements`, and returns their rows as text.
    pub(crate) fn sql(&self, statements: &str) -> Vec<Vec<String>> {
        if let Self::Postgres(server) = self {
            return server.sql(statements);
        }
        let output = self.shell().arg(statements).output().expect("cannot run sqlite3");
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "`{statements}` failed: {complaint}");
        let cells = |line: &str| line.split('\t').map(str::to_owned).collect();
        String::from_utf8_lossy(&output.stdout).lines().map(cells).collect()
    }

    /// The one number that `query` selects.
    pub(super) fn count(&self, query: &str) -> u64 {
        self.sql(query).concat().concat().parse().expect("the query selects one count")
    }

    /// Runs `begin` and a first read, and leaves the transaction open.
    pub(super) fn hold(&self, begin: &str) -> Transaction {
        let shell = self.shell().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut shell = shell.expect("cannot run sqlite3");
        let (Some(input), Some(output)) = (&mut shell.stdin, &mut shell.stdout) else {
            unreachable!("both are piped")
        };
        writeln!(input, "{begin}; SELECT count(*) FROM accounts;").expect("sqlite3 has ended");
        let answer = BufReader::new(output).lines().next();
        assert!(answer.is_some_and(|line| line.is_ok()), "`{begin}` failed");
        Transaction(shell)
    }

    fn shell(&self) -> Command {
        let mut shell = Command::new(SQLITE.path());
        shell.args(["-init", "/dev/null", "-batch", "-bail", "-tabs", "-cmd", ".timeout 30000"]);
        shell.arg(self.url());
        shell
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        // Waiting closes its input first, on which it rolls back and ends.
        let _ = self.0.wait();
    }
}
