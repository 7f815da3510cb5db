//! The short-link host's pages.

use jiff::Timestamp;
use shorthop_pages::Branding;

use crate::{pages, pages_at, text};

#[test]
fn a_preview_shows_the_host_in_punycode_and_the_destination_as_text() {
    let created_at = "2027-01-31T23:59:59Z".parse().unwrap();
    let page =
        pages().preview("Promo", "https://xn--pple-43d.example/\"><u>", created_at, 1_002_003);
    for wanted in [
        ">xn--pple-43d<wbr>.example</h1>",
        "may look like a name that you know",
        "/&#34;&#62;&#60;u&#62;",
        ">31 Jan 2027<",
        ">1,002,003<",
        "src=\"/Promo/qr\"",
        "action=\"https://example.org/report\"",
        "name=\"short_url\" value=\"https://go.example.org/Promo\"",
    ] {
        assert!(text(&page).contains(wanted), "{wanted}");
    }
    assert!(!text(&page).contains("<script"));
    assert_eq!(page.headers()["cache-control"], "no-store");
    assert_eq!(page.headers()["x-robots-tag"], "noindex");

    let plain = pages().preview("Promo", "https://example.com/xn--", created_at, 0);
    assert!(!text(&plain).contains("may look like"));
}

#[test]
fn the_policy_lets_the_report_form_reach_the_site() {
    for (site, allowed) in
        [("https://example.org:8443/s", "https://example.org:8443"), ("http://[::1]:8080", "http:")]
    {
        let pages = pages_at(Branding::default(), site);
        let page = pages.preview("a", "https://example.com/", Timestamp::UNIX_EPOCH, 0);
        let policy = page.headers()["content-security-policy"].to_str().unwrap();
        assert!(policy.contains(&format!("form-action 'self' {allowed};")), "{policy}");
    }
}

#[test]
fn each_error_page_says_which_it_is() {
    let pages = pages();
    let ends = [
        (pages.not_found(), 404, "not found"),
        (pages.disabled(), 410, "disabled"),
        (pages.expired(), 410, "expired"),
        (pages.unavailable(), 503, "in a moment"),
    ];
    for (page, status, own) in &ends {
        assert_eq!(page.status(), *status);
        assert_eq!(page.headers().contains_key("retry-after"), *status == 503);
        assert_eq!(page.headers()["cache-control"], "no-store");
        for (.., words) in &ends {
            assert_eq!(text(page).contains(words), words == own, "{words} on the {own} page");
        }
    }
}
