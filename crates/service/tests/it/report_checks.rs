//! What a report's check sees, and that nothing holds it up.

use std::time::Duration;

use futures_util::FutureExt;
use shorthop_domain::Cause::Report;
use shorthop_domain::RuleKind::Block;
use shorthop_service::{LinkChange, NewLink};
use shorthop_testkit::{TestDatabase, eventually, on_each_database};
use tokio::runtime::Handle;
use tokio::task::{block_in_place, unconstrained};

use crate::app::{App, outcome, visitor};
use crate::reports::{checked, finding, hidden, report};
use crate::web::Web;

on_each_database!(
    a_listed_host_anywhere_in_the_chain_disables_the_link,
    a_chain_that_was_cut_off_is_not_called_unlisted,
    a_chain_through_a_disabled_links_destination_is_not_blocked,
    checks_go_on_while_visitors_fill_the_expander,
    endless_chains_delay_no_other_check,
    a_slow_chain_is_followed_to_its_end,
);

async fn a_listed_host_anywhere_in_the_chain_disables_the_link(db: TestDatabase) {
    let app = App::new(&db).await;
    let _jobs = app.jobs(&[&app.write_feed("phish.example")]).await;
    app.web.redirect("http://phish.example/", "http://harmless.example/");
    let middle = hidden(&app, "middle", "http://phish.example/").await;
    let mut far = hidden(&app, "1", "http://phish.example/").await;
    for n in 2..=20 {
        far = hidden(&app, &n.to_string(), &format!("/{}", n - 1)).await;
    }
    for code in [&middle, &far] {
        report(&app, code).await;
    }
    for code in [&middle, &far] {
        assert_eq!(checked(&app, code).await, "leads to phish.example, which is listed");
        assert_eq!(app.held_by(code).await, [Report]);
    }
}

async fn a_chain_that_was_cut_off_is_not_called_unlisted(db: TestDatabase) {
    let app = App::new(&db).await;
    app.web.reply("http://relay.example/garbled", "302 Found\r\nLocation: /a\r\nLocation: /b");
    let cases = [
        ("round", "/round", "relay.example, which redirects more often"),
        ("port", "http://end.example:8443/", "end.example, which is asked for on a port"),
        ("inside", "http://intranet.example.net/", "intranet.example.net, which has a private"),
        ("app", "myapp://open", "relay.example, which redirects to no web address"),
        ("mute", "/garbled", "relay.example, which gave no usable answer"),
    ];
    let mut codes = Vec::new();
    for (name, to, _) in cases {
        codes.push(hidden(&app, name, to).await);
        report(&app, codes.last().unwrap()).await;
    }
    let _jobs = app.jobs(&[]).await;
    for (code, (_, _, why)) in codes.iter().zip(cases) {
        let finding = checked(&app, code).await;
        assert!(finding.starts_with(&format!("was cut off at {why}")), "{finding}");
        assert_eq!(app.held_by(code).await, []);
    }
}

async fn a_chain_through_a_disabled_links_destination_is_not_blocked(db: TestDatabase) {
    let app = App::new(&db).await;
    app.operator().disable(&app.code("http://end.example/").await).await.unwrap();
    let code = hidden(&app, "a", "http://end.example/").await;
    report(&app, &code).await;
    let _jobs = app.jobs(&[]).await;
    assert_eq!(checked(&app, &code).await, "ends on end.example, which is not listed");
}

async fn checks_go_on_while_visitors_fill_the_expander(db: TestDatabase) {
    let app = App::new(&db).await;
    let code = hidden(&app, "a", "http://phish.example/").await;
    let crowd: Vec<_> = (0..128).map(|_| visitor()).collect();
    let expand = |caller| Box::pin(unconstrained(app.expand(caller, "http://tarpit.example.net/")));
    let mut stuck: Vec<_> = crowd.iter().map(expand).collect();
    assert!(stuck.iter_mut().all(|expansion| expansion.now_or_never().is_none()));
    assert_eq!(outcome(app.expand(&visitor(), "http://example.net/").await), "overloaded");

    report(&app, &code).await;
    let _jobs = app.jobs(&[&app.write_feed("phish.example")]).await;
    app.becomes_held_by(&code, &[Report]).await;
}

/// There are more of them than slots and than the queue holds, and none ever ends.
async fn endless_chains_delay_no_other_check(db: TestDatabase) {
    let app = App::new(&db).await;
    let owner = app.customer("trickster").await;
    let direct = app.link_for(&owner, NewLink::to("http://phish.example/")).await.code;
    let relayed = hidden(&app, "a", "http://phish.example/").await;
    for n in 0..530 {
        report(&app, &app.code(&format!("http://tarpit.example.net/{n}")).await).await;
    }
    // Edited, so that it is the check and no sweep that disables it.
    report(&app, &direct).await;
    let mut change = LinkChange::default();
    change.url = Some("http://harmless.example/".into());
    app.edit_link(&owner, &direct, &change).await.unwrap();

    let _jobs = app.jobs(&[&app.write_feed("phish.example")]).await;
    app.becomes_held_by(&direct, &[Report]).await;
    report(&app, &relayed).await;
    app.becomes_held_by(&relayed, &[Report]).await;
}

async fn a_slow_chain_is_followed_to_its_end(db: TestDatabase) {
    let app = App::new(&db).await;
    app.operator().add_rule(Block, "spam.example").await.unwrap();
    app.web.redirect("http://slow.example.net/", "http://spam.example/");
    let (slow, endless) =
        (app.code("http://slow.example.net/").await, app.code("http://tarpit.example.net/").await);
    report(&app, &endless).await;
    report(&app, &slow).await;
    let _jobs = app.jobs(&[]).await;
    assert_eq!(checked(&app, &slow).await, "leads to spam.example, which is listed");
    assert_eq!(finding(&app, &endless).await, None);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_check_on_postgres_reads_only_the_rules_on_its_chain() {
    let db = TestDatabase::postgres();
    let app = App::new(&db).await;
    app.operator().add_rule(Block, "spam.example").await.unwrap();
    let code = hidden(&app, "a", "http://spam.example/").await;
    report(&app, &code).await;
    db.sql("INSERT INTO rules VALUES ('other.example', 'unreadable', 'other.example', 0)");
    assert!(app.store().rules().await.is_err());
    let _jobs = app.jobs(&[]).await;
    app.becomes_held_by(&code, &[shorthop_domain::Cause::Block]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hop_that_postgres_is_too_slow_to_judge_is_not_called_unreachable() {
    let db = TestDatabase::postgres();
    let hasty = Web::default().expander().with_hop_timeout(Duration::from_millis(100));
    let app = App::built(&db, |builder| builder.expander(hasty)).await;
    let url = format!("{}/{}", app.short_base(), app.code("http://end.example/").await);
    let stall = "DO $$ BEGIN LOCK TABLE links; PERFORM pg_sleep(3); END $$";
    let is_stalled = "SELECT pid FROM pg_stat_activity \
        WHERE datname = current_database() AND wait_event = 'PgSleep'";
    let expansion = std::thread::scope(|scope| {
        scope.spawn(|| db.sql(stall));
        eventually("the lock", || !db.sql(is_stalled).is_empty());
        block_in_place(|| Handle::current().block_on(app.expand(&visitor(), &url)))
    });
    assert_eq!(outcome(expansion), "overloaded");
}
