//! Days of traffic through a real shortener on SQLite, with its usual limits and an injected clock.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::Timestamp;
use shorthop_service::{Caller, ErrorCode, JobOptions, NewLink, Shortener, Watcher};
use shorthop_storage::StoreOptions;

use crate::Result;
use crate::traffic::{self, Request};

const SEEDS: u64 = 3;
const MIDNIGHT_MS: i64 = 1_924_992_000_000;

/// What became of the links of one kind.
#[derive(Default)]
struct Fate {
    made: usize,
    refused: usize,
    /// For each link that was held, after how many seconds.
    held_after: Vec<f64>,
}

pub(crate) async fn run() -> Result<()> {
    let mut fates = BTreeMap::new();
    for seed in 1..=SEEDS {
        simulate(traffic::of_a_day(seed), &mut fates).await?;
    }
    println!(
        "{SEEDS} days: links made, held and refused; the share held or refused; median and longest wait"
    );
    for (kind, Fate { made, refused, mut held_after }) in fates {
        held_after.sort_by(f64::total_cmp);
        let held = held_after.len();
        let share = 100.0 * (held + refused) as f64 / (made + refused) as f64;
        print!("{kind:<58} {made:>6} {held:>6} {refused:>6} {share:>6.1}%");
        match held_after.last() {
            Some(longest) => println!(" {:>6.0} s {longest:>6.0} s", held_after[held / 2]),
            None => println!(),
        }
    }
    Ok(())
}

async fn simulate(requests: Vec<Request>, fates: &mut BTreeMap<&str, Fate>) -> Result<()> {
    let (folder, now_ms) = (tempfile::tempdir()?, Arc::new(AtomicI64::new(MIDNIGHT_MS)));
    let set_clock = |at: f64| now_ms.store(MIDNIGHT_MS + (at * 1000.0) as i64, Ordering::Relaxed);
    let clock = Arc::clone(&now_ms);
    let clock =
        move || Timestamp::from_millisecond(clock.load(Ordering::Relaxed)).unwrap_or_default();
    let path = folder.path().join("day.db").display().to_string();
    let store = StoreOptions::default().clock(clock).open(&path).await?;
    let shortener = Shortener::builder(store, "go.example.org".parse()?).build().await?;
    let mut options = JobOptions::default();
    options.auto_moderate = true;
    let (mut watcher, mut links) = (Watcher::new(&shortener, &options), Vec::new());

    // The watcher looks once a second, as in a server.
    for second in requests.chunk_by(|a, b| a.at.floor() == b.at.floor()) {
        let is_today = second[0].at >= 0.0;
        if is_today {
            shortener.record_arrivals().await?;
        }
        for request in second {
            set_clock(request.at);
            let (codes, refused) = send(&shortener, request).await?;
            if is_today {
                fates.entry(request.kind).or_default().refused += refused;
                links.extend(codes.into_iter().map(|code| (request.kind, code)));
            }
        }
        set_clock(second[0].at.floor() + 1.0);
        watcher.catch_up().await?;
    }
    let caller = Caller::operator();
    for (kind, code) in links {
        let (detail, fate) =
            (shortener.operator(&caller)?.link(&code).await?, fates.entry(kind).or_default());
        let held =
            detail.history.first().map(|event| event.at.duration_since(detail.link.created_at));
        fate.made += 1;
        fate.held_after.extend(held.map(|wait| wait.as_secs_f64()));
    }
    Ok(())
}

/// The codes of the new links, and how many were refused as unsafe. Any other refusal is an error.
async fn send(shortener: &Shortener, request: &Request) -> Result<(Vec<String>, usize)> {
    let caller = Caller::anonymous(request.from);
    let results = match &request.urls[..] {
        [url] => {
            let made = shortener.shorten(&caller, NewLink::to(url)).await;
            vec![made.map(|made| made.value).map_err(|error| error.refusal().clone())]
        }
        urls => shortener.shorten_all(&caller, urls).await?.value,
    };
    let (mut codes, mut refused) = (Vec::new(), 0);
    for result in results {
        match result {
            Ok(made) => codes.extend(made.created.then_some(made.link.code)),
            Err(refusal) if refusal.code() == ErrorCode::UnsafeDestination => refused += 1,
            Err(refusal) => return Err(format!("{}: {refusal}", request.kind).into()),
        }
    }
    Ok((codes, refused))
}
