//! The page that follows a link's redirects.

use std::io::ErrorKind;
use std::time::Duration;

use shorthop_domain::RuleKind::Block;
use shorthop_expander::Expander;
use shorthop_service::Builder;
use shorthop_testkit::TestDatabase;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

use crate::app::{App, Reply, SHORT, SITE};

/// Without any socket, `refuses.example` refuses connections, and any other host redirects to what
/// follows `?to=`, or else answers 200.
fn with_a_small_web(builder: Builder) -> Builder {
    const REFUSES: [u8; 4] = [93, 184, 215, 1];
    let expander = Expander::new().with_resolver(|name| async move {
        Ok(vec![if name.starts_with("refuses.") { REFUSES } else { [93, 184, 215, 2] }.into()])
    });
    builder.expander(expander.with_dialler(|address| async move {
        if address.ip() == std::net::IpAddr::from(REFUSES) {
            return Err(ErrorKind::ConnectionRefused.into());
        }
        let (ours, theirs) = tokio::io::duplex(1 << 16);
        tokio::spawn(answer(theirs));
        Ok(ours)
    }))
}

async fn answer(mut stream: DuplexStream) {
    let mut request = [0; 4096];
    let length = stream.read(&mut request).await.unwrap();
    let target = std::str::from_utf8(&request[..length]).unwrap().split(' ').nth(1).unwrap();
    let head = match target.split_once("?to=") {
        Some((_, location)) => format!("302 Found\r\nlocation: {location}"),
        None => "200 OK".to_owned(),
    };
    stream.write_all(format!("HTTP/1.1 {head}\r\n\r\n").as_bytes()).await.unwrap();
}

async fn expand(app: &App, url: &str) -> Reply {
    let url = String::from_iter(form_urlencoded::byte_serialize(url.as_bytes()));
    app.stranger().get(&format!("/expand?url={url}")).await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_chain_is_drawn_hop_by_hop_and_promises_nothing() {
    let app = App::new().await;
    app.link("promo", "bücher.example/").await;
    let reply = expand(&app, "go.example.org/promo").await;
    assert_eq!(reply.is(200).values_after("data-status=\""), ["302", "0"]);
    reply.has(">xn--bcher-kva.example<").has("Unreachable").has("no proof").lacks("Do not open");
    let report = reply.has(&format!("{SHORT}/promo+\">Preview")).click("Report this link").await;
    assert_eq!(report.value("short_url"), "promo");

    expand(&app, "go.example.org/absent")
        .await
        .has("ends at a page that does not")
        .lacks("Preview");
    expand(&app, "10.0.0.1").await.is(422).has("aria-invalid");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_blocked_domain_or_page_is_marked_wherever_it_is_in_the_chain() {
    let app = App::at(SITE, TestDatabase::sqlite(), with_a_small_web).await;
    for subject in ["phish.example", "http://files.example/bad"] {
        app.operator().add_rule(Block, subject).await.unwrap();
    }
    for (url, warning, marked_status) in [
        ("http://phish.example/", "Its domain is listed", "200"),
        ("http://relay.example/?to=http://files.example/bad", "at its end is blocked", "200"),
        ("http://phish.example/?to=http://harmless.example/", "It passes through", "302"),
    ] {
        let page = expand(&app, url).await;
        page.has("Do not open").has(warning).has(&format!("{marked_status}\" class=\"listed\""));
        assert_eq!(page.html().matches("Listed or blocked").count(), 1, "{url}");
    }
    expand(&app, "http://files.example/good").await.lacks("Do not open").lacks("Listed or");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_chain_that_stops_short_says_why() {
    let app = App::at(SITE, TestDatabase::sqlite(), with_a_small_web).await;
    expand(&app, "http://refuses.example/").await.has("the connection").lacks("5 seconds");
    let to_an_app = expand(&app, "http://relay.example/?to=myapp://open").await;
    to_an_app.has("<code>myapp:</code>").has("as far as").lacks("This link leads to");

    let silent = |builder: Builder| {
        let expander = Expander::new().with_hop_timeout(Duration::from_millis(1));
        builder.expander(expander.with_resolver(|_| std::future::pending()))
    };
    let app = App::at(SITE, TestDatabase::sqlite(), silent).await;
    expand(&app, "http://silent.example/").await.has("no answer within 5 seconds");
}
