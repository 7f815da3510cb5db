//! Which visits count, and what is kept of them.

use std::net::Ipv4Addr;
use std::sync::Arc;

use clap::Parser;
use shorthop_domain::Cause;
use shorthop_http::{Server, ServerSettings};
use shorthop_storage::Hold;
use shorthop_testkit::{HttpClient, TestDatabase, eventually_async, on_each_database};

use crate::host::{Host, LAPTOP};

on_each_database!(
    only_a_person_who_is_redirected_is_a_click,
    a_click_keeps_its_day_device_and_referring_host,
    clicks_on_two_hosts_add_up_without_a_shutdown,
    the_country_is_believed_only_from_a_trusted_proxy,
);

const PHONE: (&str, &str) =
    ("user-agent", "Mozilla/5.0 (Android 15; Mobile; rv:141.0) Gecko/141.0 Firefox/141.0");

fn shown(counts: &[(String, u64)]) -> Vec<(&str, u64)> {
    counts.iter().map(|(key, clicks)| (key.as_str(), *clicks)).collect()
}

async fn only_a_person_who_is_redirected_is_a_click(db: TestDatabase) {
    let mut host = Host::new(&db).await;
    let (id, off) = (host.link("page", "example.com").await, host.link("off", "example.com").await);
    host.store.hold(Hold::new(off, Cause::Operator, ""), None).await.unwrap();
    let prefetches = [
        ("sec-purpose", "prefetch;anonymous-client-ip"),
        ("purpose", "Prefetch"),
        ("x-purpose", "preview"),
        ("x-moz", "prefetch"),
    ];
    for prefetch in prefetches {
        assert_eq!(host.send("GET", "/page", &[LAPTOP, prefetch]).await.status(), 302);
    }
    assert_eq!(host.send("HEAD", "/page", &[LAPTOP]).await.status(), 302);
    for path in ["/page+", "/page/qr", "/off", "/off", "/page"] {
        host.get(path).await;
    }
    for bot in [&[][..], &[("user-agent", "")], &[("user-agent", "Wget/1.25")]] {
        assert_eq!(host.send("GET", "/page", bot).await.status(), 302);
    }
    host.stop().await;

    let clicks = host.clicks(id).await;
    assert_eq!((clicks.total_clicks, clicks.total_bots), (1, 3));
    assert_eq!(host.clicks(off).await.total_clicks, 0);
}

async fn a_click_keeps_its_day_device_and_referring_host(db: TestDatabase) {
    let mut host = Host::new(&db).await;
    let id = host.link("page", "example.com").await;
    host.send("GET", "/page", &[LAPTOP]).await;
    host.clock.advance(60);
    for referrer in
        ["https://Mail.example/inbox?user=ada", "http://192.0.2.7/", "https://mail.example"]
    {
        host.send("GET", "/page", &[PHONE, ("referer", referrer)]).await;
    }
    host.stop().await;

    let clicks = host.clicks(id).await;
    let days = Vec::from_iter(clicks.days.iter().map(|(day, n)| (day.date().to_string(), *n)));
    assert_eq!(shown(&days), [("2031-06-30", 1), ("2031-07-01", 3)]);
    assert_eq!(shown(&clicks.agents), [("desktop", 1), ("mobile", 3)]);
    assert_eq!(shown(&clicks.referrers), [("direct", 1), ("mail.example", 2), ("other", 1)]);
}

async fn clicks_on_two_hosts_add_up_without_a_shutdown(db: TestDatabase) {
    let hosts = Host::cached_and_not(&db).await.map(Arc::new);
    let id = hosts[0].link("busy", "example.com").await;
    let visitors = hosts.iter().cycle().take(16).cloned().map(|host| async move {
        for _ in 0..77 {
            assert_eq!(host.get("/busy").await.status(), 302);
        }
    });
    tokio::task::JoinSet::from_iter(visitors).join_all().await;

    eventually_async("every click", async || hosts[0].clicks(id).await.total_clicks == 1232).await;
    assert!(hosts[0].get("/busy+").await.body().replace(',', "").contains(">1232"));
}

async fn the_country_is_believed_only_from_a_trusted_proxy(db: TestDatabase) {
    #[derive(Parser)]
    struct Flags {
        #[command(flatten)]
        server: ServerSettings,
    }
    let mut host =
        Host::with(&db, |options| options.country_header = "X-Country".parse().ok()).await;
    let id = host.link("page", "example.com").await;
    let settings = Flags::parse_from(["server", "--trusted-proxies", "127.0.0.2"]).server;
    let server = Server::bind((Ipv4Addr::LOCALHOST, 0).into(), &settings).await.unwrap();

    let port = server.local_addr().port();
    let visits = tokio::task::spawn_blocking(move || {
        for (source, country) in [(2, "is"), (2, "XX"), (2, "Iceland"), (3, "FR")] {
            let client = HttpClient::new(port).with_source(Ipv4Addr::new(127, 0, 0, source));
            let client = client.like_a_browser().with_header("X-Forwarded-For", "203.0.113.5");
            assert_eq!(client.with_header("X-Country", country).get("/page").status, 302);
        }
    });
    server.serve(host.redirects.clone(), async { visits.await.unwrap() }).await;
    host.stop().await;
    assert_eq!(shown(&host.clicks(id).await.countries), [("", 3), ("IS", 1)]);
}
