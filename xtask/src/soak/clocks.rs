//! A wall clock for each node, which libfaketime moves while the node runs.

use std::path::PathBuf;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result};
use shorthop_testkit::{Settings, eventually};
use tempfile::TempDir;

use super::cluster::{NODES, Node};

/// A running node reads its offset again within this time.
pub(super) const NOTICED_WITHIN: Duration = Duration::from_secs(2);

pub(crate) struct Clocks {
    library: PathBuf,
    offsets: TempDir,
    /// The ids of the processes that have loaded the library.
    pub(super) users: Vec<u32>,
}

impl Clocks {
    pub(super) fn new() -> Result<Self> {
        let machine = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
        let library = [&*machine, "/usr/lib", "/usr/lib64", "/usr/local/lib"]
            .map(|folder| PathBuf::from(folder).join("faketime/libfaketimeMT.so.1"))
            .into_iter()
            .find(|file| file.is_file())
            .context("libfaketime is not installed: sudo apt-get install libfaketime")?;
        let clocks = Self { library, offsets: tempfile::tempdir()?, users: Vec::new() };
        (0..NODES).for_each(|node| clocks.set(node, 0));
        Ok(clocks)
    }

    /// Makes a node that starts with these settings follow the clock of `node`.
    pub(super) fn attach(&self, node: usize, settings: Settings) -> Settings {
        settings
            .env("LD_PRELOAD", &self.library)
            .env("FAKETIME_TIMESTAMP_FILE", self.file(node))
            .env("FAKETIME_CACHE_DURATION", "1")
            .env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
            .env("NO_FAKE_STAT", "1")
    }

    pub(super) fn set(&self, node: usize, hours_ahead: i32) {
        // Renamed into place, so that no node reads half of it.
        let draft = self.offsets.path().join("draft");
        let written = fs::write(&draft, format!("{hours_ahead:+}h\n"));
        written.and_then(|()| fs::rename(&draft, self.file(node))).expect("cannot set a clock");
    }

    /// Panics unless `first`, which is node 0, follows a jump while it runs.
    pub(super) fn try_out(&self, first: &Node) {
        let year = || {
            let reply = first.endpoint().client().get("/-/live");
            reply.header("date").and_then(|date| date.split(' ').nth(3)?.parse::<i32>().ok())
        };
        let real = year().expect("a reply has a date");
        self.set(0, 3 * 366 * 24);
        eventually("a node's clock to jump", || year() > Some(real + 1));
        self.set(0, 0);
        // hyper's `Date` never goes back, so it cannot show the return.
        thread::sleep(NOTICED_WITHIN);
    }

    fn file(&self, node: usize) -> PathBuf {
        self.offsets.path().join(node.to_string())
    }
}

/// The library makes two files for each process, and leaves them when that is killed.
impl Drop for Clocks {
    fn drop(&mut self) {
        for pid in &self.users {
            let _ = fs::remove_file(format!("/dev/shm/faketime_shm_{pid}"));
            let _ = fs::remove_file(format!("/dev/shm/sem.faketime_sem_{pid}"));
        }
    }
}
