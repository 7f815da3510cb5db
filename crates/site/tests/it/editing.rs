//! Editing a link from a page that may no longer show how it is.

use shorthop_testkit::{TestDatabase, on_each_database};

use crate::account::{owner_of_promo, promo};
use crate::app::App;

on_each_database!(
    a_stale_tab_saves_only_what_was_changed_in_it,
    a_field_that_was_changed_in_two_tabs_is_refused_once,
    of_two_tabs_that_save_one_field_at_once_only_one_succeeds,
);

async fn a_stale_tab_saves_only_what_was_changed_in_it(db: TestDatabase) {
    let app = App::on(db).await;
    let tab = owner_of_promo(&app).await.get("/links/promo").await;
    let form = tab.form("Save changes");
    form.clone().set("url", "example.com/new").send().await.has("Your changes were saved.");
    let overtaken = form.clone().set("expires_at", "2098-01-01T00:00").send().await;
    overtaken.has("1 Jan 2098, 00:00 UTC").has("changed elsewhere, and keeps that value");
    assert_eq!(promo(&app).await.url, "https://example.com/new");

    tab.reload().await.press("Expire now").await.has("The link has expired.");
    let refused = form.set("title", "Spring").set("tags", &"x".repeat(51)).send().await;
    let saved = refused.is(422).form("Save changes").set("tags", "web").send().await;
    assert_eq!(saved.has("The link is still expired.").value("url"), "https://example.com/new");
    assert_eq!([saved.value("title"), saved.value("tags")], ["Spring", "web"]);
    assert!(!app.is_active("promo").await);
}

async fn a_field_that_was_changed_in_two_tabs_is_refused_once(db: TestDatabase) {
    let app = App::on(db).await;
    let tab = owner_of_promo(&app).await.get("/links/promo").await;
    let (form, deletion) =
        (tab.form("Save changes"), tab.click("Delete…").await.form("Delete link"));
    form.clone().set("url", "example.com/first").send().await.is(200);
    deletion.send().await.is(422).has("Nothing was deleted").has("example.com/first");

    let refused = form.set("url", "example.com/second").set("title", "Spring").send().await;
    refused.is(422).has("It is now <strong><bdi>https://example.com/first");
    assert_eq!([refused.value("url"), refused.value("title")], ["example.com/second", "Spring"]);
    assert_eq!(promo(&app).await.url, "https://example.com/first");
    assert_eq!(refused.press("Save changes").await.is(200).value("title"), "Spring");
    assert_eq!(promo(&app).await.url, "https://example.com/second");
}

async fn of_two_tabs_that_save_one_field_at_once_only_one_succeeds(db: TestDatabase) {
    let app = App::on(db).await;
    let tab = owner_of_promo(&app).await.get("/links/promo").await;
    let urls = ["https://example.com/a", "https://example.com/b"];
    let [a, b] = urls.map(|url| tab.form("Save changes").set("url", url));
    let (a, b) = tokio::join!(a.send(), b.send());
    let winner = urls[usize::from(b.response.status() == 200)];
    assert_ne!(a.response.status(), b.response.status());
    assert_eq!(promo(&app).await.url, winner);
}

#[tokio::test(flavor = "multi_thread")]
async fn saving_a_stale_tab_as_it_is_offers_to_bring_its_values_back() {
    let app = App::new().await;
    let tab = owner_of_promo(&app).await.get("/links/promo").await;
    tab.form("Save changes").set("url", "example.com/new").send().await.is(200);
    let refused = tab.press("Save changes").await;
    refused.is(422).has("It is now <strong><bdi>https://example.com/new");
    assert_eq!(promo(&app).await.url, "https://example.com/new");
    refused.press("Save changes").await.has("Your changes were saved.<");
    assert_eq!(promo(&app).await.url, "https://example.com/old");
}

#[tokio::test(flavor = "multi_thread")]
async fn expire_now_saves_what_was_typed_and_a_past_time_is_refused() {
    let app = App::new().await;
    let page = owner_of_promo(&app).await.get("/links/promo").await;
    page.press("Save changes").await.has("There was nothing to save");
    for (time, why) in
        [("2020-01-01T00:00", "That time has passed"), ("soon", "a date with a time")]
    {
        let refused = page.form("Save changes").set("expires_at", time).send().await;
        assert_eq!(refused.is(422).has(why).lacks("such as").value("expires_at"), time);
    }
    let expiring = page.form("Expire now");
    expiring.clone().set("url", "ftp://x").send().await.is(422).has("Nothing was saved");
    assert!(app.is_active("promo").await);

    let expired = expiring.clone().set("url", "example.com/new").send().await;
    expired.has("Your changes were saved, and the link has expired.");
    assert_eq!(expired.value("url"), "https://example.com/new");
    expiring.send().await.has("The link had already expired.");
}

#[tokio::test(flavor = "multi_thread")]
async fn what_was_typed_for_a_link_that_has_since_been_deleted_is_shown() {
    let app = App::new().await;
    let tab = owner_of_promo(&app).await.get("/links/promo").await;
    tab.click("Delete…").await.press("Delete link").await.has("Deleted /promo.");
    let refused = tab.form("Save changes").set("title", "A long title").send().await;
    refused.is(404).has("has been deleted or disabled").has("A long title</textarea>");
}
