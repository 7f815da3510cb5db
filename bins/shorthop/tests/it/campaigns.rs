//! Links with options on running servers, and their figures through the commands and an export.

use std::collections::BTreeMap;
use std::thread;

use serde_json::{Value, json};
use shorthop_testkit::{
    HttpClient, Process, Proxy, Settings, TestDatabase, eventually, on_each_database,
};

use crate::cli::{fails, on, run, run_json, serve};

on_each_database!(
    visitors_are_routed_and_counted_and_an_export_keeps_it_all,
    a_cap_is_exact_over_nodes_and_counts_only_people,
);

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 \
    (KHTML, like Gecko) Version/18.1 Mobile/15E148 Safari/604.1";

/// Where the client is sent, or else the status.
pub(crate) fn follow(client: &mut HttpClient, path: &str) -> String {
    let reply = client.get(path);
    reply.header("location").map_or(reply.status.to_string(), str::to_owned)
}

fn with_shop(db: &TestDatabase) -> Settings {
    let settings = on(db);
    run(&settings, "keys create --name shop --tier team");
    settings
}

async fn visitors_are_routed_and_counted_and_an_export_keeps_it_all(db: TestDatabase) {
    let settings = with_shop(&db);
    let create =
        "links create example.com/?id=1 --alias get --account shop --tag print --forward-query";
    let routes = ["--route", "ios.example systems=ios", "--route", "fr.example/#top languages=fr"];
    settings.cli(&Vec::from_iter(create.split(' ').chain(routes)));
    run(
        &settings,
        "links create example.com/secret --alias soon --account shop --starts-at 2099-01-01",
    );
    run(&settings, "links create example.com/free --alias free");
    fails(&settings, "links edit get --route ftp://a.example", "Route 1: The URL's scheme");
    assert!(
        run(&settings, "links show get")
            .contains("Route        https://ios.example/ systems=ios\n")
    );

    let mut server = serve(&settings);
    let (mut phone, mut laptop) =
        (server.client().with_header("User-Agent", IPHONE), server.client().like_a_browser());
    let mut french =
        server.client().like_a_browser().with_header("Accept-Language", "de;q=0.1,fr-CH");
    for _ in 0..2 {
        assert_eq!(follow(&mut phone, "/get?a=%41"), "https://ios.example/?a=%41");
    }
    assert_eq!(follow(&mut french, "/get?a=1"), "https://fr.example/?a=1#top");
    assert_eq!(follow(&mut laptop, "/get?id=2"), "https://example.com/?id=1");
    assert_eq!(follow(&mut phone, "/free?a=1"), "https://example.com/free");
    assert_eq!(
        phone.send("HEAD", "/get", &[], &[]).unwrap().header("location"),
        Some("https://ios.example/")
    );
    let preview = laptop.get("/get+").text().into_owned();
    assert!(
        ["Visitors with ios: ios.example", "https://fr.example/#top"]
            .iter()
            .all(|it| preview.contains(it))
    );
    for path in ["/soon", "/soon+", "/v1/links/soon"] {
        let [scheduled, unknown] = [path, &path.replace("soon", "none")].map(|it| laptop.get(it));
        assert_eq!((scheduled.status, scheduled.text()), (404, unknown.text()));
    }
    assert_eq!(["/soon/qr", "/-/qr/soon.png"].map(|path| laptop.get(path).status), [200; 2]);
    assert!(server.terminate().success());

    let stats = run_json(&settings, "stats get --account shop");
    assert_eq!(stats["destinations"][0], json!({ "key": "https://ios.example/", "clicks": 2 }));
    assert_eq!((&stats["clicks"], &stats["systems"][0]["key"]), (&json!(4), &json!("ios")));
    let report = run(&settings, "stats --account shop --tag print");
    assert!(
        report.starts_with("4 clicks, and 0 visits by bots\n") && report.contains("2  safari"),
        "{report}"
    );

    let export = run(&settings, "export");
    assert_eq!(
        export.matches(r#"{"software""#).count(),
        3,
        "none is kept for the link without an owner"
    );
    let other = on(&TestDatabase::sqlite()).set("database-url", "restored.db");
    std::fs::write(other.folder().join("all.jsonl"), &export).unwrap();
    run(&other, "import all.jsonl");
    for line in [
        "export",
        "stats get --account shop",
        "stats --account shop --from 2020-01-01",
        "stats --account shop --from 2020-01-01 --csv",
    ] {
        assert_eq!(run(&other, line), run(&settings, line), "{line}");
    }
    for (good, bad, cause) in [
        ("//ios.example", "//10.0.0.1", "leads somewhere private"),
        (r#""safari":2"#, r#""safari":3"#, "different totals"),
        (r#""count":2"#, r#""count":1099511627777"#, "too large"),
    ] {
        std::fs::write(other.folder().join("bad.jsonl"), export.replace(good, bad)).unwrap();
        fails(&other, "import bad.jsonl", cause);
    }
}

async fn a_cap_is_exact_over_nodes_and_counts_only_people(db: TestDatabase) {
    let settings = with_shop(&db);
    run(
        &settings,
        "links create a.example --alias few --account shop --max-clicks 70 --fallback-url over.example",
    );
    let mut nodes = [serve(&settings), Process::start("redirect-server", &settings)];
    let mut prefetching = nodes[0].client().like_a_browser().with_header("Sec-Purpose", "prefetch");
    for client in [&mut nodes[1].client(), &mut prefetching] {
        assert_eq!(follow(client, "/few"), "https://a.example/");
    }
    let visit = |times: usize| {
        let clients = nodes.iter().cycle().take(8).map(|node| node.client().like_a_browser());
        let visitors = clients.map(|mut it| {
            thread::spawn(move || Vec::from_iter((0..times).map(|_| follow(&mut it, "/few"))))
        });
        let mut sent = BTreeMap::<String, u32>::new();
        for url in Vec::from_iter(visitors).into_iter().flat_map(|it| it.join().unwrap()) {
            *sent.entry(url).or_default() += 1;
        }
        json!(sent)
    };
    assert_eq!(visit(20), json!({ "https://a.example/": 70, "https://over.example/": 90 }));
    assert_eq!(run_json(&settings, "links show few")["state"], "expired");
    let preview = nodes[1].client().get("/few+").text().into_owned();
    assert!(preview.contains("https://over.example/") && !preview.contains("https://a.example/"));

    run(&settings, "links edit few --max-clicks 75 --fallback-url=");
    for node in &nodes {
        let mut prefetching = node.client().like_a_browser().with_header("Purpose", "prefetch");
        eventually("the higher cap", || follow(&mut prefetching, "/few") == "https://a.example/");
    }
    assert_eq!(visit(2), json!({ "https://a.example/": 5, "410": 11 }));
    assert!(nodes.iter_mut().all(|node| node.terminate().success()));
    let stats = run_json(&settings, "stats few --account shop");
    let by_url = json!([{ "key": "https://a.example/", "clicks": 75 }]);
    assert_eq!(
        json!([stats["clicks"], stats["bots"], stats["destinations"]]),
        json!([75, 1, by_url])
    );
}

#[test]
fn while_postgres_is_away_a_capped_link_is_503_and_spends_nothing() {
    let db = TestDatabase::postgres();
    let (settings, wire) = (with_shop(&db), Proxy::to(db.port().unwrap()));
    run(&settings, "links create a.example --alias few --max-clicks 2");
    run(&settings, "links create b.example --alias open --forward-query");
    let node = Process::start(
        "redirect-server",
        &settings.clone().set("database-url", wire.reroute(db.url())),
    );
    let mut browser = node.client().like_a_browser();
    let mut both = || ["/few", "/open"].map(|path| follow(&mut browser, path));
    assert_eq!(both(), ["https://a.example/", "https://b.example/"]);

    wire.cut();
    assert_eq!(both(), ["503", "https://b.example/"]);
    wire.restore();
    eventually("the last click", || both()[0] == "https://a.example/");
    assert_eq!(both()[0], "410");
}

#[test]
fn a_long_report_is_sent_in_pieces_by_the_api_and_the_site() {
    let settings = Settings::new().set("rate-limits", "off");
    let key = run(&settings, "keys create --name shop");
    let server = Process::start("shorthop", &settings);
    let mut owner = server.client().with_header("X-Api-Key", key.trim());
    for hundred in 0..25 {
        let urls =
            Value::from_iter((0..100).map(|number| format!("example.com/{hundred}/{number}")));
        assert_eq!(owner.post("/v1/links/bulk", &json!({ "urls": urls })).status, 200);
    }
    let mut owner = owner.with_header("Cookie", &format!("shorthop_key={}", key.trim()));
    for path in ["/v1/account/report", "/account/report.csv"] {
        let [head, whole] =
            ["HEAD", "GET"].map(|method| owner.send(method, path, &[], &[]).unwrap());
        assert_eq!((head.status, whole.header("content-length")), (200, None), "{path}");
        assert_eq!(whole.text().lines().count(), 2501);
    }
}
