//! Cleaning up after a test process that never runs its destructors.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::Signal;

/// Each line read replaces the process to end. The input closes when its writer drops it or dies.
const SCRIPT: &str = r#"
while read -r a b; do signal=$a pid=$b; done
if [ -n "$pid" ]; then
    kill -"$signal" "$pid"
    kill -CONT "$pid"
    tries=50
    while kill -0 "$pid" && [ $((tries -= 1)) -gt 0 ]; do sleep 0.1; done
fi
rm -rf "$1"
"#;

/// A temporary folder, and a shell that outlives this process just long enough to remove it.
#[derive(Debug)]
pub(crate) struct Watchdog {
    folder: PathBuf,
    shell: Child,
}

impl Watchdog {
    pub(crate) fn start() -> Self {
        let folder = tempfile::TempDir::with_prefix("shorthop-test-")
            .expect("cannot make a temporary folder");
        let shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT, "watchdog"])
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Out of reach of the Ctrl-C that ends the tests.
            .process_group(0)
            .spawn()
            .expect("cannot start /bin/sh");
        Self { folder: folder.keep(), shell }
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Has `pid` ended with `signal` before the folder goes.
    pub(crate) fn watch(&self, pid: u32, signal: Signal) {
        self.tell(&format!("{} {pid}\n", signal.as_raw()));
    }

    /// Forgets the watched process, whose id may now be given to another.
    pub(crate) fn unwatch(&self) {
        self.tell("\n");
    }

    fn tell(&self, line: &str) {
        let mut pipe = self.shell.stdin.as_ref().expect("the pipe stays open until the drop");
        pipe.write_all(line.as_bytes()).expect("the watchdog has gone");
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.shell.wait();
    }
}
