//! Loads a million domains and looks hosts up in them: `cargo bench -p shorthop-blocklist`.
//!
//! The targets are a load in under 2 s, under 40 MB held, and a lookup in under 1 µs.

use std::error::Error;
use std::hint::black_box;
use std::io::{BufWriter, Write};
use std::time::Instant;

use shorthop_blocklist::{Blocklist, Fetched, Fetcher};
use shorthop_domain::Destination;

const DOMAINS: u64 = 1_000_000;
const LOOKUPS: u64 = 200_000;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let file = tempfile::NamedTempFile::new()?;
    let mut writer = BufWriter::new(file.as_file());
    (0..DOMAINS).try_for_each(|number| writeln!(writer, "{}", domain(number)))?;
    writer.flush()?;
    let source = file.path().display().to_string().parse()?;
    println!("resident before: {}", memory("VmRSS"));

    let began = Instant::now();
    let Fetched::Changed { feed, .. } = Fetcher::new().fetch(&source, None).await? else {
        return Err("the feed was not read".into());
    };
    let parsed = began.elapsed();
    let mut builder = Blocklist::builder();
    builder.add(&feed.into_text());
    let blocklist = builder.build();
    println!("load: {:.0?}, of which reading and parsing {parsed:.0?}", began.elapsed());
    println!("resident after: {}; at the peak: {}", memory("VmRSS"), memory("VmHWM"));
    assert_eq!(blocklist.len() as u64, DOMAINS);

    for (name, first, listed) in [("listed", 0, LOOKUPS), ("unlisted", DOMAINS, 0)] {
        let destinations = (first..first + LOOKUPS)
            .map(|number| Destination::parse(&format!("www.{}/account/login", domain(number))))
            .collect::<Result<Vec<_>, _>>()?;
        let began = Instant::now();
        let found = destinations.iter().filter(|&url| blocklist.lists(black_box(url))).count();
        println!("lookup, {name}: {} ns", began.elapsed().as_nanos() / u128::from(LOOKUPS));
        assert_eq!(found as u64, listed);
    }
    Ok(())
}

/// Distinct, in no order, and about 20 bytes long.
fn domain(number: u64) -> String {
    let ending = ["com", "net", "xyz", "co.uk", "pages.dev"][(number % 5) as usize];
    format!("{:x}.{ending}", number.wrapping_mul(0x9e37_79b9_7f4a_7c15) % (1 << 60))
}

/// The whole process's figure, which only Linux offers this way.
fn memory(field: &str) -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find(|line| line.starts_with(field));
    line.and_then(|line| line.split_whitespace().nth(1)?.parse::<f64>().ok())
        .map_or("unknown".into(), |kib| format!("{:.1} MB", kib * 1024.0 / 1e6))
}
