//! Titles and tags on the pages.

use shorthop_domain::Tier;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, SITE, Visitor};

on_each_database!(an_owner_labels_links_and_changes_a_tag);

async fn owner_of_flyer(app: &App) -> Visitor {
    let owner = app.signed_in("shop", Tier::Free).await;
    let fields =
        [("url", "example.com"), ("alias", "flyer"), ("title", "Spring"), ("tags", "print, R&D")];
    owner.post("/", &fields).await.is(200).lacks("It keeps the title");
    owner.post("/", &fields).await.has("made earlier").has("It keeps the title");
    owner
}

async fn an_owner_labels_links_and_changes_a_tag(db: TestDatabase) {
    let app = App::at(SITE, db, |it| it).await;
    let owner = owner_of_flyer(&app).await;
    owner.post("/", &[("url", "example.org"), ("alias", "other")]).await.is(200);
    owner.get("/links?sort=clicks").await.has("Spring").has("/links?sort=clicks&#38;tag=R%26D");
    owner.get("/links?tag=r%26d").await.has("/links/flyer").lacks("/links/other");
    owner.get("/links?tag=none").await.has("Nothing matches");

    let change = "/account/tag?tag=R%26D";
    owner.get("/account/tags").await.has("1 link").has(change);
    owner.post(change, &[("name", &"x".repeat(51))]).await.is(422).has(&"x".repeat(51));
    owner.post(change, &[("name", "Lab")]).await.leads_to("/account/tags?renamed");
    owner.post(change, &[("name", "Lab")]).await.leads_to("/account/tags?gone");
    owner.post("/account/tag?tag=print", &[("remove", "")]).await.leads_to("/account/tags?removed");
    owner.get("/links/flyer").await.has("value=\"Lab\"").has("value=\"Spring\"");

    let admin = app.signed_in("night", Tier::Admin).await;
    admin.get("/admin/links?tag=lab").await.has("Spring").has("of <bdi>shop").lacks("/other");
    admin.get("/account/tags").await.has("No tags here");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stale_tab_saves_only_what_was_changed_in_it() {
    let app = App::new().await;
    let owner = owner_of_flyer(&app).await;
    let page = owner.get("/links/flyer").await;
    let shown = page.values_after("name=\"shown\" value=\"")[0];
    let form =
        |url, title, tags| [("shown", shown), ("url", url), ("title", title), ("tags", tags)];
    let url = "https://example.com/";

    owner.post("/links/flyer", &form("example.com/new", "Summer", "print, R&D")).await.is(303);
    let long = "x".repeat(51);
    owner.post("/links/flyer", &form(url, "Spring", &long)).await.is(422).has(&long).has(shown);
    owner.post("/links/flyer", &form(url, "Spring", "web")).await.is(303);
    let page = owner.get("/links/flyer").await;
    page.has("value=\"https://example.com/new\"").has("value=\"Summer\"").has("value=\"web\"");
}
