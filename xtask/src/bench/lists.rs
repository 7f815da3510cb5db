//! Listing and searching an account with a million labelled links, on both databases.

use anyhow::{Result, ensure};
use serde_json::json;
use shorthop_testkit::{Process, Settings};

use super::report::{figure, spread, timed};
use super::seed::{self, Export};
use super::{Options, databases};

const LINKS: u64 = 1_000_000;

/// A name, a path under `/v1/account/`, and how many items the reply must have.
const QUERIES: [(&str, &str, usize); 15] = [
    ("first page", "links", 50),
    ("last page", "links?cursor=51", 50),
    ("a tag of every link", "links?tag=all", 50),
    ("a tag of 5,000", "links?tag=campaign+7", 50),
    ("a tag of the 10 oldest", "links?tag=first", 10),
    ("by clicks", "links?sort=clicks", 50),
    ("by clicks, near the end", "links?sort=clicks&cursor=0.1000", 50),
    ("by clicks, a tag of every link", "links?sort=clicks&tag=all", 50),
    ("by clicks, a tag of 5,000", "links?sort=clicks&tag=campaign+7", 50),
    ("by clicks, 20,000 never clicked", "links?sort=clicks&tag=idle", 50),
    ("a state that no link has", "links?state=expired", 0),
    ("search with many matches", "links?q=site7.", 50),
    ("search through them all", "links?q=/articles/5%3F", 1),
    ("the same, for a title", "links?q=%C3%89DITION+5.", 1),
    ("the 203 tags, with their counts", "tags", 203),
];

pub(super) fn run(options: &Options) -> Result<()> {
    databases::on_both(options, "Lists of 1,000,000 links", measure)
}

fn measure(options: &Options, settings: &Settings, settle: &dyn Fn()) -> Result<()> {
    let (mut export, key) = Export::with_account(settings)?;
    add_links(&mut export)?;
    let (restored, took) = timed(|| export.restore(settings));
    restored?;
    figure("restoring them", format_args!("{:.1} s", took / 1e3));
    settle();

    let server = Process::start("api-server", settings);
    let mut owner = server.client().with_header("Authorization", &format!("Bearer {key}"));
    for (name, path, expected) in QUERIES {
        let mut times = Vec::new();
        for _ in 0..options.runs {
            let (reply, took) = timed(|| owner.get(&format!("/v1/account/{path}")));
            let items = reply.json()[path.split('?').next().unwrap_or(path)].take();
            ensure!(items.as_array().map(Vec::len) == Some(expected), "{name}: {}", reply.text());
            times.push(took);
        }
        let [_, median, most] = spread(times.into_iter());
        figure(name, format_args!("{median:.1} ms, at most {most:.1} ms"));
    }
    let (_, took) = timed(|| settings.cli(&["tags", "remove", "all", "--account", "bench"]));
    figure("taking a tag off them all", format_args!("{:.1} s", took / 1e3));
    Ok(())
}

/// Every link has a title and two tags. A third have no clicks, and one URL in ten has an encoded
/// character, which a search has to decode.
fn add_links(export: &mut Export) -> Result<()> {
    for index in 0..LINKS {
        let clicks = if index % 3 == 0 { 0 } else { LINKS / (1 + index * 7_368_787 % LINKS) };
        let mut tags = vec!["all".to_owned(), format!("Campaign {}", index % 200)];
        tags.extend((index < 10).then(|| "first".to_owned()));
        tags.extend((clicks == 0 && index < 60_000).then(|| "idle".to_owned()));
        let url = seed::url(index) + if index % 10 == 0 { "&city=Z%C3%BCrich" } else { "" };
        let link = json!({
            "code": seed::code(index), "url": url, "created_at": "2030-01-01T00:00:00Z",
            "account": "bench", "reusable": false, "clicks": clicks, "bots": 0,
            "labels": { "title": format!("Édition {index}."), "tags": tags },
        });
        export.add("link", &link)?;
    }
    Ok(())
}
