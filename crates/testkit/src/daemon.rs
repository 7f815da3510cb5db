//! A background program that cannot outlive the test process.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

use crate::waiting::poll;
use crate::watchdog::Watchdog;

/// A temporary folder with at most one program running on it, logging to a file there.
///
/// Both go when this is dropped or the test process dies.
#[derive(Debug)]
pub struct Daemon {
    child: Option<Child>,
    name: String,
    end_with: Signal,
    watchdog: Watchdog,
}

impl Daemon {
    /// Makes the folder. `end_with` must end the program, and any children it has, at once.
    pub fn new(end_with: Signal) -> Self {
        Self { child: None, name: String::new(), end_with, watchdog: Watchdog::start() }
    }

    /// The folder, for the program's settings and data.
    pub fn folder(&self) -> &Path {
        self.watchdog.folder()
    }

    /// Starts `command`, which must stay in the foreground, in place of whatever was running.
    pub fn spawn(&mut self, command: &mut Command) {
        self.stop();
        self.name = command.get_program().display().to_string();
        let log = || {
            let file = File::options().create(true).append(true).open(self.log_path());
            file.expect("cannot open the log")
        };
        let child = command.stdin(Stdio::null()).stdout(log()).stderr(log()).spawn();
        let child = child.unwrap_or_else(|error| panic!("cannot start {}: {error}", self.name));
        self.watchdog.watch(child.id(), self.end_with);
        self.child = Some(child);
    }

    /// Waits for `ready`, and panics with the log if the program exits or takes too long.
    #[track_caller]
    pub fn wait_until(&mut self, mut ready: impl FnMut() -> bool) {
        let outcome = poll(|| match self.reap() {
            Some(status) => Some(Err(status)),
            None => ready().then_some(Ok(())),
        });
        match outcome {
            Some(Ok(())) => {}
            Some(Err(status)) => panic!("{} ended ({status}):\n{}", self.name, self.log()),
            None => panic!("{} did not become ready:\n{}", self.name, self.log()),
        }
    }

    /// The running program's process id.
    #[track_caller]
    pub fn pid(&self) -> u32 {
        self.child.as_ref().unwrap_or_else(|| panic!("{} is not running", self.name)).id()
    }

    /// Whether the program runs. If it has exited by itself, [`Self::wait`] then says how.
    pub fn is_running(&self) -> bool {
        let Some(child) = &self.child else { return false };
        let only_look = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(Pid::from_child(child)), only_look).is_ok_and(|exit| exit.is_none())
    }

    /// Sends the running program a signal.
    #[track_caller]
    pub fn signal(&self, signal: Signal) {
        let pid = Pid::from_raw(self.pid().cast_signed()).expect("a child's id is positive");
        kill_process(pid, signal).expect("cannot signal a child");
    }

    /// Waits for the running program to exit.
    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        assert!(self.child.is_some(), "{} is not running", self.name);
        poll(|| self.reap())
            .unwrap_or_else(|| panic!("{} did not exit:\n{}", self.name, self.log()))
    }

    /// Ends the program, if it is running, and keeps the folder.
    pub fn stop(&mut self) {
        if self.child.is_some() {
            self.signal(self.end_with);
            self.signal(Signal::CONT);
            self.wait();
        }
    }

    /// Standard output and error of every run so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log_path()).unwrap_or_default()).into_owned()
    }

    fn log_path(&self) -> PathBuf {
        self.folder().join("output.log")
    }

    fn reap(&mut self) -> Option<ExitStatus> {
        let status = self.child.as_mut()?.try_wait().expect("cannot wait for a child")?;
        self.child = None;
        self.watchdog.unwatch();
        Some(status)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.stop();
    }
}
