//! Which redirects are followed, and where to.

use std::future::ready;

use shorthop_expander::Answer;
use url::Url;

use crate::website::{Website, redirect, starting_with, status, steps};

#[tokio::test]
async fn only_the_five_redirect_statuses_are_followed() {
    for code in [301, 302, 303, 307, 308] {
        let (_, chain) = starting_with(redirect(code, "/next")).await;
        assert_eq!(steps(&chain), [Ok(code), Ok(200)]);
        assert_eq!((chain.redirects(), chain.reached(), chain.truncated()), (1, true, false));
    }
    for code in [200, 201, 300, 304, 305, 399, 400, 503] {
        let (_, chain) = starting_with(redirect(code, "/next")).await;
        assert_eq!((steps(&chain), chain.reached()), (vec![Ok(code)], code < 400));
    }
}

#[tokio::test]
async fn a_location_is_read_as_a_browser_reads_it() {
    let cases: [(&[u8], &str); 8] = [
        (b"a/../b c?d=e f", "http://hop.example.net/b%20c?d=e%20f"),
        (b"?page=2", "http://hop.example.net/start?page=2"),
        (b"//Other.example.org//x", "http://other.example.org//x"),
        (b"  /pad\tded  ", "http://hop.example.net/padded"),
        (b"/{a}|[b]?{c}|`d`%", "http://hop.example.net/%7Ba%7D|[b]?{c}|`d`%"),
        ("/crème".as_bytes(), "http://hop.example.net/cr%C3%A8me"),
        (b"/cr\xe8me", "http://hop.example.net/cr%E8me"),
        ("http://münchen.example.org".as_bytes(), "http://xn--mnchen-3ya.example.org/"),
    ];
    for (location, expected) in cases {
        let (_, chain) = starting_with(redirect(302, location)).await;
        assert_eq!((chain.final_url().as_str(), chain.reached()), (expected, true));
    }
}

#[tokio::test]
async fn a_location_that_leads_nowhere_on_the_web_ends_the_chain() {
    let locations = ["", "mailto:a@example.org", "ftp://example.org/", "javascript:1", "http://["];
    for reply in locations.map(|to| redirect(302, to)).into_iter().chain([status(302)]) {
        let (_, chain) = starting_with(reply).await;
        assert_eq!((steps(&chain), chain.truncated()), (vec![Ok(302)], false));
    }
}

#[tokio::test]
async fn ten_redirects_are_followed_but_not_eleven() {
    let site = Website::start(|target| match target[1..].parse::<u8>().unwrap() {
        0 => status(200),
        left => redirect(302, format!("/{}", left - 1)),
    })
    .await;
    for (start, end, truncated) in [(10, "/0", false), (11, "/1", true)] {
        let chain = site.expand(&format!("http://hop.example.net/{start}")).await;
        assert_eq!((chain.redirects(), chain.final_url().path()), (10, end));
        assert_eq!(chain.truncated(), truncated);
    }
    assert_eq!(site.requests().len(), 22);
}

#[tokio::test]
async fn a_fragment_is_carried_along_and_never_sent() {
    let site = Website::start(|target| match target {
        "/keep" => redirect(302, "/replace"),
        "/replace" => redirect(302, "/end#new"),
        _ => status(200),
    })
    .await;
    let chain = site.expand("http://hop.example.net/keep#old").await;
    let fragments: Vec<_> = chain.hops().iter().map(|hop| hop.url().fragment().unwrap()).collect();
    assert_eq!(fragments, ["old", "old", "new"]);
    assert!(!site.requests().concat().contains('#'));
}

#[tokio::test]
async fn a_request_is_an_honest_get_without_credentials() {
    let (site, chain) = starting_with(redirect(302, "http://me:pw@b.example.org:443/x?y")).await;
    assert_eq!(chain.final_url().as_str(), "http://b.example.org:443/x?y");
    let agent = format!("ShorthopBot/{} (link expander)", env!("CARGO_PKG_VERSION"));
    assert_eq!(
        site.requests()[1],
        format!(
            "GET /x?y HTTP/1.1\r\nHost: b.example.org:443\r\nUser-Agent: {agent}\r\n\
             Accept: */*\r\nConnection: close\r\n\r\n"
        )
    );
}

#[tokio::test]
async fn our_own_links_are_answered_at_any_hop_even_on_localhost() {
    let site = Website::start(|_| redirect(301, "http://localhost:8080/gone")).await;
    let ours = |url: &Url| {
        ready(match url.as_str() {
            "http://localhost:8080/promo" => {
                Some(Answer::redirect(302, "http://hop.example.net/".parse().unwrap()))
            }
            "http://localhost:8080/gone" => Some(Answer::status(410)),
            _ => None,
        })
    };
    let (expander, url) = (site.expander.clone(), "http://localhost:8080/promo".parse().unwrap());
    let task = tokio::spawn(async move { expander.expand_with(url, ours).await });
    assert_eq!(steps(&task.await.unwrap().unwrap()), [Ok(302), Ok(301), Ok(410)]);
    assert_eq!(site.dialled().len(), 1);
}
