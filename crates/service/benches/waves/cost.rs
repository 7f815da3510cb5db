//! The CPU time of a create with and without watching. There is no HTTP here, which in a server adds
//! the same to both.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::SignedDuration;
use shorthop_service::{Caller, JobOptions, NewLink, Shortener, Store, Watcher};
use shorthop_storage::{Activity, Arrivals, StoreOptions};

use crate::Result;
use crate::traffic::Traffic;

const LINKS: u32 = 100_000;
const AT_ONCE: usize = 64;
const ROUNDS: usize = 5;

type Pages = fn(&mut Traffic) -> String;

pub(crate) async fn run() -> Result<()> {
    println!(
        "CPU time of a create on SQLite, each from another address: the median of {ROUNDS} rounds"
    );
    let loads: [(&str, Pages); 2] =
        [("a long tail", Traffic::tail_page), ("each to another domain", Traffic::unknown_page)];
    for (name, pages) in loads {
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            let (without, with) =
                (micros_each(pages, false).await?, micros_each(pages, true).await?);
            rounds.push((with / without, without, with));
        }
        rounds.sort_by(|a, b| a.0.total_cmp(&b.0));
        let ((ratio, without, with), least, most) =
            (rounds[ROUNDS / 2], rounds[0].0, rounds[ROUNDS - 1].0);
        println!(
            "{name:<24} {without:.0} µs, watched {with:.0} µs: {ratio:.2} ({least:.2} to {most:.2})"
        );
    }
    Ok(())
}

/// With all that is done for a link until it is forgotten.
async fn micros_each(pages: Pages, is_watched: bool) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("cost.db").display().to_string();
    let builder = Shortener::builder(Store::open(&path).await?, "go.example.org".parse()?);
    let shortener = &builder.limits(None).build().await?;
    if is_watched {
        shortener.record_arrivals().await?;
    }
    let mut traffic = Traffic::new(1);
    let wanted = Vec::from_iter((0..LINKS).map(|_| (traffic.address(), pages(&mut traffic))));
    let mut watcher = Watcher::new(shortener, &JobOptions::default());

    let began = cpu_seconds()?;
    let creates =
        stream::iter(wanted).map(Ok).try_for_each_concurrent(AT_ONCE, |(from, url)| async move {
            shortener.shorten(&Caller::anonymous(from), NewLink::to(url)).await.map(drop)
        });
    let (created, pause) = (tokio_util::sync::CancellationToken::new(), Duration::from_secs(1));
    let watching = async {
        while tokio::time::timeout(pause, created.cancelled()).await.is_err() {
            watcher.catch_up().await?;
        }
        watcher.catch_up().await
    };
    tokio::try_join!(async { creates.await.map(|()| created.cancel()) }, watching)?;
    let later =
        StoreOptions::default().clock(|| jiff::Timestamp::now() + SignedDuration::from_hours(48));
    let later = later.open(&path).await?;
    Arrivals::of(&later).forget_old().await?;
    Activity::of(&later).forget_old().await?;
    Ok((cpu_seconds()? - began) * 1e6 / f64::from(LINKS))
}

/// Of all threads, in and outside the kernel. Linux counts it in hundredths.
fn cpu_seconds() -> Result<f64> {
    let stat = std::fs::read_to_string("/proc/self/stat")?;
    let times = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
    Ok(times.map(str::parse::<f64>).sum::<std::result::Result<f64, _>>()? / 100.0)
}
