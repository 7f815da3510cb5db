//! Importing, exporting and restoring on SQLite, at two sizes.

use std::fs::File;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use shorthop_testkit::Settings;

use super::report::{figure, heading};
use super::usage::peak_mb;
use super::{Options, seed};

pub(super) fn run(options: &Options) -> Result<()> {
    for links in [100_000, 1_000_000] {
        heading(&format!("Import and export, {links} links"));
        let settings = options.settings();
        seed::write(&settings, links)?;
        measure("import of a CSV file", &settings, &["import", seed::FILE], Stdio::null())?;
        let export = File::create(settings.folder().join("all.jsonl"))?;
        measure("export", &settings, &["export"], export.into())?;
        let copy = settings.set("database-url", "copy.db");
        measure("import of that export", &copy, &["import", "all.jsonl"], Stdio::null())?;
        ensure!(seed::stored(&copy)?.0 == links, "links went missing");
    }
    Ok(())
}

fn measure(name: &str, settings: &Settings, arguments: &[&str], output: Stdio) -> Result<()> {
    let (began, mut peak) = (Instant::now(), 0.0);
    let mut child = settings
        .command("shorthop")
        .args(arguments)
        .stdout(output)
        .stderr(Stdio::null())
        .spawn()?;
    while child.try_wait()?.is_none() {
        peak = peak_mb(child.id()).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(5));
    }
    ensure!(child.wait()?.success(), "shorthop {} failed", arguments.join(" "));
    figure(name, format_args!("{:.1} s, at most {peak:.0} MB", began.elapsed().as_secs_f64()));
    Ok(())
}
