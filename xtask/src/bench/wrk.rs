//! One run of wrk.

use std::io::Write;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, bail, ensure};
use shorthop_testkit::Program;

use super::report::Run;
use super::usage::{cpu_once_idle, cpu_seconds};

pub(super) const CONNECTIONS: u64 = 64;

/// A server under test, with `links` links.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub(super) port: u16,
    pub(super) pid: u32,
    pub(super) links: u64,
    pub(super) visitors: Visitors,
}

/// load.lua has the same names.
#[derive(Clone, Copy, Debug)]
pub(super) enum Visitors {
    Plain,
    /// Of links that are spread over branded domains.
    Branded,
    /// Each with a query, a language and a random address.
    Worldwide,
    /// Each on a new connection, which it asks the server to close.
    Closing,
}

impl Target {
    /// Sends one of load.lua's kinds of `traffic`. Any unexpected answer is an error.
    pub(super) fn load(self, traffic: &str, seconds: u32) -> Result<Run> {
        static SEED: AtomicU64 = AtomicU64::new(1);
        let mut script = tempfile::NamedTempFile::new()?;
        script.write_all(include_bytes!("load.lua"))?;
        let cpu_before = cpu_seconds(self.pid)?;
        let output = Command::new("taskset")
            .args(["-c", "1"])
            .arg(Program::new("wrk", "wrk").path())
            .args([
                "-t1",
                &format!("-c{CONNECTIONS}"),
                &format!("-d{seconds}"),
                "--timeout=20s",
                "-s",
            ])
            .arg(script.path())
            .args([&format!("http://127.0.0.1:{}", self.port), "--", traffic])
            .args([self.links, SEED.fetch_add(1, Ordering::Relaxed)].map(|it| it.to_string()))
            .arg(format!("{:?}", self.visitors))
            .output()?;
        let cpu = cpu_once_idle(self.pid)? - cpu_before;

        let text = String::from_utf8_lossy(&output.stdout);
        let result = text.lines().find_map(|line| line.strip_prefix("RESULT "));
        let result = result
            .with_context(|| format!("wrk failed: {}", String::from_utf8_lossy(&output.stderr)))?;
        let numbers = result.split(' ').map(str::parse).collect::<Result<Vec<u64>, _>>()?;
        let [requests, micros, p99, refused, broken] = numbers[..] else {
            bail!("wrk said {result}")
        };
        let expected = if traffic == "unknown" { requests } else { 0 };
        ensure!(
            requests > 0 && refused == expected && broken == 0,
            "of {requests} requests, {refused} were refused and {broken} failed",
        );
        Ok(Run {
            requests,
            per_second: requests as f64 * 1e6 / micros as f64,
            p99_ms: p99 as f64 / 1e3,
            cpu_us: cpu * 1e6 / requests as f64,
        })
    }
}
