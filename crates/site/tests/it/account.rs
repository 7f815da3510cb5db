//! My links.

use shorthop_domain::{RuleKind, Tier};
use shorthop_service::views::Link;
use shorthop_service::{Caller, JobOptions};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, SITE, Visitor};

on_each_database!(an_owner_edits_expires_and_deletes_a_link);

async fn an_owner_edits_expires_and_deletes_a_link(db: TestDatabase) {
    let app = App::at(SITE, db, |it| it).await;
    let owner = owner_of_promo(&app).await;
    owner.get("/links").await.has("999 of 1,000 new links left today").has("/links/promo");
    owner.get("/links/PROMO").await.is(200).has("value=\"2099-01-31T18:00\"").has("No clicks");

    let refused = owner.post("/links/promo", &[("url", "http://localhost/")]).await;
    refused.is(422).has("Nothing was saved").has("value=\"http://localhost/\"");
    let edit = [("url", "example.com/new"), ("expires_at", "2099-01-31T18:00")];
    owner.submit("/links/promo", &edit).await.is_at("/links/promo").has("Your changes were saved.");
    let link = promo(&app).await;
    assert_eq!(link.url, "https://example.com/new");
    let expiry = link.standing.unwrap().expires_at.unwrap();
    assert_eq!(expiry.to_string(), "2099-01-31T18:00:45Z", "an untouched expiry keeps its seconds");

    owner.post("/links/promo", &[("expire", "now")]).await.is(303);
    assert!(!app.is_active("promo").await);
    owner.post("/links/promo", &[("expires_at", "")]).await.is(303);
    owner.get("/links/promo/delete").await.is(200);
    assert!(app.is_active("promo").await);
    owner.submit("/links/promo/delete", &[]).await.is_at("/links").has("Deleted /promo.");
    assert!(!app.is_active("promo").await);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_expiry_is_shown_wherever_its_link_is() {
    let app = App::new().await;
    let owner = owner_of_promo(&app).await;
    let admin = app.signed_in("operator", Tier::Admin).await;
    let made = owner.submit("/", &[("url", "example.org"), ("expires_at", "2099-01-31T18:00")]);
    for page in [made.await, owner.get("/links").await, owner.get("/links/promo").await] {
        page.has("31 Jan 2099, 18:00 UTC");
    }
    admin.get("/admin/links/promo").await.has("31 Jan 2099, 18:00 UTC");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_disabled_link_says_why_and_can_be_deleted() {
    let app = App::new().await;
    let owner = owner_of_promo(&app).await;
    app.signed_in("operator", Tier::Admin).await.act("disable", "promo").await;
    app.operator().add_rule(RuleKind::Block, "example.com").await.unwrap();
    let page = owner.get("/links/promo").await;
    page.has("The operator of this site disabled it.").has("has blocked its destination");
    let deleted = page.lacks("Save changes").click("Delete…").await.press("Delete link").await;
    deleted.has("Deleted /promo.").has("No links yet");
}

#[tokio::test(flavor = "multi_thread")]
async fn charts_reach_no_further_back_than_detail_is_kept() {
    let app = App::new().await;
    let owner = owner_of_promo(&app).await;
    let mut options = JobOptions::default();
    options.stats_days = 30;
    let _jobs = app.shortener.start_jobs(options).await.unwrap();
    owner.get("/links/promo?days=365").await.has("0 clicks in 30 days").lacks("90 days");
}

#[tokio::test(flavor = "multi_thread")]
async fn someone_else_s_link_does_not_exist() {
    let app = App::new().await;
    owner_of_promo(&app).await;
    let other = app.signed_in("other", Tier::Team).await;
    other.get("/links").await.has("No links yet");
    for path in ["/links/promo", "/links/promo/delete"] {
        other.get(path).await.is(404).lacks("example.com");
        other.post(path, &[("url", "evil.example")]).await.is(404);
    }
    assert_eq!(promo(&app).await.url, "https://example.com/old");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_search_and_a_place_are_kept_from_page_to_page() {
    let app = App::new().await;
    let owner = owner_of_promo(&app).await;
    let urls: String = (0..51).map(|number| format!("example.com/?a&b={number}\n")).collect();
    owner.submit("/bulk", &[("urls", &urls)]).await.is(200);
    let first = owner.get("/links?q=a%26b").await;
    assert_eq!(first.values_after("href=\"/links/").len(), 50);
    let next = first.values_after("rel=\"next\" href=\"")[0].replace("&#38;", "&");
    assert_eq!(owner.get(&next).await.lacks("Older links").values_after("href=\"/links/").len(), 1);

    let second = first.click("Older links").await;
    let link = second.click("/").await;
    assert_eq!(link.click("← My links").await.target, second.target);
    let deleted = link.click("Delete…").await.press("Delete link").await;
    deleted.is_at(&second.target).has("Deleted /").has("The list has no more links.");
    let tenth = first.values_after("href=\"/links/")[9].replace("&#38;", "&");
    let deleting = owner.get(&format!("/links/{tenth}")).await.click("Delete…").await;
    deleting.press("Delete link").await.is_at("/links?q=a%26b#row-9");
    owner
        .get("/links?cursor=x")
        .await
        .is(422)
        .has("The list has no such page.")
        .lacks("next_cursor");
}

pub(crate) async fn owner_of_promo(app: &App) -> Visitor {
    let owner = app.signed_in("owner", Tier::Free).await;
    let fields =
        [("url", "example.com/old"), ("alias", "promo"), ("expires_at", "2099-01-31T18:00:45")];
    owner.submit("/", &fields).await.is(200);
    owner
}

pub(crate) async fn promo(app: &App) -> Link {
    app.shortener.lookup(&Caller::operator(), "promo").await.unwrap().value
}
