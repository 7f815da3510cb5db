//! An SQLite file, and whether it is still the one that this process opened.
//!
//! SQLite goes on writing to a file that was moved or deleted. We refuse instead. Changing to a new
//! file is not safe: it would share the `-wal` and `-shm` of connections that are still open, here
//! or in another process.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};
use std::{fmt, fs};

use parking_lot::Mutex;

use super::location::Location;
use crate::error::{Error, Result};

/// After longer than this, another process may have begun to use the log with a new file.
const RESCUE_WITHIN: Duration = Duration::from_secs(10);

pub(crate) struct File {
    location: Location,
    absolute: PathBuf,
    /// Set by the first connection.
    opened: OnceLock<Identity>,
    /// SQLite deletes these with its last connection, so each connection holds them.
    logs: Mutex<Weak<Logs>>,
    /// When it was last in place, until it is found to be gone.
    last_seen: Mutex<Option<Instant>>,
}

/// The `-wal` and `-shm` files.
pub(super) struct Logs([Identity; 2]);

/// A path, and the device and inode that were there.
struct Identity(PathBuf, Option<(u64, u64)>);

impl File {
    pub(in crate::database) fn parse(url: &str) -> Result<Self> {
        let location = Location::parse(url, Path::is_file)?;
        let absolute = std::path::absolute(&location.path).map_err(Error::unavailable)?;
        let (opened, logs, last_seen) = Default::default();
        Ok(Self { location, absolute, opened, logs, last_seen })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.absolute
    }

    /// Opens a connection with `open`, which is given a URI.
    pub(super) fn open<T>(&self, open: impl FnOnce(&str) -> Result<T>) -> Result<(T, Arc<Logs>)> {
        let known = self.logs.lock().upgrade();
        self.check(known.as_deref())?;
        let connection = open(&self.location.uri(&self.absolute, self.opened.get().is_none()))?;
        self.opened.get_or_init(|| Identity::of(self.absolute.clone()));
        let logs = known.unwrap_or_else(|| {
            // They lie beside the file itself, not beside a link to it.
            let real = self.absolute.canonicalize().unwrap_or_else(|_| self.absolute.clone());
            let logs = Arc::new(Logs(["-wal", "-shm"].map(|suffix| {
                let mut path = real.clone();
                path.as_mut_os_string().push(suffix);
                Identity::of(path)
            })));
            *self.logs.lock() = Arc::downgrade(&logs);
            logs
        });
        self.check(Some(&logs))?;
        Ok((connection, logs))
    }

    pub(super) fn check(&self, logs: Option<&Logs>) -> Result<()> {
        let mut files = self.opened.get().into_iter().chain(logs.into_iter().flat_map(|it| &it.0));
        match files.find(|file| !file.is_in_place()) {
            Some(Identity(path, _)) => Err(Error::unavailable(format!(
                "{} was moved, deleted or replaced while in use; \
                 put it back, or stop every server and start them again",
                path.display()
            ))),
            None => {
                *self.last_seen.lock() = Some(Instant::now());
                Ok(())
            }
        }
    }

    /// After a failed check, whether the caller should empty the log into the file that has gone.
    /// Left behind, the log would be missing from that file, and would damage its replacement.
    pub(super) fn claim_rescue(&self, logs: &Logs) -> bool {
        self.last_seen.lock().take().is_some_and(|seen| seen.elapsed() < RESCUE_WITHIN)
            && logs.0.iter().all(Identity::is_in_place)
    }
}

impl Identity {
    fn of(path: PathBuf) -> Self {
        let inode = inode(&path);
        Self(path, inode)
    }

    fn is_in_place(&self) -> bool {
        self.1.is_none() || inode(&self.0) == self.1
    }
}

fn inode(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
}

impl fmt::Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location.path.display().fmt(f)
    }
}
