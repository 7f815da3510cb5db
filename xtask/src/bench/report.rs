//! Running contenders in turn, and printing medians with their spread.

use std::time::Instant;

use anyhow::Result;

use super::Options;
use super::wrk::Target;

pub(super) struct Run {
    pub(super) requests: u64,
    pub(super) per_second: f64,
    pub(super) p99_ms: f64,
    pub(super) cpu_us: f64,
}

/// One contender's runs, one from each round.
pub(super) struct Runs(Vec<Run>);

impl Runs {
    /// Answered in all of them together.
    pub(super) fn requests(&self) -> u64 {
        self.0.iter().map(|run| run.requests).sum()
    }
}

/// Gives each contender (a name, a server and a kind of traffic) one run, round after round.
pub(super) fn alternate<const N: usize>(
    options: &Options,
    contenders: [(&str, Target, &str); N],
) -> Result<[Runs; N]> {
    alternate_with(options, contenders, || Ok(()))
}

/// The same, with something to do before each run.
pub(super) fn alternate_with<const N: usize>(
    options: &Options,
    contenders: [(&str, Target, &str); N],
    prepare: impl Fn() -> Result<()>,
) -> Result<[Runs; N]> {
    let contenders = contenders.map(|(name, target, traffic)| (name, (target, traffic)));
    in_rounds(options, contenders, |(target, traffic)| {
        prepare()?;
        target.load(traffic, options.seconds)
    })
}

/// The same for any kind of contender, which `measure` runs once.
pub(super) fn in_rounds<C: Copy, const N: usize>(
    options: &Options,
    contenders: [(&str, C); N],
    measure: impl Fn(C) -> Result<Run>,
) -> Result<[Runs; N]> {
    let mut runs: [Vec<Run>; N] = std::array::from_fn(|_| Vec::new());
    for _ in 0..options.runs {
        for ((_, contender), runs) in contenders.iter().zip(&mut runs) {
            runs.push(measure(*contender)?);
        }
    }
    contenders.iter().zip(&runs).for_each(|((name, ..), runs)| summarise(name, runs));
    Ok(runs.map(Runs))
}

pub(super) fn heading(title: &str) {
    println!("\n{title}");
}

pub(super) fn figure(name: &str, value: impl std::fmt::Display) {
    println!("  {name:<34} {value}");
}

/// Compares runs of the same round, which found the machine in much the same state.
pub(super) fn ratio(name: &str, ours: &Runs, theirs: &Runs, of: fn(&Run) -> f64) {
    let [least, median, most] = spread(ours.0.iter().zip(&theirs.0).map(|(a, b)| of(a) / of(b)));
    figure(name, format_args!("{median:.2} ({least:.2} to {most:.2})"));
}

/// The least, the median and the most.
pub(super) fn spread(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    let last = values.len() - 1;
    [values[0], values[last / 2].midpoint(values[last.div_ceil(2)]), values[last]]
}

/// The result, and the milliseconds that it took.
pub(super) fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let began = Instant::now();
    (work(), began.elapsed().as_secs_f64() * 1e3)
}

fn summarise(name: &str, runs: &[Run]) {
    let [least, per_second, most] = spread(runs.iter().map(|run| run.per_second));
    let [_, p99_ms, _] = spread(runs.iter().map(|run| run.p99_ms));
    let [_, cpu_us, _] = spread(runs.iter().map(|run| run.cpu_us));
    figure(
        name,
        format_args!(
            "{per_second:.0}/s ({least:.0} to {most:.0}), p99 {p99_ms:.2} ms, {cpu_us:.1} µs CPU each"
        ),
    );
}
