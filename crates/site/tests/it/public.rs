//! The pages that need no key.

use shorthop_service::{Caller, NewLink};
use shorthop_status::{Finding, Probe};

use crate::app::{ADDRESS, App, SHORT};

#[tokio::test(flavor = "multi_thread")]
async fn a_new_link_comes_with_its_qr_pictures() {
    let app = App::new().await;
    let visitor = app.stranger().with("host", "evil.example");
    let fields = [("url", " example.com/käse "), ("alias", "Promo")];
    let made = visitor.submit("/", &fields).await;
    made.is(200).has(&format!("href=\"{SHORT}/Promo\"")).has("k%C3%A4se").lacks("evil.example");
    visitor.submit("/", &fields).await.is(200).has("made earlier");
    for (extension, kind) in [("svg", "image/svg+xml"), ("png", "image/png")] {
        let path = format!("/-/qr/Promo.{extension}");
        made.has(&path);
        assert_eq!(visitor.get(&path).await.is(200).header("content-type"), kind);
        visitor.get(&format!("/-/qr/absent.{extension}")).await.is(404);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_error_stands_beside_its_field_and_keeps_what_was_typed() {
    let app = App::new().await;
    for (url, alias, status, field) in [
        ("", "kept", 400, "url"),
        ("http://10.0.0.1/", "kept", 422, "url"),
        ("example.com", "no!", 422, "alias"),
        ("example.com", "docs", 409, "alias"),
    ] {
        let reply = app.stranger().post("/", &[("url", url), ("alias", alias)]).await;
        assert_eq!([reply.is(status).value("url"), reply.value("alias")], [url, alias]);
        reply
            .has(&format!("{field}-error\" aria-invalid"))
            .lacks(&format!("{field}-error\" role=\"alert\"><"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_site_shares_the_address_s_allowance_and_says_when_to_retry() {
    let app = App::new().await;
    for number in 1..20 {
        let wanted = NewLink::to(format!("example.com/{number}"));
        app.shortener.shorten(&Caller::anonymous(ADDRESS.into()), wanted).await.unwrap();
    }
    app.stranger().submit("/", &[("url", "example.com/20")]).await.is(200);
    let refused = app.stranger().post("/", &[("url", "example.com/21")]).await;
    let wait = refused.is(429).has("value=\"example.com/21\"").header("retry-after");
    refused.has(&format!("Try again in {wait} second"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bookmarklet_fills_the_form_and_makes_no_link() {
    let app = App::new().await;
    let page = app.stranger().get("/?url=https%3A%2F%2Fexample.com%2F%3Fa%3D1%26b").await;
    assert_eq!(page.lacks("Your short link").value("url"), "https://example.com/?a=1&b");
    page.press("Shorten").await.is_at("/").has("Your short link").lacks("made earlier");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unknown_link_is_blamed_on_the_link_s_field_of_a_report() {
    let app = App::new().await;
    let form = app.stranger().get("/report?short_url=absent").await.form("Send report");
    let refused = form.set("reason", "A fake bank").send().await;
    refused.is(404).has("short_url-error\" role=\"alert\">There is no such link");
    assert_eq!(refused.has("reason-error\" role=\"alert\"><").value("reason"), "A fake bank");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_privacy_page_says_what_is_kept_for_good() {
    let page = App::new().await.stranger().get("/privacy").await;
    page.has("A link is kept for good").has("kept for good, also after it is dismissed");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_line_break_is_one_character_of_a_reason() {
    let app = App::new().await;
    app.link("promo", "example.com").await;
    let (link, reason) = (format!("{SHORT}/promo"), "é\r\n".repeat(500));
    let preview = app.stranger().with("origin", SHORT).with("sec-fetch-site", "same-site");
    let refused =
        preview.post("/report", &[("short_url", &link), ("reason", &format!("{reason}!"))]).await;
    refused.is(422).has("longer than 1000").has("é\n!</textarea>");
    preview
        .submit("/report", &[("short_url", &link), ("reason", &reason)])
        .await
        .is(200)
        .has("Thank you");

    let queue = app.operator().reports(9).await.unwrap();
    assert_eq!((queue[0].count, &queue[0].reports[0].reason), (1, &"é\n".repeat(500)));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_status_page_shows_each_component_and_ninety_days() {
    let app = App::new().await;
    let probes = [
        Probe::new("api", "REST API", || async { Finding::up().listing(12_345, None) }),
        Probe::new("mcp", "MCP server", || async { Finding::down("it is away") }),
    ];
    app.monitor.check(&probes).await;
    let page = app.stranger().get("/status").await;
    page.is(200).has("The service is degraded").has(">Operational<").has("12,345 domains");
    page.has("Uptime since ").lacks("over 90 days");
    let bars = page.values_after("<rect class=\"");
    assert_eq!((bars.len(), bars[0]), (90, "none"));
    assert!(bars.contains(&"bad"));
}
