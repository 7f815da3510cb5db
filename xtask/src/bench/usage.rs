//! What a process has used, from Linux's `/proc`.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};

/// User and system time of all its threads, in seconds.
pub(super) fn cpu_seconds(pid: u32) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let (_, fields) = stat.rsplit_once(')').context("no name in /proc's stat")?;
    let ticks = fields.split_whitespace().skip(11).take(2).map(str::parse::<f64>);
    Ok(ticks.sum::<Result<f64, _>>()? / 100.0)
}

/// Work that a run leaves behind is charged to it, and does not slow the next contender.
pub(super) fn cpu_once_idle(pid: u32) -> Result<f64> {
    let mut before = cpu_seconds(pid)?;
    loop {
        std::thread::sleep(Duration::from_millis(750));
        let now = cpu_seconds(pid)?;
        if now - std::mem::replace(&mut before, now) < 0.025 {
            return Ok(now);
        }
    }
}

/// What it has read from the disk rather than from the system's cache, in MB.
pub(super) fn disk_read_mb(pid: u32) -> Result<f64> {
    let io = fs::read_to_string(format!("/proc/{pid}/io"))?;
    let bytes = io.lines().find_map(|line| line.strip_prefix("read_bytes: "));
    Ok(bytes.context("no read_bytes in /proc's io")?.parse::<f64>()? / 1e6)
}

/// Resident memory now, in MB.
pub(super) fn resident_mb(pid: u32) -> Result<f64> {
    status_mb(pid, "VmRSS:")
}

/// The most resident memory so far, in MB.
pub(super) fn peak_mb(pid: u32) -> Result<f64> {
    status_mb(pid, "VmHWM:")
}

fn status_mb(pid: u32, field: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let value =
        status.lines().find_map(|line| line.strip_prefix(field)).context("it has exited")?;
    Ok(value.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0 / 1e6)
}
