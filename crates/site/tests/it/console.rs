//! The operator's actions on links and rules, and taking them back.

use shorthop_domain::RuleKind::{Allow, Block};
use shorthop_domain::Tier;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::account::owner_of_promo;
use crate::app::{App, Visitor};

on_each_database!(
    a_block_is_counted_made_and_undone,
    what_was_already_so_offers_no_undo,
    an_undo_leaves_what_others_have_decided_since,
    a_link_that_has_changed_since_it_was_shown_is_left_alone,
);

pub(crate) async fn with_bait(db: TestDatabase) -> (App, Visitor) {
    let app = App::on(db).await;
    app.link("bait", "phish.example/login").await;
    let admin = app.signed_in("night", Tier::Admin).await;
    (app, admin)
}

async fn a_block_is_counted_made_and_undone(db: TestDatabase) {
    let (app, admin) = with_bait(db).await;
    app.link("twin", "www.phish.example/").await;
    app.link("shop", "shop.example").await;
    let counted = admin.get("/admin/block?subject=SHOP.example").await;
    let edited = counted.has("<strong>1 link<").form("Block it").set("subject", "phish.example");
    let recounted = edited.send().await;
    recounted.is(422).has("you changed this after it was counted").has("<strong>2 links<");
    assert!(app.is_active("shop").await && app.is_active("twin").await);

    let block = recounted.form("Block it");
    let (blocked, again) = tokio::join!(block.send(), block.send());
    for page in [&blocked, &again] {
        page.is_at("/admin/rules").has("Blocked phish.example, which disabled 2 links.");
    }
    assert!(app.is_active("shop").await && !app.is_active("twin").await);
    admin.get("/admin/links/bait").await.lacks("Enable link").lacks("Lift hold");

    let removed = blocked.press("Remove").await;
    removed.has("restored 2 links").press("Undo").await.has("disabled 2 links");
    blocked.press("Undo").await.has("restored 2 links");
    assert!(app.is_active("twin").await);
    blocked.reload().await.has("Since undone: Blocked phish.example").lacks(">Undo<");
    let history = admin.get("/admin/links/bait").await;
    history.has("Released by the operator (night) from a hold by a block");
}

async fn what_was_already_so_offers_no_undo(db: TestDatabase) {
    let (app, admin) = with_bait(db).await;
    for (action, target) in
        [("block", "phish.example"), ("allow", "shop.example"), ("disable", "bait")]
    {
        admin.act(action, target).await.has(">Undo<");
        let again = admin.act(action, target).await;
        again.has("Nothing changed: that was already").lacks(">Undo<");
        admin.submit(&again.target, &[("action", "undo")]).await.has("can no longer be undone");
    }
    for kind in [Block, Allow] {
        assert_eq!(app.operator().rules(kind).await.unwrap().len(), 1);
    }
    let lifted = admin.get("/admin/links/bait").await.press("Lift hold; it stays disabled").await;
    lifted.has("another still disables /bait").has(">Undo<");
    admin.act("enable", "bait").await.has("Nothing changed").lacks(">Undo<");
    assert!(!app.is_active("bait").await);
}

async fn an_undo_leaves_what_others_have_decided_since(db: TestDatabase) {
    let (app, admin) = with_bait(db).await;
    let colleague = app.signed_in("day", Tier::Admin).await;
    for (action, inverse, target) in
        [("block", "unblock", "phish.example"), ("disable", "enable", "bait")]
    {
        let mine = admin.act(action, target).await;
        colleague.act(inverse, target).await.has(">Undo<");
        // A rule or a hold is known by the millisecond in which it was made.
        tokio::time::sleep(std::time::Duration::from_millis(2)).await;
        colleague.act(action, target).await;
        mine.press("Undo").await.has("Nothing changed");
        mine.reload().await.lacks("Since undone");
        assert!(!app.is_active("bait").await, "{action}");
        colleague.act(inverse, target).await;
    }
}

