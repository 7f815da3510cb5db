//! What one visitor can take of the queues and of the disk.

use futures_util::future::{join, join_all};
use http::Request;
use itertools::Itertools;
use shorthop_http::Client;
use shorthop_testkit::{TestDatabase, on_each_database};
use tower::ServiceExt;

use crate::host::{Host, LAPTOP};

on_each_database!(
    a_flood_of_misses_or_previews_is_refused_to_its_sender_alone,
    made_up_referrers_add_a_bounded_number_of_rows_and_lose_no_click,
);

/// The status that the visitor at 192.0.2.`visitor` gets. The request is queued at the first poll.
async fn visit(host: &Host, visitor: u8, path: String, referrer: &str) -> u16 {
    let request = Request::get(path)
        .header(LAPTOP.0, LAPTOP.1)
        .header("referer", referrer)
        .extension(Client::new([192, 0, 2, visitor].into()));
    let reply = host.redirects.clone().oneshot(request.body(()).unwrap());
    tokio::task::unconstrained(reply).await.unwrap().status().as_u16()
}

async fn a_flood_of_misses_or_previews_is_refused_to_its_sender_alone(db: TestDatabase) {
    let host = Host::new(&db).await;
    host.link("menu", "example.com").await;
    assert_eq!(host.follow("/menu").await, "https://example.com/");
    for (path, status, share) in [("/nothing", 404, 1024), ("/menu+", 200, 256)] {
        let crowd = |visitor, size| (0..size).map(move |_| visitor);
        let visitors = crowd(1, 3 * share).chain(crowd(2, 20));
        let mut visits: Vec<_> =
            visitors.map(|visitor| Box::pin(visit(&host, visitor, path.into(), ""))).collect();
        let mut first_polls = Vec::new();
        for visit in &mut visits {
            first_polls.push(futures_util::future::poll_immediate(visit).await);
        }
        let finish = async |(visit, early): (_, Option<u16>)| match early {
            Some(status) => status,
            None => visit.await,
        };
        let statuses = join_all(visits.into_iter().zip(first_polls).map(finish)).await;
        let (greedy, honest) = statuses.split_at(3 * share);
        assert_eq!(honest, [status; 20]);
        assert_eq!(greedy[..share], vec![status; share], "an office is served");
        assert!(greedy.iter().counts()[&503] >= share);
    }
}

async fn made_up_referrers_add_a_bounded_number_of_rows_and_lose_no_click(db: TestDatabase) {
    let mut host = Host::with(&db, |options| options.detail_rows_per_day = 100).await;
    let ids =
        join_all((0..90).map(async |n| host.link(&format!("link{n}"), "example.com").await)).await;
    for n in 0..90 {
        let referrer = format!("https://{0}.{0}.{0}.{0}.n{n}.example/", "a".repeat(55));
        let visits = [(); 2].map(|()| visit(&host, 1, format!("/link{n}"), &referrer));
        assert_eq!(join_all(visits).await, [302; 2]);
    }
    let honest = |n| visit(&host, 2, format!("/link{n}"), "https://news.example/");
    assert_eq!(join(honest(88), honest(89)).await, (302, 302));
    host.stop().await;

    let stats = join_all(ids.iter().map(|&id| host.clicks(id))).await;
    assert_eq!(stats.iter().map(|it| it.total_clicks).sum::<u64>(), 182);
    let rows = stats.iter().flat_map(|it| &it.referrers).counts_by(|(name, _)| name.len().min(99));
    assert_eq!((rows[&99], rows[&"other".len()], rows[&"news.example".len()]), (4, 30, 2));
    assert_eq!(host.metric("clicks_without_referrer_total"), 60);
    assert_eq!(host.metric("clicks_without_detail_total"), 112);
}
