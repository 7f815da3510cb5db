//! Shedding load, and scans that must not push hot links out.

use std::thread;

use serde_json::json;
use shorthop_testkit::{Proxy, TestDatabase, eventually, on_each_database};

use super::load::Load;
use super::pair::{Pair, settings};

on_each_database!(scans_evict_no_hot_link);

#[test]
fn both_servers_shed_while_postgres_is_slow_and_then_recover() {
    let db = TestDatabase::postgres();
    let wire = Proxy::to(db.port().unwrap());
    let pair = Pair::with(&settings(&wire.reroute(db.url())).set("max-requests", "3"));
    pair.create("hot");
    wire.hang();
    let loads = [Load::creating(&pair.api), Load::clicking(&pair.redirect, "hot")];
    for (server, metrics) in
        [(&pair.api, &pair.api_metrics), (&pair.redirect, &pair.redirect_metrics)]
    {
        eventually("a request to be shed", || metrics.read("http_shed_requests_total") > 0);
        eventually("ours to be shed", || server.client().get("/-/live").status == 503);
    }

    wire.restore();
    for load in loads {
        load.await_more(10);
        let outcome = load.stop();
        let shed = outcome.replies.iter().find(|reply| reply.text().contains(r#""overloaded""#));
        assert_eq!(shed.map(|it| (it.status, it.header("retry-after"))), Some((503, Some("1"))));
        assert_eq!(outcome.unanswered, 0);
    }
    pair.create("after");
    pair.click("after", 1);
}

async fn scans_evict_no_hot_link(db: TestDatabase) {
    let pair = Pair::with(&settings(db.url()).set("cache-mb", "1"));
    let read = |name| pair.redirect_metrics.read(name);
    let hot: Vec<_> = (0..20).map(|n| format!("hot{n}")).collect();
    for code in &hot {
        pair.create(code);
        pair.click(code, 3);
    }
    let scan = |codes: Vec<String>, status: u16| {
        thread::scope(|scope| {
            for part in codes.chunks(codes.len() / 8) {
                let mut client = pair.redirect.client();
                scope.spawn(move || {
                    part.iter().for_each(|code| {
                        assert_eq!(client.get(&format!("/{code}")).status, status)
                    });
                });
            }
        });
        let (hits, misses) = (read("cache_hits_total"), read("cache_misses_total"));
        hot.iter().for_each(|code| pair.click(code, 1));
        assert_eq!((read("cache_hits_total"), read("cache_misses_total")), (hits + 20, misses));
    };

    // More than the cache could hold, were they cached.
    scan((0..6000).map(|n| format!("none{n}")).collect(), 404);
    assert_eq!(read("cache_links"), 20);

    // Real links of twice the cache's size, each visited once.
    let batch = |batch| {
        let urls: Vec<_> =
            (0..15).map(|n| format!("example.com/{batch}/{n}/{}", "x".repeat(4000))).collect();
        let reply = pair.api.client().post("/v1/links/bulk", &json!({ "urls": urls })).json();
        Vec::from_iter((0..15).map(|n| reply["links"][n]["code"].as_str().unwrap().to_owned()))
    };
    scan((0..35).flat_map(batch).collect(), 302);
    assert!((500_000..=1 << 20).contains(&read("cache_bytes")), "{}", read("cache_bytes"));
}
