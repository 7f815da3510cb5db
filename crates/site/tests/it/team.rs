//! The pages of members and keys.

use shorthop_domain::Tier;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, Reply, SITE, Visitor};

on_each_database!(
    a_secret_is_shown_only_to_whoever_made_it,
    an_invitation_sent_twice_signs_in_both_times_and_never_echoes_the_password,
);

const PASSWORD: &str = "seven blue kettles";

async fn invite(owner: &Visitor, email: &str, role: &str) -> Reply {
    owner.submit("/account/members", &[("email", email), ("role", role)]).await
}

async fn open(app: &App, invited: &Reply) -> Reply {
    app.visitor().get(&invited.value("invitation").replace(SITE, "")).await
}

async fn member(app: &App, owner: &Visitor, email: &str, role: &str) -> Visitor {
    let form = open(app, &invite(owner, email, role).await).await.form("Set password and sign in");
    form.set("password", PASSWORD).send().await.visitor
}

async fn a_secret_is_shown_only_to_whoever_made_it(db: TestDatabase) {
    let app = App::on(db).await;
    let owner = app.signed_in("shop", Tier::Free).await;
    let colleague = member(&app, &owner, "name@example.org", "owner").await;
    let key = owner.submit("/account/keys", &[("name", "deploy"), ("scope", "read")]).await;
    let invited = invite(&owner, "new@example.org", "viewer").await;
    for (page, secret) in [(&key, "shk_"), (&invited, "sht_")] {
        page.reload().await.has(secret);
        colleague.get(&page.target).await.is(200).lacks(secret);
    }
    let key_page = key.values_after("/account/key?id=")[1];
    owner.get(&format!("/account/key?id={key_page}")).await.press("Delete key").await;
    key.reload().await.lacks("shk_");
}

async fn an_invitation_sent_twice_signs_in_both_times_and_never_echoes_the_password(
    db: TestDatabase,
) {
    let app = App::on(db).await;
    let owner = app.signed_in("shop", Tier::Free).await;
    let page = open(&app, &invite(&owner, "name@example.org", "editor").await).await;
    assert!(["same-origin", "no-referrer"].contains(&page.header("referrer-policy")));
    let form = page.reload().await.form("Set password and sign in");
    form.clone().set("password", "tiny secret").send().await.is(422).lacks("tiny secret");
    let form = form.set("password", PASSWORD);
    for _ in 0..2 {
        let joined = form.send().await;
        joined.is_at("/links").has("Sign out");
        joined.visitor.get(&page.target).await.has("already signed in to");
    }
    form.set("password", "a second choice").send().await.is(404).lacks("a second choice");
    page.reload().await.is(404).has("has been used").lacks("already signed in");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_viewer_is_offered_nothing_that_would_be_refused() {
    let app = App::new().await;
    let owner = app.signed_in("shop", Tier::Team).await;
    owner.submit("/", &[("url", "example.com"), ("alias", "sale"), ("tags", "print")]).await;
    let viewer = member(&app, &owner, "name@example.org", "viewer").await;
    for (path, control) in [
        ("/", "Long URL"),
        ("/links", "Add tag"),
        ("/links/sale", "Save changes"),
        ("/links/sale", "/delete"),
        ("/account/tags", "/account/tag?"),
        ("/account", "/account/members"),
    ] {
        owner.get(path).await.has(control);
        viewer.get(path).await.is(200).lacks(control);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn signing_out_ends_the_session_and_not_only_the_cookie() {
    let app = App::new().await;
    member(&app, &app.signed_in("shop", Tier::Free).await, "name@example.org", "editor").await;
    let fields = [("email", "name@example.org"), ("password", PASSWORD)];
    app.stranger()
        .with("origin", "https://elsewhere.example")
        .post("/login", &fields)
        .await
        .is(403);
    let cookie = app.visitor().post("/login", &fields).await.header("set-cookie").to_owned();
    assert!(
        ["HttpOnly", "Secure", "SameSite=Lax"].iter().all(|it| cookie.contains(it)),
        "{cookie}"
    );

    let browser = app.visitor().submit("/login?next=/account", &fields).await.visitor;
    browser.get("/account").await.has("name@example.org");
    browser.post("/logout", &[]).await.leads_to("/");
    browser.get("/links").await.leads_to("/login?next=/links&ended=session");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_plans_and_the_way_to_an_account_follow_the_settings() {
    let app = App::new().await;
    app.stranger().get("/pricing").await.has("Without an account").lacks("/signup");
    app.stranger().get("/signup").await.is(404);

    let app = App::at(SITE, TestDatabase::sqlite(), |builder| {
        let mut limits = shorthop_service::Limits::default();
        limits.free_links_per_day = 1234;
        builder.signup(true).limits(Some(limits))
    });
    let plans = app.await.stranger().get("/pricing").await;
    plans.has("1,234 new links a day").has("/signup");
}
