//! HTTPS visits in bursts, which keep a server busier than [`super::browser`] can.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use shorthop_testkit::Program;

use super::report::Run;
use super::seed;
use super::usage::{cpu_once_idle, cpu_seconds};
use super::wrk::Target;

const VISITS_AT_ONCE: u64 = 250;

/// Each visit has a full handshake with X25519 and one HTTP/2 request, all for one link. The run's
/// p99 is the time of its slowest burst.
pub(super) fn bursts_for(seconds: u32, target: Target) -> Result<Run> {
    let mut h2load = Command::new("taskset");
    h2load.args(["-c", "1"]).arg(Program::new("h2load", "nghttp2-client").path());
    h2load.args([format!("-n{VISITS_AT_ONCE}"), format!("-c{VISITS_AT_ONCE}")]);
    h2load.args(["--groups=X25519", "--tls13-ciphers=TLS_AES_128_GCM_SHA256"]);
    h2load.arg(format!("--header=user-agent: {}", super::browser::USER_AGENT));
    h2load.arg(format!("https://127.0.0.1:{}/{}", target.port, seed::code(0)));

    let (cpu_before, began) = (cpu_seconds(target.pid)?, Instant::now());
    let (mut requests, mut slowest) = (0, Duration::ZERO);
    while began.elapsed() < Duration::from_secs(seconds.into()) {
        let burst_began = Instant::now();
        let text = String::from_utf8(h2load.output()?.stdout)?;
        ensure!(text.contains(&format!(" {VISITS_AT_ONCE} 3xx")), "h2load said: {text}");
        requests += VISITS_AT_ONCE;
        slowest = slowest.max(burst_began.elapsed());
    }
    Ok(Run {
        requests,
        per_second: requests as f64 / began.elapsed().as_secs_f64(),
        p99_ms: slowest.as_secs_f64() * 1e3,
        cpu_us: (cpu_once_idle(target.pid)? - cpu_before) * 1e6 / requests as f64,
    })
}
