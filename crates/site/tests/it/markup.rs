//! What strangers write stays text.

use shorthop_domain::Tier;

use crate::app::App;

const MARKUP: &str = "\"'></textarea><u>x";
const ESCAPED: &str = "&#34;&#39;&#62;&#60;/textarea&#62;&#60;u&#62;x";

#[tokio::test(flavor = "multi_thread")]
async fn markup_is_escaped_wherever_it_comes_back() {
    let app = App::new().await;
    let admin = app.signed_in(MARKUP, Tier::Admin).await;
    admin.submit("/", &[("url", "example.com"), ("alias", "promo")]).await.is(200);
    admin.submit("/report", &[("short_url", "promo"), ("reason", MARKUP)]).await.is(200);
    let sent: String = form_urlencoded::byte_serialize(MARKUP.as_bytes()).collect();
    let replies = [
        admin.post("/", &[("url", MARKUP), ("alias", MARKUP), ("expires_at", MARKUP)]).await,
        admin.submit("/bulk", &[("urls", MARKUP)]).await,
        admin.post("/report", &[("short_url", MARKUP), ("reason", MARKUP)]).await,
        admin.post("/links/promo", &[("url", MARKUP), ("expires_at", MARKUP)]).await,
        admin.post("/admin/rules", &[("action", "allow"), ("target", MARKUP)]).await,
        admin.get(&format!("/expand?url={sent}")).await,
        admin.get(&format!("/links?q={sent}")).await,
        admin.get(&format!("/admin/block?subject={sent}")).await,
        admin.get("/admin/links/promo").await,
        admin.get(&format!("/admin/accounts?q={sent}")).await,
        admin.get(&format!("/admin/account?name={sent}")).await,
        admin.get("/admin/reports").await,
        admin.get(&format!("/?url={sent}")).await,
        admin.post("/", &[("url", MARKUP), ("account", MARKUP), (MARKUP, "")]).await,
    ];
    for reply in replies {
        // The first is the account's name in the header.
        assert!(reply.lacks("<u>").html().matches(ESCAPED).count() > 1, "{}", reply.html());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_console_never_links_to_a_destination_even_through_its_short_link() {
    let app = App::new().await;
    app.link("bait", "https://phish.example/login").await;
    app.stranger().submit("/report", &[("short_url", "bait")]).await.is(200);
    let admin = app.signed_in("operator", Tier::Admin).await;
    for path in ["/admin/reports", "/admin/links/bait/erase", "/admin/links", "/admin/links/bait"] {
        let page = admin.get(path).await;
        for href in page.has("https://phish.example/login").values_after("href=\"") {
            assert!(href.starts_with(['/', '#']) && !href.starts_with("/bait"), "{href}");
        }
    }
}
