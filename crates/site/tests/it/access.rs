//! Keys, the cookie that holds one, and requests from other sites.

use shorthop_domain::Tier;
use shorthop_testkit::TestDatabase;

use crate::app::{App, SHORT, SITE};

const CONSOLE: [&str; 9] = [
    "/admin",
    "/admin/reports",
    "/admin/accounts",
    "/admin/account?name=a",
    "/admin/links/promo/erase",
    "/admin/links",
    "/admin/links/promo",
    "/admin/rules",
    "/admin/block?subject=a.example",
];

#[tokio::test(flavor = "multi_thread")]
async fn the_console_opens_only_to_an_admin_key_in_the_cookie() {
    let app = App::new().await;
    app.link("promo", "example.com/secret").await;
    let (team, admin) =
        (app.signed_in("t", Tier::Team).await, app.signed_in("a", Tier::Admin).await);
    for path in CONSOLE {
        let next = path.replace('?', "%3F").replace('=', "%3D");
        app.visitor().get(path).await.leads_to(&format!("/login?next={next}"));
        team.get(path).await.is(403).lacks("secret");
        admin.get(path).await.is(200);
    }
    app.visitor().act("disable", "promo").await.is(403).has("This needs a key.");
    team.act("disable", "promo").await.is(403);
    admin.get("/admin?action=disable&target=promo").await.is(200);
    assert!(app.is_active("promo").await);

    let key = app.key("b", Tier::Admin).await;
    app.visitor().get(&format!("/admin?key={key}")).await.is(303);
    app.visitor().post(&format!("/login?key={key}"), &[]).await.is(403).lacks(&key);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_cookie_is_hidden_from_scripts_and_other_sites() {
    for (site, name, secure) in
        [(SITE, "__Host-shorthop_key", "; Secure"), ("http://localhost:8080", "shorthop_key", "")]
    {
        let app = App::at(site, TestDatabase::sqlite(), |it| it).await;
        let key = app.key("owner", Tier::Free).await;
        let reply = app.visitor().post("/login", &[("key", &format!(" {key}\n"))]).await;
        let attributes = format!("Path=/; HttpOnly; SameSite=Lax{secure}");
        assert_eq!(
            reply.leads_to("/links").header("set-cookie"),
            format!("{name}={key}; {attributes}")
        );

        let owner = app.visitor().with("cookie", &format!("other=é; {name}={key}; last=1"));
        owner.get("/links").await.is(200).has("owner").lacks(&key);
        let cleared = owner.post("/logout", &[]).await;
        assert_eq!(cleared.header("set-cookie"), format!("{name}=; Max-Age=0; {attributes}"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn signing_in_leads_nowhere_but_to_our_pages() {
    let app = App::new().await;
    let key = app.key("operator", Tier::Admin).await;
    for (next, location) in [
        ("/bulk", "/bulk"),
        ("/links%3Fq%3Dx%23row-9", "/links?q=x#row-9"),
        ("//evil.example", "/admin"),
        ("/%5Cevil.example", "/admin"),
        ("/links%3F%0ASet-Cookie:a", "/admin"),
        ("/logout", "/admin"),
        ("", "/admin"),
    ] {
        app.visitor()
            .post(&format!("/login?next={next}"), &[("key", &key)])
            .await
            .leads_to(location);
    }
    let wrong = format!("shk_{}", "0".repeat(48));
    let refused = app.visitor().post("/login", &[("key", &wrong)]).await;
    assert_eq!(refused.is(403).has("unknown").lacks(&wrong).header("set-cookie"), "");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_revoked_key_stops_at_once_and_is_never_taken_for_no_key() {
    let app = App::new().await;
    let owner = app.signed_in("owner", Tier::Free).await;
    app.operator().revoke_key("owner").await.unwrap();
    owner.get("/links").await.leads_to("/login?next=/links&ended=1");
    owner.post("/", &[("url", "example.com"), ("alias", "promo")]).await.is(403).has("revoked");
    assert!(!app.is_active("promo").await);
    assert!(owner.get("/").await.is(200).has("Sign in").header("set-cookie").contains("Max-Age=0"));
}

#[tokio::test(flavor = "multi_thread")]
async fn no_other_site_can_act_with_the_cookie() {
    let app = App::new().await;
    let cookie = app.cookie("operator", Tier::Admin).await;
    let holder = app.stranger().with("cookie", &cookie);
    let own = holder.clone().with("origin", SITE);
    own.submit("/", &[("url", "example.com"), ("alias", "promo")]).await.is(200);
    let fields = [("action", "disable"), ("target", "promo"), ("expire", ""), ("url", "a.example")];
    let elsewhere = [
        holder.clone(),
        holder.clone().with("origin", SHORT),
        holder.clone().with("origin", "null"),
        holder.clone().with("origin", "http://example.org"),
        holder.clone().with("origin", "https://example.org.evil.example"),
        holder.clone().with("origin", "https://evil.example").with("host", "evil.example"),
        own.clone().with("sec-fetch-site", "same-site"),
        own.clone().with("sec-fetch-site", "cross-site"),
    ];
    let paths = ["/", "/bulk", "/login", "/logout", "/links/promo", "/links/promo/delete"];
    for visitor in elsewhere {
        for path in paths.iter().chain(&CONSOLE[..4]) {
            visitor.post(path, &fields).await.is(403).has("nothing was changed");
        }
        visitor.submit("/report", &[("short_url", "promo")]).await.is(200);
    }
    assert!(app.is_active("promo").await);
}

#[tokio::test(flavor = "multi_thread")]
async fn loopback_is_one_site_in_every_spelling_but_not_on_another_port() {
    let app = App::at("http://localhost:8080", TestDatabase::sqlite(), |it| it).await;
    for (origin, status) in [
        ("http://127.0.0.1:8080", 303),
        ("http://[::1]:8080", 303),
        ("http://localhost:8081", 403),
        ("http://192.0.2.1:8080", 403),
    ] {
        app.stranger().with("origin", origin).post("/logout", &[]).await.is(status);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_private_instance_asks_for_a_key_first() {
    let app = App::at(SITE, TestDatabase::sqlite(), |it| it.anonymous(false)).await;
    let owner = app.signed_in("owner", Tier::Free).await;
    for (path, field) in [("/", "url"), ("/bulk", "urls")] {
        app.visitor().get(path).await.is(200).has("Sign in to shorten").lacks("<form");
        app.visitor().post(path, &[(field, "example.com")]).await.is(403).has("Sign in and send");
        owner.submit(path, &[(field, "example.com")]).await.is(200).has("data-copy");
    }
}
