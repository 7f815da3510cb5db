//! Keys, and what an owner can do to a link.

use shorthop_domain::{Action, Cause, RuleKind, Tier};
use shorthop_service::{LinkChange, NewLink, Shortener};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, fresh, new_address, outcome, visitor};

on_each_database!(
    a_leaked_key_is_replaced_on_every_node_and_the_links_stay,
    only_an_admin_key_operates,
    an_edit_passes_every_check_and_is_recorded,
    an_edit_revives_an_expired_link_but_not_a_disabled_one,
    a_deleted_link_keeps_its_code_and_frees_its_destination,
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
