//! Expanding through our own links, and flagging where a chain ends.

use futures_util::FutureExt;
use shorthop_domain::RuleKind;
use shorthop_service::views::Expansion;
use shorthop_testkit::{TestDatabase, on_each_database};
use tokio::task::unconstrained;

use crate::app::{App, outcome, visitor};

on_each_database!(
    our_own_links_are_answered_from_storage_at_any_hop,
    a_chain_that_ends_early_says_why,
    only_the_last_domain_is_flagged,
    each_listed_or_blocked_hop_is_marked,
    a_listed_page_cannot_refresh_its_flag_away,
    one_client_gets_half_of_the_slots_over_all_surfaces,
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
    for view in ["+", "/qr"] {
        assert_eq!(expand(&app, &format!("{}{view}", chain.url)).await.hops[1..], chain.hops[1..]);
    }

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

async fn each_listed_or_blocked_hop_is_marked(db: TestDatabase) {
    let app = App::new(&db).await;
    let _jobs = app.jobs(&[&app.write_feed("phish.example\n||files.example/kit^")]).await;
    app.operator().add_rule(RuleKind::Block, "http://forms.example/f").await.unwrap();
    let urls = ["relay.example/", "phish.example/", "files.example/kit?a", "forms.example/f"];
    let urls =
        Vec::from_iter(urls.iter().chain(&["files.example/"]).map(|it| format!("http://{it}")));
    for pair in urls.windows(2) {
        app.web.redirect(&pair[0], &pair[1]);
    }
    let chain = expand(&app, &urls[0]).await;
    let listed = Vec::from_iter(chain.hops.iter().map(|hop| hop.listed));
    assert_eq!((listed, chain.flagged), (vec![false, true, true, true, false], false));

    for odd in ["http://a!b.phish.example/", "http://xn--a.phish.example/"] {
        app.web.redirect("http://relay.example/odd", odd);
        let chain = expand(&app, "http://relay.example/odd").await;
        assert_eq!((chain.final_url.as_str(), chain.flagged), (odd, true));
    }
}

async fn a_listed_page_cannot_refresh_its_flag_away(db: TestDatabase) {
    let app = App::new(&db).await;
    let _jobs = app.jobs(&[&app.write_feed("phish.example")]).await;
    app.web
        .reply("http://relay.example/", "200 OK\r\nRefresh: 0; url=http://phish.example/")
        .reply("http://phish.example/", "200 OK\r\nRefresh: 9999; url=http://harmless.example/");
    let chain = expand(&app, "http://relay.example/").await;
    assert_eq!(
        (chain.final_url.as_str(), chain.redirects, chain.reached, chain.flagged),
        ("http://phish.example/", 1, true, true)
    );
}

async fn one_client_gets_half_of_the_slots_over_all_surfaces(db: TestDatabase) {
    let (app, greedy) = (App::new(&db).await, visitor());
    let tool = app.admit_tool_call(greedy.clone()).await.unwrap();
    let callers = [&greedy; 29].into_iter().chain([&tool; 100]);
    let mut stuck = Vec::from_iter(
        callers.map(|it| Box::pin(unconstrained(app.expand(it, "http://tarpit.example.net/")))),
    );
    stuck.retain_mut(|expansion| expansion.now_or_never().is_none());
    assert_eq!(stuck.len(), 64);

    let refusal = app.expand(&greedy, "http://example.net/").await.unwrap_err();
    assert_eq!(
        (refusal.code().as_str(), refusal.allowance().unwrap().remaining),
        ("overloaded", 1)
    );
    assert_eq!(steps(&app, "http://example.net/").await, "200");
    drop(stuck);
    assert_eq!(outcome(app.expand(&greedy, "http://example.net/").await), "ok");
}
