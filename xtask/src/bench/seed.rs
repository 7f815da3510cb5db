//! The links that the benchmarks use, and what the database says of them afterwards.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use shorthop_testkit::Settings;

pub(super) const FILE: &str = "links.csv";

/// The multiplier is odd, so the codes are distinct, and in no order. load.lua does the same.
pub(super) fn code(index: u64) -> String {
    format!("{:06x}", index * 10_368_889 % (1 << 24))
}

pub(super) fn url(index: u64) -> String {
    format!("https://site{}.example.com/articles/{index}?from=newsletter", index % 1000)
}

/// Writes [`FILE`] with that many links.
pub(super) fn write(settings: &Settings, links: u64) -> Result<()> {
    let mut file = BufWriter::new(File::create(settings.folder().join(FILE))?);
    writeln!(file, "code,url")?;
    (0..links).try_for_each(|index| writeln!(file, "{},{}", code(index), url(index)))?;
    Ok(file.flush()?)
}

pub(super) fn import(settings: &Settings, links: u64) -> Result<()> {
    write(settings, links)?;
    settings.cli(&["import", FILE]);
    Ok(std::fs::remove_file(settings.folder().join(FILE))?)
}

/// The same on SQLite, from a copy that is kept in `target`: ten million links take minutes.
pub(super) fn import_once(settings: &Settings, links: u64) -> Result<()> {
    let kept = crate::cargo::root().join(format!("target/bench-{links}.db"));
    if kept.exists() {
        std::fs::copy(kept, settings.folder().join("shorthop.db"))?;
        // Or the first commits would pay for writing the copy out.
        return Ok(File::open(settings.folder().join("shorthop.db"))?.sync_all()?);
    }
    import(settings, links)?;
    settings.cli(&["backup", kept.to_str().context("the path is not UTF-8")?]);
    Ok(())
}

/// How many links are stored, and how many clicks.
pub(super) fn stored(settings: &Settings) -> Result<(u64, u64)> {
    let mut export = settings.command("shorthop");
    let mut export = export.args(["export", "--format", "csv"]).stdout(Stdio::piped()).spawn()?;
    let (mut links, mut clicks) = (0, 0);
    for row in BufReader::new(export.stdout.take().context("no output")?).lines().skip(1) {
        links += 1;
        clicks += row?.rsplit(',').nth(1).context("a short row")?.parse::<u64>()?;
    }
    ensure!(export.wait()?.success(), "the export failed");
    Ok((links, clicks))
}
