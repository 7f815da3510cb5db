//! A feed that changes under two API nodes, and one behind a proxy.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;

use serde_json::{Value, json};
use shorthop_testkit::{Port, Process, Settings, TestDatabase, eventually, on_each_database};

use super::pair::{Pair, destination, settings};

on_each_database!(no_link_flaps);

async fn no_link_flaps(db: TestDatabase) {
    let settings = settings(db.url());
    let feed = settings.folder().join("feed.txt");
    let settings = settings.set("blocklist", &feed);
    let publish = |codes: &[&str]| {
        let hosts: String = codes.iter().map(|code| format!("{code}.example.com\n")).collect();
        fs::write(feed.with_extension("new"), hosts).unwrap();
        fs::rename(feed.with_extension("new"), &feed).unwrap();
    };
    publish(&["other"]);
    let (mut pair, mut second) = (Pair::with(&settings), Process::start("api-server", &settings));
    let codes = ["stays", "leaves", "arrives", "clean"];
    codes.iter().for_each(|code| pair.create(code));
    let settle = |pair: &Pair, second: &Process, statuses: [u16; 4], listed: &str| {
        eventually("the sweep", || codes.map(|code| pair.status(code)) == statuses);
        for node in [&pair.api, second] {
            // Its alias is taken, so this makes no link on a node that is behind.
            let link = json!({ "url": destination(listed), "alias": "clean" });
            eventually("the list to load", || node.client().post("/v1/links", &link).status == 422);
        }
    };

    publish(&["stays", "leaves"]);
    settle(&pair, &second, [410, 410, 302, 302], "leaves");

    // The node with the lease dies as the feed changes, and comes back to another's lease.
    publish(&["stays", "arrives"]);
    pair.api.restart();
    settle(&pair, &second, [410, 302, 410, 302], "arrives");

    // Each node starts and hands over while the feed cannot be read.
    fs::remove_file(&feed).unwrap();
    for node in [&mut pair.api, &mut second] {
        assert!(node.terminate().success());
        node.restart();
    }
    publish(&["stays", "other"]);
    settle(&pair, &second, [410, 302, 302, 302], "other");

    let history = |code| {
        let link: Value =
            serde_json::from_str(&settings.cli(&["links", "show", code, "--json"])).unwrap();
        let events = link["history"].as_array().unwrap().iter();
        events.map(|event| event["action"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(codes.map(history), ["held", "held released", "held released", ""]);
}

#[test]
fn a_server_downloads_through_the_proxy_in_its_environment() {
    let (proxy, feed) = (TcpListener::bind("127.0.0.1:0").unwrap(), Port::reserve());
    let settings = Settings::new()
        .set("blocklist", format!("https://{}/feed.txt", feed.address()))
        .env("HTTPS_PROXY", proxy.local_addr().unwrap().to_string());
    let _server = Process::start("shorthop", &settings);
    proxy.set_nonblocking(true).unwrap();
    eventually("a tunnel", || {
        let Ok((tunnel, _)) = proxy.accept() else { return false };
        let request = BufReader::new(tunnel).lines().next().unwrap().unwrap();
        request == format!("CONNECT {} HTTP/1.1", feed.address())
    });
}
