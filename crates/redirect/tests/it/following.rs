//! What a visitor gets, with the cache on and off.

use shorthop_domain::{Cause, Destination};
use shorthop_storage::{Hold, LinkEdit};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::host::Host;

on_each_database!(
    a_link_works_as_soon_as_it_exists_and_however_it_was_pasted,
    the_preview_and_the_picture_show_the_link_as_it_was_typed,
    edits_and_holds_reach_every_host,
    a_link_expires_on_time_without_any_change,
);

async fn a_link_works_as_soon_as_it_exists_and_however_it_was_pasted(db: TestDatabase) {
    let (hosts, url) = (Host::cached_and_not(&db).await, "https://example.com/a+b?c[]=%zz#d");
    for host in &hosts {
        assert_eq!(host.follow("/tickets").await, "404");
    }
    hosts[0].link("Tickets", url).await;
    for host in &hosts {
        for path in ["/tickets", "/TICKETS/", "/tickets),", "/tickets%E3%80%82", "/tickets?utm=1"] {
            assert_eq!(host.follow(path).await, url, "{path}");
        }
        for path in ["/tickets-", "/tickets_", "/tickets/x", "//tickets", "/%fe", "/no+", "/no/qr"]
        {
            assert_eq!(host.follow(path).await, "404", "{path}");
        }
        let reply = host.get("/tickets").await;
        let headers =
            reply.headers().iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap()));
        let mut headers: Vec<_> = headers.collect();
        headers.sort_unstable();
        assert_eq!(
            headers,
            [
                ("cache-control", "private, no-cache"),
                ("location", url),
                ("x-robots-tag", "noindex")
            ]
        );
    }
}

async fn the_preview_and_the_picture_show_the_link_as_it_was_typed(db: TestDatabase) {
    let hosts = Host::cached_and_not(&db).await;
    hosts[0].link("OpenDay", "example.com/?a=1&copy=2").await;
    for host in &hosts {
        let page = host.get("/openday%2b").await.into_body();
        for part in ["go.example.org/OpenDay", "action=\"https://www.example.org/report\"", "2031"]
        {
            assert!(page.contains(part), "{part} in {page}");
        }
        assert!(page.contains("copy=2") && !page.contains("&copy"), "{page}");
        let picture = host.get("/OPENDAY/qr").await;
        assert!(picture.headers()["content-type"].as_bytes().starts_with(b"image/svg+xml"));
    }
}

async fn edits_and_holds_reach_every_host(db: TestDatabase) {
    let hosts = Host::cached_and_not(&db).await;
    let (store, id) = (&hosts[0].store, hosts[0].link("Menu", "old.example").await);
    let all_answer = async |expected| {
        for host in &hosts {
            host.comes_to_answer("/menu", expected).await;
        }
    };
    all_answer("https://old.example/").await;

    let mut edit = LinkEdit::default();
    edit.destination = Destination::parse("new.example").ok();
    store.edit_link(id, edit).await.unwrap();
    all_answer("https://new.example/").await;

    let hold = Hold::new(id, Cause::Operator, "");
    store.hold(hold.clone(), None).await.unwrap();
    all_answer("410").await;
    for path in ["/menu", "/menu+", "/menu/qr"] {
        let reply = hosts[0].get(path).await;
        assert_eq!(reply.status(), 410);
        assert!(reply.body().contains("disabled") && !reply.body().contains("new.example"));
    }

    store.release_all(vec![hold]).await.unwrap();
    all_answer("https://new.example/").await;
}

async fn a_link_expires_on_time_without_any_change(db: TestDatabase) {
    let hosts = Host::cached_and_not(&db).await;
    let mut edit = LinkEdit::default();
    edit.expires_at = Some("2031-07-01T00:00:00Z".parse().ok());
    hosts[0].store.edit_link(hosts[0].link("june", "example.com").await, edit).await.unwrap();
    for host in &hosts {
        host.clock.advance(59);
        assert_eq!(host.follow("/june").await, "https://example.com/");
        host.clock.advance(1);
        for path in ["/june", "/june+", "/june/qr"] {
            let reply = host.get(path).await;
            assert!(reply.status() == 410 && reply.body().contains("expired"), "{path}");
        }
    }
}

#[tokio::test]
async fn paths_that_are_no_links_have_answers_of_their_own() {
    let db = TestDatabase::sqlite();
    let host = Host::new(&db).await;
    assert_eq!(host.follow("/").await, "https://www.example.org");
    for (path, status) in [("/robots.txt", "200"), ("/-/ready", "200"), ("/v1/health", "404")] {
        assert_eq!(host.follow(path).await, status, "{path}");
    }
    let posted = host.send("POST", "/abc", &[]).await;
    assert!(posted.status() == 405 && posted.headers()["allow"] == "GET, HEAD");
}
