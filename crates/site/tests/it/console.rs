//! The operator's console.

use shorthop_domain::Tier;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, Reply, SITE, Visitor};

on_each_database!(each_decision_on_a_report_can_be_undone);

async fn each_decision_on_a_report_can_be_undone(db: TestDatabase) {
    let app = App::at(SITE, db, |it| it).await;
    let admin = app.signed_in("operator", Tier::Admin).await;
    admin.get("/admin").await.has("No open reports");
    app.link("bait", "phish.example/login").await;
    app.link("twin", "www.phish.example/").await;
    app.stranger()
        .post("/report", &[("short_url", "bait"), ("reason", "A fake bank")])
        .await
        .is(200);

    let disabled = admin.act("disable", "bait").await;
    assert!(!app.is_active("bait").await);
    undo(&admin, disabled.has("Enable link")).await.has("Enabled /bait.");
    assert!(app.is_active("bait").await);

    admin.get("/admin/block?subject=PHISH.example").await.has("<strong>2 links</strong>");
    assert!(app.is_active("twin").await);
    let blocked = admin.act("block", "phish.example").await;
    assert!(!app.is_active("twin").await);
    admin.act("enable", "bait").await.has("Nothing changed: a block").lacks(">Undo<");
    admin.act("disable", "bait").await;
    admin.act("enable", "bait").await.has("another still disables /bait").has(">Undo<");
    let queue = undo(&admin, blocked.has("disabled 2 links")).await;
    assert!(app.is_active("twin").await);

    let id = *queue.has("restored 2 links").values_after("\"target\" value=\"").last().unwrap();
    let dismissed = admin.act("dismiss", id).await;
    undo(&admin, dismissed.lacks("A fake bank")).await.has("A fake bank");
    admin
        .get("/admin/links/bait")
        .await
        .has("Disabled by the operator")
        .has("Released by the operator (operator) from a hold by a block");
}

#[tokio::test(flavor = "multi_thread")]
async fn rules_are_listed_and_a_bad_one_is_explained() {
    let app = App::new().await;
    let admin = app.signed_in("operator", Tier::Admin).await;
    let allowed = admin.act("allow", "https://Shop.example/").await;
    admin
        .get("/admin/rules")
        .await
        .has(">shop.example<")
        .has("Nothing is blocked")
        .has("No feed is set");
    undo(&admin, &allowed).await;
    admin.get("/admin/rules").await.lacks("shop.example");

    admin.get("/admin/block?subject=nodot").await.is(422).has("Cannot block").lacks("Block it");
    admin.act("disable", "absent").await.is(404).has("There is no link");
    admin.act("dismiss", "x").await.is(422);
    admin.act("erase", "all").await.is(422);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_owner_s_deletion_can_be_taken_back() {
    let app = App::new().await;
    let owner = app.signed_in("newsletter", Tier::Free).await;
    owner.post("/", &[("url", "example.com"), ("alias", "promo")]).await.is(200);
    owner.post("/links/promo/delete", &[]).await.is(303);
    let admin = app.signed_in("operator", Tier::Admin).await;
    admin.get("/admin/links/promo").await.has("newsletter").has("value=\"undelete\"");
    admin.act("undelete", "promo").await.is(200);
    assert!(app.is_active("promo").await);
}

/// Presses the page's first button, which must be Undo.
async fn undo(admin: &Visitor, page: &Reply) -> Reply {
    let first = |name: &str| page.values_after(&format!("name=\"{name}\" value=\""))[0];
    page.has(&format!("value=\"{}\">Undo<", first("action")));
    admin.act(first("action"), first("target")).await
}
