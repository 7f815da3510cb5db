//! Waves, notifications and erasing, with the real programs.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::{Value, json};
use shorthop_testkit::{Metrics, Process, Settings, TestDatabase, eventually};

use crate::cli::{fails, on, run, run_json, serve};

/// Answers the next request with `status`, and gives its first line and its body.
pub(crate) fn receive(hook: &TcpListener, status: u16) -> (String, Value) {
    let mut stream = None;
    eventually("a notification", || {
        stream = hook.accept().ok();
        stream.is_some()
    });
    let (mut stream, mut head) = (BufReader::new(stream.unwrap().0), String::new());
    stream.get_ref().set_nonblocking(false).unwrap();
    while !head.ends_with("\r\n\r\n") {
        assert_ne!(stream.read_line(&mut head).unwrap(), 0);
    }
    assert!(head.contains("content-type: application/json"), "{head}");
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let body = serde_json::from_reader((&mut stream).take(length.parse().unwrap())).unwrap();
    write!(stream.get_mut(), "HTTP/1.1 {status} X\r\ncontent-length: 0\r\n\r\n").unwrap();
    (head.lines().next().unwrap().to_owned(), body)
}

#[test]
fn a_wave_over_two_nodes_and_every_way_in_is_told_of_and_held_on_postgres() {
    let (db, hook) = (TestDatabase::postgres(), TcpListener::bind("127.0.0.1:0").unwrap());
    hook.set_nonblocking(true).unwrap();
    let settings = on(&db)
        .set("status-probe-url", "http://127.0.0.1:1")
        .set("trusted-proxies", "127.0.0.1")
        .set("wave-links", "12")
        .set("notify-url", format!("http://{}/hook?token=hush", hook.local_addr().unwrap()));
    let (first, metrics) = Metrics::offered_by(settings.clone());
    let first = Process::start("shorthop", &first);
    eventually("the first node leads", || metrics.text().contains("waves_open"));
    let nodes = [first, Process::start("shorthop", &settings)];

    for sender in 0..12 {
        let url = format!("https://prize.example/{sender}");
        let client = nodes[sender % 2].client();
        let mut client = client.with_header("X-Forwarded-For", &format!("192.0.2.{sender}"));
        let reply = match sender % 4 {
            0 => client.post("/v1/links", &json!({ "url": url })),
            1 => client.post("/v1/links/bulk", &json!({ "urls": [url] })),
            2 => client.send("POST", "/", &[], format!("url={url}").as_bytes()).unwrap(),
            _ => {
                let params = json!({ "name": "shorten_url", "arguments": { "url": url } });
                let call =
                    json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
                client
                    .with_header("Accept", "application/json, text/event-stream")
                    .post("/mcp", &call)
            }
        };
        assert!(reply.status < 400, "{reply:?}");
    }
    let (refused, (line, message)) = (receive(&hook, 503), receive(&hook, 200));
    assert_eq!((line.as_str(), &refused.1), ("POST /hook?token=hush HTTP/1.1", &message));
    let text = message["text"].as_str().unwrap();
    assert!(text.starts_with("1 wave of spam with 12 links, not held: prize[.]example."), "{text}");
    let counts = ["keyless_links_total", "failed_notifications_total"];
    assert_eq!(counts.map(|name| metrics.read(name)), [6, 1]);
    let log = nodes[0].log();
    assert!(log.contains("found a wave") && log.contains("503") && !log.contains("hush"), "{log}");

    let code = run_json(&settings, "links list")[0]["code"].as_str().unwrap().to_owned();
    let status = || nodes[1].client().get(&format!("/{code}")).status;
    assert_eq!(status(), 302);
    assert_eq!(run(&settings, "waves hold --open"), "Held prize.example, with 12 links.\n");
    eventually("the hold", || status() == 410);
    assert_eq!(run_json(&settings, "waves list")[0]["held"], true);
    fails(&settings, "waves release prize.example typo.example", "no wave on \"typo.example\"");
    assert_eq!(
        run(&settings, "waves release prize.example"),
        "Released prize.example, with 12 links.\n"
    );
    eventually("the release", || status() == 302);
}

#[test]
fn an_erased_link_is_in_no_later_backup_whatever_clicks_are_on_their_way() {
    let settings = Settings::new();
    let server = serve(&settings);
    run(&settings, "links create secret.example/secret --alias gone --title secret --tag secret");
    run(&settings, "links create example.com --alias kept");
    fails(&settings, "links disable gone absent --note secret", "no link \"absent\"");
    run(&settings, "links note gone secret");
    let browser = server.client().like_a_browser();
    let mut browser = browser.with_header("Referer", "https://secret.example.org/");
    let unconfirmed =
        settings.command("shorthop").args(["links", "erase", "gone"]).output().unwrap();
    assert_eq!((unconfirmed.status.success(), browser.get("/gone").status), (false, 302));

    std::thread::scope(|scope| {
        scope.spawn(|| eventually("the erasure", || browser.get("/gone").status == 410));
        assert!(run(&settings, "links erase gone --yes").starts_with("Erased gone."));
    });
    run(&settings, "backup copy.db");
    let copy =
        String::from_utf8_lossy(&fs::read(settings.folder().join("copy.db")).unwrap()).into_owned();
    for text in [copy, run(&settings, "export"), run(&settings, "links show gone")] {
        assert!(text.contains("gone") && !text.contains("secret"));
    }
    assert_eq!(
        ["/gone+", "/gone/qr", "/kept"].map(|path| browser.get(path).status),
        [410, 410, 302]
    );
}

#[test]
fn the_commands_say_what_they_did() {
    let settings = Settings::new();
    run(&settings, "keys create --name shop");
    run(&settings, "links create a.example/x/1 --alias one --account shop");
    run(&settings, "links create b.example --alias two");
    for (line, said) in [
        ("keys suspend shop", "Suspended shop, with 1 link.\n"),
        ("keys suspend shop", "shop was already suspended.\n"),
        ("links enable one", "one is disabled by a suspension.\n"),
        ("keys resume shop", "Resumed shop, with 1 link.\n"),
        (
            "block add --prefix a.example/x",
            "Blocked https://a.example/x (every URL that begins so). Disabled 1 link.\n",
        ),
        (
            "block add --anonymous top",
            "Blocked top (with its subdomains, for new links without a key).\n",
        ),
        (
            "links disable one two --only --note why",
            "one is disabled by the operator and a block.\ntwo is disabled by the operator.\n",
        ),
        ("waves hold --open", "No wave is open.\n"),
    ] {
        assert_eq!(run(&settings, line), said);
    }
    assert!(run(&settings, "links show two").ends_with("noted by the operator: why\n"));
    assert!(run(&settings, "block list").contains("https://a.example/x  --prefix\n"));
    let complaint =
        fails(&settings, "serve --listen 0 --notify-url ftp://hush.example", "--notify-url");
    assert!(!complaint.contains("hush"), "{complaint}");
}
