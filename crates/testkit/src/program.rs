//! Finding the outside programs that tests start.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::{env, fs};

/// An executable, and the Debian package that holds it.
#[derive(Clone, Copy, Debug)]
pub struct Program {
    name: &'static str,
    package: &'static str,
}

impl Program {
    /// PostgreSQL's `initdb`; the server is beside it.
    pub const POSTGRES: Self = Self::new("initdb", "postgresql");
    /// The Redis server.
    pub const REDIS: Self = Self::new("redis-server", "redis-server");
    /// The PgBouncer connection pooler.
    pub const PGBOUNCER: Self = Self::new("pgbouncer", "pgbouncer");
    /// The nginx web server.
    pub const NGINX: Self = Self::new("nginx", "nginx-light");
    /// The Chromium browser.
    pub const CHROMIUM: Self = Self::new("chromium", "chromium");

    /// The executable `name`, installed by `package`.
    pub const fn new(name: &'static str, package: &'static str) -> Self {
        Self { name, package }
    }

    /// The package that installs it.
    pub fn package(self) -> &'static str {
        self.package
    }

    /// Looks on `PATH`, then in the folders that Debian leaves off an ordinary user's.
    pub fn find(self) -> Option<PathBuf> {
        let path = env::var_os("PATH").unwrap_or_default();
        env::split_paths(&path)
            .chain(["/usr/sbin".into()])
            .chain(postgres_folders())
            .map(|folder| folder.join(self.name))
            .find(|file| {
                file.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
            })
    }

    /// Where it is. Panics with the line that installs it when it is missing.
    #[track_caller]
    pub fn path(self) -> PathBuf {
        let Self { name, package } = self;
        self.find()
            .unwrap_or_else(|| panic!("{name} is not installed: sudo apt-get install {package}"))
    }
}

/// Newest version first.
fn postgres_folders() -> impl Iterator<Item = PathBuf> {
    let mut versions: Vec<_> = fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| Some((entry.file_name().to_str()?.parse::<u32>().ok()?, entry.path())))
        .collect();
    versions.sort();
    versions.into_iter().rev().map(|(_, folder)| folder.join("bin"))
}
