//! The links that the benchmarks use, and what the database says of them afterwards.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use shorthop_testkit::Settings;

pub(super) const FILE: &str = "links.csv";
pub(super) const CREATED_AT: &str = "2026-01-01T00:00:00Z";

const EXPORT_FILE: &str = "all.jsonl";

/// A file in the form of an export, which can hold what a CSV cannot.
pub(super) struct Export {
    file: BufWriter<File>,
    links: u64,
    records: u64,
}

impl Export {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        let mut file = BufWriter::new(File::create(settings.folder().join(EXPORT_FILE))?);
        writeln!(file, "{}", json!({ "format": "shorthop", "version": 2 }))?;
        Ok(Self { file, links: 0, records: 0 })
    }

    /// One that begins with the account `bench`, and that account's key.
    pub(super) fn with_account(settings: &Settings) -> Result<(Self, String)> {
        let key = settings.cli(&["keys", "create", "--name", "bench", "--tier", "team"]);
        let (empty, mut export) = (settings.cli(&["export"]), Self::new(settings)?);
        let line = empty.lines().find(|line| line.starts_with(r#"{"account""#));
        let record: Value = serde_json::from_str(line.context("the export has no account")?)?;
        export.add("account", &record["account"])?;
        Ok((export, key.trim().to_owned()))
    }

    pub(super) fn add(&mut self, kind: &str, record: &Value) -> Result<()> {
        self.links += u64::from(kind == "link");
        self.records += 1;
        Ok(writeln!(self.file, r#"{{"{kind}":{record}}}"#)?)
    }

    pub(super) fn restore(mut self, settings: &Settings) -> Result<()> {
        writeln!(
            self.file,
            "{}",
            json!({ "end": { "links": self.links, "records": self.records } })
        )?;
        self.file.flush()?;
        settings.cli(&["import", EXPORT_FILE]);
        Ok(std::fs::remove_file(settings.folder().join(EXPORT_FILE))?)
    }
}

/// The multiplier is odd, so the codes are distinct, and in no order. load.lua does the same.
pub(super) fn code(index: u64) -> String {
    format!("{:06x}", index * 10_368_889 % (1 << 24))
}

pub(super) fn url(index: u64) -> String {
    format!("https://site{}.example.com/articles/{index}?from=newsletter", index % 1000)
}

/// A plain link, as an export has it.
pub(super) fn link(index: u64) -> Value {
    json!({
        "code": code(index), "url": url(index), "created_at": CREATED_AT,
        "reusable": false, "clicks": 0, "bots": 0,
    })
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
