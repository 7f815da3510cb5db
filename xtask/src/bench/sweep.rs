//! Serving while a feed of a million domains is loaded, and disables a tenth of a million links.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use shorthop_testkit::{HttpClient, Process};

use super::report::{figure, heading, spread, timed};
use super::usage::peak_mb;
use super::{Options, seed};

const LINKS: u64 = 1_000_000;

pub(super) fn run(options: &Options) -> Result<()> {
    heading("One account with 1,000,000 links, on both cores");
    let settings = options.settings().set("blocklist", "feed.txt");
    let feed = settings.folder().join("feed.txt");
    fs::write(&feed, "listed.example.net\n")?;
    let key = settings.cli(&["keys", "create", "--name", "bench", "--tier", "team"]);
    let server = Process::start("shorthop", &settings);
    let owner = || server.client().with_header("Authorization", &format!("Bearer {}", key.trim()));
    std::thread::scope(|scope| {
        for part in 0..20 {
            let mut client = owner();
            scope.spawn(move || {
                (part..LINKS / 100).step_by(20).for_each(|batch| create(&mut client, batch))
            });
        }
    });

    // Hosts 900 to 999. The sweep goes by host, so it comes to the last link of the last one last.
    let listed = (900..1000).map(|host| format!("site{host}.example.com\n"));
    let others = (100..LINKS).map(|number| format!("bad-{number}.example.net\n"));
    let last =
        owner().post("/v1/links", &json!({ "url": "https://site999.example.com/last" })).json();
    fs::write(&feed, listed.chain(others).collect::<String>())?;
    serve_until_swept(server.client(), last["code"].as_str().context("no code")?)?;
    figure("resident at most", format_args!("{:.0} MB", peak_mb(server.pid())?));
    Ok(())
}

fn create(client: &mut HttpClient, batch: u64) {
    let urls: Vec<String> = (100 * batch..100 * (batch + 1)).map(seed::url).collect();
    assert_eq!(client.post("/v1/links/bulk", &json!({ "urls": urls })).status, 200);
}

fn serve_until_swept(mut client: HttpClient, last: &str) -> Result<()> {
    let (began, mut creates, mut redirects) = (Instant::now(), Vec::new(), Vec::new());
    while client.get(&format!("/{last}")).status != 410 {
        ensure!(began.elapsed() < Duration::from_secs(300), "the sweep did not finish");
        let url = format!("https://example.org/{}", creates.len());
        let (created, took) = timed(|| client.post("/v1/links", &json!({ "url": url })).json());
        creates.push(took);
        let path = format!("/{}", created["code"].as_str().context("a create failed")?);
        let (followed, took) = timed(|| client.get(&path));
        ensure!(followed.status == 302, "a redirect failed");
        redirects.push(took);
        std::thread::sleep(Duration::from_millis(5));
    }
    figure(
        "feed loaded and 100,000 disabled in",
        format_args!("{:.1} s", began.elapsed().as_secs_f64()),
    );
    for (name, times) in
        [("a create meanwhile", creates), ("an uncached redirect meanwhile", redirects)]
    {
        let [_, median, most] = spread(times.into_iter());
        figure(name, format_args!("{median:.1} ms, at most {most:.0} ms"));
    }
    Ok(())
}
