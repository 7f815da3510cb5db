//! Titles and tags on the pages.

use shorthop_domain::Tier;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, SITE, Visitor};

on_each_database!(an_owner_labels_links_and_changes_a_tag);

async fn owner_of_flyer(app: &App) -> Visitor {
    let owner = app.signed_in("shop", Tier::Free).await;
    let fields =
        [("url", "example.com"), ("alias", "flyer"), ("title", "Spring"), ("tags", "print, R&D")];
    owner.submit("/", &fields).await.is(200).lacks("It keeps the title");
    owner.submit("/", &fields).await.has("made earlier").has("It keeps the title");
    owner
}

async fn an_owner_labels_links_and_changes_a_tag(db: TestDatabase) {
    let app = App::at(SITE, db, |it| it).await;
    let owner = owner_of_flyer(&app).await;
    owner.submit("/", &[("url", "example.org"), ("alias", "other")]).await.is(200);
    owner.get("/links?sort=clicks").await.has("Spring").has("/links?sort=clicks&#38;tag=R%26D");
    owner.get("/links?tag=r%26d").await.has("/links/flyer").lacks("/links/other");
    owner.get("/links?tag=none").await.has("Nothing matches");

    let change = "/account/tag?tag=R%26D";
    owner.get("/account/tags").await.has("1 link").has(change);
    owner.post(change, &[("name", &"x".repeat(51))]).await.is(422).has(&"x".repeat(51));
    owner.submit(change, &[("name", "Lab")]).await.is_at("/account/tags").has("was renamed");
    owner.submit(change, &[("name", "Lab")]).await.has("has already been renamed");
    owner.submit("/account/tag?tag=print", &[("remove", "")]).await.has("was removed");
    owner.get("/links/flyer").await.has("value=\"Lab\"").has("value=\"Spring\"");

    let admin = app.signed_in("night", Tier::Admin).await;
    admin.get("/admin/links?tag=lab").await.has("Spring").has("of <bdi>shop").lacks("/other");
    admin.get("/account/tags").await.has("No tags here");
}
