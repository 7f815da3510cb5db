//! Which requests get a new link, which an old one, and which none.

use shorthop_service::{Caller, NewLink};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, DAY, fresh, new_urls, outcome, visitor};

on_each_database!(
    one_destination_in_any_spelling_is_one_link,
    an_alias_keeps_its_case_and_is_nobody_elses,
    our_own_links_are_already_short,
    an_owned_link_is_handed_to_nobody_else,
    a_link_expires_only_for_a_key,
    a_private_instance_wants_a_key_to_create_and_for_nothing_else,
);

async fn one_destination_in_any_spelling_is_one_link(db: TestDatabase) {
    let app = App::new(&db).await;
    let code = app.code("https://xn--mnchen-3ya.example/gr%C3%BCn").await;
    for spelling in ["München.example/grün", "\u{feff} HTTPS://münchen.example:443/a/../grün\n"]
    {
        assert_eq!(app.code(spelling).await, code, "{spelling}");
    }
    for other in ["http://münchen.example/grün", "münchen.example/grün#map", "münchen.example/Grün"]
    {
        assert_eq!(app.try_url(other).await, "new", "{other}");
    }
}

async fn an_alias_keeps_its_case_and_is_nobody_elses(db: TestDatabase) {
    let app = App::new(&db).await;
    let menu = |alias| NewLink::to("example.com/menu").alias(alias);
    let link = app.link_for(&visitor(), menu("Lunch-Menu")).await;
    assert_eq!(link.short_url, "https://go.example.org/Lunch-Menu");
    assert_eq!(app.lookup(&visitor(), "LUNCH-menu").await.unwrap().value, link);

    assert_eq!(app.attempt(&visitor(), menu("lunch-menu")).await, "existing");
    assert_eq!(app.attempt(&visitor(), fresh().alias("lunch-menu")).await, "alias_taken");
    assert_eq!(app.attempt(&visitor(), menu("")).await, "new");
    assert_eq!(app.attempt(&visitor(), menu("dinner")).await, "new");

    app.operator().disable_only("Lunch-Menu").await.unwrap();
    assert_eq!(app.attempt(&visitor(), menu("Lunch-Menu")).await, "alias_taken");
}

async fn our_own_links_are_already_short(db: TestDatabase) {
    let app = App::new(&db).await;
    for url in ["go.example.org/k7m2p", "http://GO.example.org/x+", "//go.example.org/k7m2p/qr"] {
        assert_eq!(app.try_url(url).await, "already_short", "{url}");
    }
    for url in ["go.example.org", "go.example.org/docs", "app.go.example.org/k7m2p"] {
        assert_eq!(app.try_url(url).await, "new", "{url}");
    }
}

async fn an_owned_link_is_handed_to_nobody_else(db: TestDatabase) {
    let app = App::new(&db).await;
    let callers = [app.customer("bakery").await, app.customer("florist").await, visitor()];
    let wanted = || NewLink::to("example.com/market");
    for expected in ["new", "existing"] {
        for caller in &callers {
            assert_eq!(app.attempt(caller, wanted()).await, expected, "{caller:?}");
        }
    }
    app.link_for(&callers[0], wanted().alias("market")).await;
    for (caller, expected) in callers.iter().zip(["existing", "alias_taken", "alias_taken"]) {
        assert_eq!(app.attempt(caller, wanted().alias("market")).await, expected, "{caller:?}");
    }
    app.link_for(&visitor(), wanted().alias("unowned")).await;
    assert_eq!(app.attempt(&callers[0], wanted().alias("unowned")).await, "existing");
}

async fn a_link_expires_only_for_a_key(db: TestDatabase) {
    let app = App::new(&db).await;
    let owner = app.customer("bakery").await;
    let offer = |time| NewLink::to("example.com/offer").expires_at(time);
    let owned = app.link_for(&owner, offer("2031-01-31T10:00:00+01:00")).await.code;
    let public = app.link_for(&visitor(), offer("2031-01-31T10:00:00+01:00")).await.code;
    assert_eq!(app.attempt(&owner, offer("")).await, "new");
    assert_eq!(app.attempt(&owner, offer("2031-01-30T09:00:00Z")).await, "invalid_parameter");

    app.clock.advance(DAY - 1);
    assert_eq!(outcome(app.lookup(&visitor(), &owned).await), "ok");
    app.clock.advance(1);
    assert_eq!(outcome(app.lookup(&visitor(), &owned).await), "not_found");
    assert_eq!(outcome(app.lookup(&visitor(), &public).await), "ok");
}

async fn a_private_instance_wants_a_key_to_create_and_for_nothing_else(db: TestDatabase) {
    let app = App::built(&db, |builder| builder.anonymous(false)).await;
    assert_eq!(app.attempt(&visitor(), fresh()).await, "invalid_key");
    assert_eq!(outcome(app.shorten_all(&visitor(), &new_urls(2)).await), "invalid_key");
    let tool_call = app.admit_tool_call(visitor()).await.unwrap();
    assert_eq!(app.attempt(&tool_call, fresh()).await, "invalid_key");

    assert_eq!(app.attempt(&Caller::operator(), fresh()).await, "new");
    let code = app.link_for(&app.customer("staff").await, fresh()).await.code;
    assert_eq!(outcome(app.lookup(&visitor(), &code).await), "ok");
    assert_eq!(outcome(app.report(&visitor(), &code, "").await), "ok");
}