async fn a_link_that_has_changed_since_it_was_shown_is_left_alone(db: TestDatabase) {
    let (app, admin) = with_bait(db).await;
    let colleague = app.signed_in("day", Tier::Admin).await;
    let disabled = admin.get("/admin/links/bait").await.press("Disable link").await;
    let enable = disabled.is_at("/admin/links/bait").form("Enable link");
    enable.send().await.has("Enabled /bait.");
    colleague.act("disable", "bait").await;
    enable.send().await.reload().await.has("Enabled /bait.");
    let from_another_tab = enable.set("token", "another").send().await;
    from_another_tab.is(422).has("has changed since your page showed it");
    assert!(!app.is_active("bait").await);
    from_another_tab.has("Disabled by the operator (night)").has("Disabled by the operator (day)");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rule_that_was_added_again_since_it_was_shown_is_left_alone() {
    let (app, clock) = App::standing_still().await;
    let admin = app.signed_in("night", Tier::Admin).await;
    for (kind, adding, removing) in [(Block, "block", "unblock"), (Allow, "allow", "unallow")] {
        admin.act(adding, "phish.example").await;
        let tab = admin.get("/admin/rules").await;
        admin.act(removing, "phish.example").await;
        clock.advance(1);
        admin.act(adding, "phish.example").await;
        let refused = tab.press("Remove").await;
        assert_eq!(app.operator().rules(kind).await.unwrap().len(), 1);
        refused.is(422).has("removed and added again").press("Remove").await.is(200);
        assert_eq!(app.operator().rules(kind).await.unwrap().len(), 0);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn enabling_is_not_promised_for_a_link_that_has_expired() {
    let app = App::new().await;
    owner_of_promo(&app).await.get("/links/promo").await.press("Expire now").await;
    let admin = app.signed_in("night", Tier::Admin).await;
    let disabled = admin.get("/admin/links/promo").await.press("Disable link").await;
    let lifted = disabled.lacks("Enable link").press("Lift hold; it stays expired").await;
    lifted.has("an expiry still stops /promo");
}

#[tokio::test(flavor = "multi_thread")]
async fn rules_are_listed_and_a_bad_one_is_explained() {
    let (_app, admin) = with_bait(TestDatabase::sqlite()).await;
    let form = admin.get("/admin/rules").await.form("Allow");
    assert_eq!(form.clone().set("subject", "no dot").send().await.is(422).value("allow"), "no dot");
    let allowed = form.set("subject", "https://Shop.example/").send().await;
    allowed.has(">shop.example<").has("Nothing is blocked").has("No feed is set");
    allowed.press("Undo").await.is_at("/admin/rules").lacks(">shop.example<");

    admin.get("/admin/block?subject=nodot").await.is(422).has("Cannot block").lacks("Block it");
    admin.act("disable", "absent").await.is(404).has("There is no link");
    admin.act("dismiss", "x").await.is(422);
    admin.act("erase", "all").await.is(422);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_owner_s_deletion_can_be_taken_back_in_the_operator_s_name() {
    let (app, admin) = with_bait(TestDatabase::sqlite()).await;
    let owner = app.signed_in("newsletter", Tier::Free).await;
    owner.submit("/", &[("url", "example.com"), ("alias", "promo")]).await.is(200);
    owner.submit("/links/promo/delete", &[]).await.is(200);
    let page = admin.get("/admin/links/promo").await;
    let restored = page.lacks("Enable link").press("Undo the owner's deletion").await;
    restored.has("Released by the operator (night)").lacks("Released by its owner");
    assert!(app.is_active("promo").await);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_search_takes_a_long_url_or_an_owner_s_name() {
    let (app, admin) = with_bait(TestDatabase::sqlite()).await;
    let (owner, url) =
        (app.signed_in("Newsletter", Tier::Free).await, format!("example.com/{:x<2000}", ""));
    owner.submit("/", &[("url", &url), ("alias", "promo")]).await.is(200);
    for search in [&url, "newsletter"] {
        admin.get(&format!("/admin/links?q={search}")).await.has(">/promo<").lacks(">/bait<");
    }
    owner.get(&format!("/links?q={url}")).await.has(">/promo<");
    admin.get(&format!("/admin/links?q={:x<4096}", "")).await.is(200);
    admin.get(&format!("/admin/links?q={:x<4097}", "")).await.is(422).has("at most 4096");
}
