//! Settings that switch a part off, and settings that are only half there.

use std::fs;

use serde_json::{Value, json};
use shorthop_testkit::{Process, Settings};

use crate::cli::serve;

fn parts_that_are_off(server: &Process) -> Vec<Value> {
    let status = server.client().get("/v1/status").json();
    let parts = status["components"].as_array().unwrap();
    assert!(parts.len() >= 4 && status["status"] == "operational", "{status}");
    let off = parts.iter().filter(|it| it.get("off").is_some());
    let off: Vec<_> = off.map(|it| it["id"].clone()).collect();
    assert_eq!(server.client().get("/status").text().matches(">Off<").count(), off.len());
    off
}

#[test]
fn the_status_says_when_the_blocklist_is_off() {
    assert_eq!(parts_that_are_off(&serve(&Settings::new().set("blocklist", "none"))), ["safety"]);
}

#[test]
fn with_mcp_off_nothing_answers_or_offers_it() {
    for (setting, status, off) in [("on", 200, &[][..]), ("off", 404, &["mcp"])] {
        let settings = Settings::new().set("mcp", setting).set("blocklist", "feed.txt");
        fs::write(settings.folder().join("feed.txt"), "phish.example").unwrap();
        let server = serve(&settings);
        let mut client =
            server.client().with_header("Accept", "application/json, text/event-stream");
        let ping = json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" });
        assert_eq!(client.post("/mcp", &ping).status, status);
        for page in ["/", "/docs"] {
            assert_eq!(
                client.get(page).text().contains("for assistants"),
                setting == "on",
                "{page}"
            );
        }
        assert_eq!(parts_that_are_off(&server), off);
    }
}

#[test]
fn one_public_address_without_the_other_is_warned_of() {
    let log = |bases: &[(&str, &str)]| {
        serve(&bases.iter().fold(Settings::new(), |it, (flag, url)| it.set(flag, url))).log()
    };
    let (site, short) = (("site-base", "example.org"), ("short-base", "go.example.org"));
    assert!(
        log(&[site]).contains("--short-base is not, so short links begin with http://localhost")
    );
    assert!(log(&[short]).contains("--site-base is not, so pages link to http://localhost"));
    for bases in [&[site, short][..], &[("site-base", "http://localhost:3000")]] {
        assert!(!log(bases).contains("is not, so"), "{bases:?}");
    }
}
