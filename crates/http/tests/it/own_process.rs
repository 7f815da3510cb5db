//! Runs a test that changes the whole process (signals, limits, the logger) in one of its own.

use std::env;
use std::process::Command;

const MARK: &str = "SHORTHOP_TEST_OWN_PROCESS";

/// Runs `scenario` in a copy of this program that runs only the test `name`, then has `check`
/// look at that process's standard error.
pub(crate) fn in_own_process(name: &str, scenario: impl FnOnce(), check: impl FnOnce(&str)) {
    if env::var_os(MARK).is_some() {
        return scenario();
    }
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", name, "--nocapture"])
        .env(MARK, "1")
        .env_remove("RUST_BACKTRACE")
        .output()
        .unwrap();
    let [report, log] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(report.contains("ok. 1 passed"), "{}\n{report}\n{log}", output.status);
    check(&log);
}

pub(crate) fn start_logging(flags: &[&str]) {
    crate::running::parse::<shorthop_http::LogSettings>(flags).unwrap().init();
}

pub(crate) fn raise(signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::getpid(), signal).unwrap();
}
