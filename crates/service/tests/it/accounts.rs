//! Keys, and what an owner can do to a link.

use shorthop_domain::{Action, Cause, RuleKind, Tier};
use shorthop_service::{LinkChange, LinkSearch, NewLink, Shortener};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, fresh, new_address, outcome, visitor};

on_each_database!(
    a_leaked_key_is_replaced_on_every_node_and_the_links_stay,
    only_an_admin_key_operates,
    an_edit_passes_every_check_and_is_recorded,
    an_edit_revives_an_expired_link_but_not_a_disabled_one,
    a_deleted_link_keeps_its_code_and_frees_its_destination,
    a_request_with_an_expiry_is_safe_to_retry,
    a_link_can_be_edited_after_another_to_its_page_was_disabled,
    a_key_is_never_taken_for_no_key,
    a_search_finds_a_destination_as_it_was_typed,
);

fn change(url: Option<&str>, expires_at: Option<&str>) -> LinkChange {
    let mut change = LinkChange::default();
    (change.url, change.expires_at) = (url.map(Into::into), expires_at.map(Into::into));
    change
}

async fn a_leaked_key_is_replaced_on_every_node_and_the_links_stay(db: TestDatabase) {
    let app = App::new(&db).await;
    let (other, leaked) = (app.another_node().await, app.new_key("shop", Tier::Free).await);
    let code = other.link_for(&other.holder_of(&leaked).await, fresh()).await.code;

    app.operator().revoke_key("shop").await.unwrap();
    assert_eq!(outcome(other.authenticate(new_address(), Some(&leaked)).await), "invalid_key");
    assert_eq!(outcome(other.lookup(&visitor(), &code).await), "ok");

    let key = app.operator().rotate_key("shop").await.unwrap();
    assert_eq!(outcome(other.own_link(&other.holder_of(key.reveal()).await, &code).await), "ok");
    assert_eq!(outcome(other.authenticate(new_address(), Some(&leaked)).await), "invalid_key");
}

async fn only_an_admin_key_operates(db: TestDatabase) {
    let app = App::new(&db).await;
    let admin = app.holder_of(&app.new_key("root", Tier::Admin).await).await;
    let team = app.holder_of(&app.new_key("agency", Tier::Team).await).await;
    for (caller, expected) in [(admin, "ok"), (team, "invalid_key"), (visitor(), "invalid_key")] {
        assert_eq!(outcome(Shortener::operator(&app, &caller)), expected);
    }
}

async fn an_edit_passes_every_check_and_is_recorded(db: TestDatabase) {
    let app = App::new(&db).await;
    let (owner, _jobs) =
        (app.customer("shop").await, app.jobs(&[&app.write_feed("phish.example")]).await);
    let code = app.link_for(&owner, NewLink::to("example.com/old")).await.code;
    let edit = async |url| outcome(app.edit_link(&owner, &code, &change(Some(url), None)).await);
    app.operator().add_rule(RuleKind::Block, "spam.example").await.unwrap();
    let refused = [
        ("printer.lan", "invalid_url"),
        ("go.example.org/abc", "already_short"),
        ("www.phish.example", "unsafe_destination"),
        ("spam.example/x", "unsafe_destination"),
    ];
    for (url, expected) in refused {
        assert_eq!(edit(url).await, expected, "{url}");
    }

    assert_eq!(edit("moved.example/new").await, "ok");
    let history = app.operator().link(&code).await.unwrap().history;
    assert_eq!(Vec::from_iter(history.iter().map(|it| it.action)), [Action::Edited]);
    assert_eq!(history[0].detail, "https://example.com/old to https://moved.example/new");
    assert_eq!(app.attempt(&owner, NewLink::to("example.com/old")).await, "new");

    // Blocks find it where it leads now.
    app.operator().add_rule(RuleKind::Block, "moved.example").await.unwrap();
    assert_eq!(app.held_by(&code).await, [Cause::Block]);
}

