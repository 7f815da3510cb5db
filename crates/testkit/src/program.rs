//! Finding the outside programs that tests start.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Where a program is built if Debian's is too old.
const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/tools/bin");

/// An executable, and the package that holds it.
#[derive(Clone, Copy, Debug)]
pub struct Program {
    name: &'static str,
    package: &'static str,
    /// The major and minor version that is needed, if Debian 12's is older.
    oldest: Option<(u32, u32)>,
}

impl Program {
    /// PostgreSQL's `initdb`; the server is beside it.
    pub const POSTGRES: Self = Self::new("initdb", "postgresql");
    /// The Redis server.
    pub const REDIS: Self = Self::new("redis-server", "redis-server");
    /// The PgBouncer connection pooler, which passes prepared statements on since 1.21.
    pub const PGBOUNCER: Self =
        Self { oldest: Some((1, 21)), ..Self::new("pgbouncer", "pgbouncer") };
    /// The nginx web server.
    pub const NGINX: Self = Self::new("nginx", "nginx-light");
    /// The Chromium browser.
    pub const CHROMIUM: Self = Self::new("chromium", "chromium");
    /// Chromium built without its windows.
    #[doc(hidden)]
    pub const HEADLESS_SHELL: Self =
        Self::new("chromium-headless-shell", "chromium-headless-shell");

    /// The executable `name`, installed by `package`.
    pub const fn new(name: &'static str, package: &'static str) -> Self {
        Self { name, package, oldest: None }
    }

    /// The package that installs it.
    pub fn package(self) -> &'static str {
        self.package
    }

    /// For a program that is too old in Debian 12, what is needed and how to get it there.
    pub fn caveat(self) -> Option<String> {
        let (name, (major, minor)) = (self.name, self.oldest?);
        Some(format!("{name} must be {major}.{minor} or later: on Debian 12, run .ci/build-{name}"))
    }

    /// Looks on `PATH`, then in the folders that Debian leaves off an ordinary user's, then in
    /// `target/tools`. One that is too old does not count.
    pub fn find(self) -> Option<PathBuf> {
        let path = env::var_os("PATH").unwrap_or_default();
        env::split_paths(&path)
            .chain(["/usr/sbin".into()])
            .chain(postgres_folders())
            .chain([TOOLS.into()])
            .map(|folder| folder.join(self.name))
            .filter(|file| {
                file.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
            })
            .find(|file| self.oldest.is_none_or(|oldest| version_of(file) >= Some(oldest)))
    }

    /// Where it is. Panics with the line that installs it when it is missing.
    #[track_caller]
    pub fn path(self) -> PathBuf {
        let Self { name, package, .. } = self;
        let advice = || format!("{name} is not installed: sudo apt-get install {package}");
        self.find().unwrap_or_else(|| panic!("{}", self.caveat().unwrap_or_else(advice)))
    }
}

/// The first dotted number that `--version` prints.
fn version_of(program: &Path) -> Option<(u32, u32)> {
    version_in(&String::from_utf8_lossy(
        &Command::new(program).arg("--version").output().ok()?.stdout,
    ))
}

fn version_in(text: &str) -> Option<(u32, u32)> {
    text.split_whitespace().find_map(|word| {
        let mut numbers = word.split('.').map(|part| part.parse().ok());
        Some((numbers.next()??, numbers.next()??))
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        for (text, is_enough) in [
            ("PgBouncer 1.20.1\nlibevent 2.1.12-stable", false),
            ("PgBouncer 1.9.0", false),
            ("no such option", false),
            ("PgBouncer 1.21.0", true),
            ("PgBouncer 2.0", true),
        ] {
            assert_eq!(version_in(text) >= Program::PGBOUNCER.oldest, is_enough, "{text}");
        }
    }

    #[test]
    fn a_program_that_is_too_old_is_not_found() {
        let at_least = |major| Program { oldest: Some((major, 0)), ..Program::new("cargo", "") };
        assert!(at_least(1).find().is_some());
        assert!(at_least(99).find().is_none());
    }
}
