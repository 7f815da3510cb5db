//! Reports over an account with 100,000 links and ten million clicks, on both databases.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::civil::Date;
use jiff::{Timestamp, ToSpan, tz::Offset};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use shorthop_testkit::{HttpClient, Process, Settings};

use super::report::{figure, spread, timed};
use super::seed::{self, Export};
use super::usage::peak_mb;
use super::{Options, databases};

const LINKS: u64 = 100_000;
const DAYS: i64 = 90;

/// Every link has as many, so that nearly each click is a row and no link can be passed over.
const CLICKS_EACH: u64 = 100;

/// A name, a query after the range, and how many links it covers.
const QUERIES: [(&str, &str, u64); 4] = [
    ("90 days", "", LINKS),
    ("90 days, by domain", "&domain=localhost", LINKS),
    ("90 days, a tag of 1,000", "&tag=hundredth", LINKS / 100),
    ("90 days, a tag of 10,000", "&tag=tenth", LINKS / 10),
];

pub(super) fn run(options: &Options) -> Result<()> {
    databases::on_both(options, "Reports over 100,000 links and 10,000,000 clicks", measure)
}

fn measure(options: &Options, settings: &Settings, settle: &dyn Fn()) -> Result<()> {
    let first = Offset::UTC.to_datetime(Timestamp::now()).date().checked_sub((DAYS - 1).days())?;
    let (mut export, key) = Export::with_account(settings)?;
    let mut rng = SmallRng::seed_from_u64(1);
    (0..LINKS).try_for_each(|index| add_link(&mut export, index, first, &mut rng))?;
    let (restored, took) = timed(|| export.restore(settings));
    restored?;
    figure("restoring them", format_args!("{:.0} s", took / 1e3));
    settle();

    let server = Process::start("shorthop", settings);
    let owner = || server.client().with_header("X-Api-Key", &key);
    let (report, stats) =
        (format!("/v1/account/report?from={first}"), format!("/v1/account/stats?from={first}"));
    let before = peak_mb(server.pid())?;
    repeat(options, "90 days as CSV", || {
        let rows = owner().get(&report).text().into_owned();
        let clicks = rows.lines().skip(1).filter(|row| row.ends_with(&format!(",{CLICKS_EACH}")));
        clicks.count() as u64 == LINKS
    })?;
    let (after, bytes) = (peak_mb(server.pid())?, owner().get(&report).bytes().len());
    figure(
        "its size; resident at most",
        format_args!("{} MB; {before:.0} MB, then {after:.0} MB", bytes / 1_000_000),
    );

    let has = |path: &str, links| owner().get(path).json()["clicks"] == links * CLICKS_EACH;
    for (name, query, links) in QUERIES {
        repeat(options, name, || has(&format!("{stats}{query}"), links))?;
    }
    repeat(options, "all time", || has("/v1/account/stats", LINKS))?;

    others(server.client(), "alone", 0)?;
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        for path in [&report, &stats] {
            let (mut owner, is_over) = (owner(), &is_over);
            scope.spawn(move || while !is_over.load(Relaxed) && owner.get(path).status == 200 {});
        }
        let measured = others(server.client(), "beside reports", 1);
        is_over.store(true, Relaxed);
        measured
    })
}

fn repeat(options: &Options, name: &str, is_right: impl Fn() -> bool) -> Result<()> {
    let runs = Vec::from_iter((0..options.runs).map(|_| timed(&is_right)));
    ensure!(runs.iter().all(|(is_right, _)| *is_right), "{name}: the clicks do not add up");
    let [_, median, most] = spread(runs.into_iter().map(|(_, took)| took));
    figure(name, format_args!("{median:.0} ms, at most {most:.0} ms"));
    Ok(())
}

/// Times creates, and redirects of the links that they made.
fn others(mut client: HttpClient, when: &str, round: u32) -> Result<()> {
    let (mut creates, mut redirects) = (Vec::new(), Vec::new());
    for number in 0..1000 {
        let body = json!({ "url": format!("https://example.org/{round}/{number}") });
        let (created, took) = timed(|| client.post("/v1/links", &body).json());
        creates.push(took);
        let path = format!("/{}", created["code"].as_str().unwrap_or_default());
        let (followed, took) = timed(|| client.get(&path));
        ensure!(
            followed.header("location") == body["url"].as_str(),
            "a create or its redirect failed"
        );
        redirects.push(took);
        thread::sleep(Duration::from_millis(5));
    }
    for (name, times) in [("a create", creates), ("an uncached redirect", redirects)] {
        let [_, median, most] = spread(times.into_iter());
        figure(&format!("{name}, {when}"), format_args!("{median:.1} ms, at most {most:.0} ms"));
    }
    Ok(())
}

/// Its clicks fall on any of the days, from 500 referrers and 26 countries.
fn add_link(export: &mut Export, index: u64, first: Date, rng: &mut SmallRng) -> Result<()> {
    let tags = [("tenth", 10), ("hundredth", 100)]
        .into_iter()
        .filter(|(_, every)| index.is_multiple_of(*every));
    let mut link = seed::link(index);
    (link["account"], link["clicks"]) = ("bench".into(), CLICKS_EACH.into());
    link["labels"] =
        json!({ "title": format!("Article {index}"), "tags": Vec::from_iter(tags.map(|it| it.0)) });
    export.add("link", &link)?;
    let (mut rows, mut days) = (BTreeMap::<_, u64>::new(), BTreeMap::<_, u64>::new());
    for _ in 0..CLICKS_EACH {
        let day = first.checked_add(rng.random_range(0..DAYS).days())?;
        let (site, agent) =
            (rng.random_range(0..500), ["desktop", "mobile"][rng.random_range(..2_usize)]);
        *rows.entry((day, site, agent, rng.random_range('A'..='Z'))).or_default() += 1;
        *days.entry(day).or_default() += 1;
    }
    for ((day, site, agent, letter), count) in rows {
        let (referrer, country) = (format!("site{site}.example"), format!("C{letter}"));
        let row = json!({ "day": day, "referrer": referrer, "agent": agent, "country": country, "count": count });
        export.add("clicks", &row)?;
    }
    days.into_iter().try_for_each(|(day, count)| {
        let (systems, browsers) = (json!({ "ios": count }), json!({ "safari": count }));
        export.add(
            "software",
            &json!({ "day": day, "destination": 1, "systems": systems, "browsers": browsers }),
        )
    })
}
