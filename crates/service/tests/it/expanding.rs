//! Expanding through our own links, and flagging where a chain ends.

use shorthop_domain::RuleKind;
use shorthop_service::views::Expansion;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, outcome, visitor};

on_each_database!(
    our_own_links_are_answered_from_storage_at_any_hop,
    a_chain_that_ends_early_says_why,
    only_the_last_domain_is_flagged,
);

async fn expand(app: &App, url: &str) -> Expansion {
    app.expand(&visitor(), url).await.unwrap().value
}

async fn steps(app: &App, url: &str) -> String {
    let hops = expand(app, url).await.hops.into_iter();
    Vec::from_iter(hops.map(|hop| hop.error.map_or(hop.status.to_string(), Into::into))).join(" ")
}

async fn our_own_links_are_answered_from_storage_at_any_hop(db: TestDatabase) {
    let app = App::new(&db).await;
    let (outer, inner) =
        (app.code("http://relay.example/").await, app.code("http://end.example/").await);
    app.web.redirect("http://relay.example/", &format!("https://go.example.org/{inner}"));

    let chain = expand(&app, &format!("GO.example.org/{outer}")).await;
    assert_eq!(chain.url, format!("https://go.example.org/{outer}"));
    assert_eq!(
        (chain.final_url.as_str(), chain.redirects, chain.reached),
        ("http://end.example/", 3, true)
    );
    assert_eq!(steps(&app, &chain.url).await, "302 301 302 200");
    assert_eq!(steps(&app, &format!("{}+", chain.url)).await, "200");

    app.operator().disable(&inner).await.unwrap();
    assert_eq!(steps(&app, &chain.url).await, "302 301 410");
    assert_eq!(steps(&app, "go.example.org/never-made").await, "404");
}

async fn a_chain_that_ends_early_says_why(db: TestDatabase) {
    let app = App::new(&db).await;
    app.web
        .redirect("http://relay.example/in", "http://intranet.example.net/")
        .redirect("http://relay.example/port", "http://relay.example:8443/")
        .redirect("http://relay.example/round", "/round");
    assert_eq!(steps(&app, "http://relay.example/in").await, "301 blocked_address");
    assert_eq!(steps(&app, "http://relay.example/port").await, "301 unsupported_port");
    let round = expand(&app, "http://relay.example/round").await;
    assert_eq!((round.redirects, round.truncated), (10, true));

    for url in [" ", "http://10.1.2.3/", "mailto:a@example.com"] {
        assert_eq!(outcome(app.expand(&visitor(), url).await), "invalid_url", "{url}");
    }
}

async fn only_the_last_domain_is_flagged(db: TestDatabase) {
    let app = App::new(&db).await;
    let _jobs = app.jobs(&[&app.write_feed("phish.example\ncleared.example")]).await;
    app.operator().add_rule(RuleKind::Block, "spam.example").await.unwrap();
    app.operator().add_rule(RuleKind::Allow, "cleared.example").await.unwrap();
    app.web
        .redirect("http://relay.example/", "http://www.phish.example/")
        .redirect("http://phish.example/", "http://harmless.example/");
    for (host, flagged) in [("relay", true), ("phish", false), ("spam", true), ("cleared", false)] {
        assert_eq!(
            expand(&app, &format!("http://{host}.example/")).await.flagged,
            flagged,
            "{host}"
        );
    }
}