async fn an_edit_revives_an_expired_link_but_not_a_disabled_one(db: TestDatabase) {
    let app = App::new(&db).await;
    let owner = app.customer("shop").await;
    let code = app.link_for(&owner, fresh()).await.code;
    for (expiry, expected) in [("2020-01-01", "not_found"), ("", "ok")] {
        app.edit_link(&owner, &code, &change(None, Some(expiry))).await.unwrap();
        assert_eq!(outcome(app.lookup(&visitor(), &code).await), expected);
    }
    app.operator().disable(&code).await.unwrap();
    let escape = change(Some("example.org/clean"), None);
    assert_eq!(outcome(app.edit_link(&owner, &code, &escape).await), "not_found");
}

async fn a_deleted_link_keeps_its_code_and_frees_its_destination(db: TestDatabase) {
    let app = App::new(&db).await;
    let (owner, wanted) = (app.customer("shop").await, fresh());
    let code = app.link_for(&owner, wanted.clone()).await.code;
    app.delete_link(&owner, &code).await.unwrap();

    assert_eq!(outcome(app.lookup(&owner, &code).await), "not_found");
    assert_eq!(app.attempt(&owner, wanted.clone().alias(&code)).await, "alias_taken");
    assert_eq!(app.attempt(&owner, wanted).await, "new");

    assert_eq!(app.operator().enable(&code).await.unwrap().held_by, [Cause::Owner]);
    assert_eq!(app.operator().undelete(&code).await.unwrap().held_by, []);
}

async fn a_request_with_an_expiry_is_safe_to_retry(db: TestDatabase) {
    let app = App::new(&db).await;
    let (owner, other) = (app.customer("shop").await, app.customer("rival").await);
    let until = |time| NewLink::to("example.com/sale").expires_at(time);
    let steps = [
        (&owner, until("2040-01-01T00:00:00.0005Z"), "new"),
        (&owner, until("2040-01-01T00:00:00.0005Z"), "existing"),
        (&other, until("2040-01-01"), "new"),
        (&owner, until("2041-01-01"), "new"),
        (&owner, until(""), "new"),
        (&owner, until("2040-01-01").alias("sale"), "new"),
        (&owner, until("").alias("sale"), "existing"),
        (&owner, until("2041-01-01").alias("sale"), "alias_taken"),
    ];
    for (step, (caller, wanted, expected)) in steps.into_iter().enumerate() {
        assert_eq!(app.attempt(caller, wanted).await, expected, "step {step}");
    }
}

async fn a_link_can_be_edited_after_another_to_its_page_was_disabled(db: TestDatabase) {
    let app = App::new(&db).await;
    let (owner, page) = (app.customer("shop").await, "example.com/page");
    let own = app.link_for(&owner, NewLink::to(page)).await.code;
    app.operator().disable(&app.link_for(&visitor(), NewLink::to(page)).await.code).await.unwrap();
    let expire = change(Some(page), Some("2040-01-01"));
    assert_eq!(outcome(app.edit_link(&owner, &own, &expire).await), "ok");
}

async fn a_key_is_never_taken_for_no_key(db: TestDatabase) {
    let app = App::new(&db).await;
    let key = app.new_key("shop", Tier::Free).await;
    for (scheme, account) in [("", Some("shop")), ("bearer: ", Some("shop")), ("Basic ", None)] {
        let header = format!("{scheme}{key}");
        let caller = app.authenticate_bearer(new_address(), Some(header.as_bytes())).await;
        assert_eq!(caller.unwrap().account_name(), account, "{scheme}");
    }
}

async fn a_search_finds_a_destination_as_it_was_typed(db: TestDatabase) {
    let app = App::new(&db).await;
    let (owner, url) = (app.customer("shop").await, "https://bücher.example/{é}?by=O'Neil");
    app.link_for(&owner, NewLink::to(url).alias("books")).await;
    app.link_for(&owner, fresh()).await;
    for text in [url, "bücher.example", "O'Neil", "é", "/books"] {
        let mut search = LinkSearch::default();
        search.text = text.to_owned();
        let found = app.own_links(&owner, &search).await.unwrap().value.links;
        assert_eq!(Vec::from_iter(found.iter().map(|it| &it.code)), ["books"], "{text}");
    }
}
