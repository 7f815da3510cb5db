//! Appending, folding and forgetting clicks.

use futures_util::future::join_all;
use shorthop_domain::{Agent, Day, Referrer};
use shorthop_storage::{ClickBreakdown, ClickDetail, ClickKey, ClickRecord, LinkId, Store};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::rig::{execute, number, open};

on_each_database!(
    a_repeated_record_counts_once_even_after_its_fold,
    folds_that_overlap_count_once_and_each_leaves_nothing_behind,
    a_backlog_of_many_links_is_folded_in_pieces,
    a_damaged_record_stops_no_other,
    referrers_beyond_fifty_a_day_are_other,
    a_referrer_that_starts_late_is_named_however_slowly_it_grows,
    old_detail_is_forgotten_and_totals_are_not,
);

fn click(link: i64, day: i64, referrer: &str) -> ClickKey {
    let referrer = Referrer::parse(format!("https://{referrer}/").as_bytes());
    let detail = ClickDetail { day: Day(day), referrer, country: None };
    ClickKey { link: LinkId(link), agent: Agent::Mobile, detail: Some(detail) }
}

async fn append(store: &Store, writer: i64, seq: i64, counts: &[(ClickKey, u64)]) {
    store.append_clicks(ClickRecord::new(writer, seq, &mut counts.to_vec())).await.unwrap();
}

async fn folded(store: &Store, link: i64, days: [i64; 2]) -> ClickBreakdown {
    store.fold_clicks().await.unwrap();
    store.click_breakdown(LinkId(link), Day(days[0])..=Day(days[1])).await.unwrap()
}

async fn a_repeated_record_counts_once_even_after_its_fold(db: TestDatabase) {
    let (store, _) = open(&db).await;
    let bot = ClickKey { agent: Agent::Bot, ..click(1, 5, "a.example") };
    let counts = [(click(1, 5, "a.example"), 3), (bot, 2)];
    for (writer, seq, total) in [(7, 1, 3), (7, 1, 3), (7, 2, 6), (8, 1, 9)] {
        append(&store, writer, seq, &counts).await;
        append(&store, writer, seq, &counts).await;
        let stats = folded(&store, 1, [5, 5]).await;
        assert_eq!((stats.total_clicks, stats.total_bots), (total, total / 3 * 2));
        assert_eq!(stats.days, [(Day(5), total)]);
    }
}

async fn folds_that_overlap_count_once_and_each_leaves_nothing_behind(db: TestDatabase) {
    open(&db).await;
    let node = async |link| {
        let (store, _) = open(&db).await;
        for seq in 1..=25 {
            append(&store, link, seq, &[(click(link, 0, "a.example"), 1)]).await;
            assert_eq!(folded(&store, link, [0, 0]).await.total_clicks, seq as u64);
        }
    };
    join_all((1..=4).map(node)).await;
    assert_eq!(number(&db, "SELECT sum(clicks) FROM click_totals"), 100);
}

async fn a_backlog_of_many_links_is_folded_in_pieces(db: TestDatabase) {
    let (store, _) = open(&db).await;
    // More records than one merge takes, and more links than one transaction.
    for seq in 0..70 {
        let links = (1..=300).map(|n| seq * 300 + n).chain([1]);
        let counts: Vec<_> = links.map(|link| (click(link, 0, "a.example"), 2)).collect();
        append(&store, 1, seq + 1, &counts).await;
    }
    let (other, _) = open(&db).await;
    let (ours, _) = tokio::join!(folded(&store, 1, [0, 0]), folded(&other, 1, [0, 0]));

    assert_eq!(ours.total_clicks, 2 + 70 * 2);
    assert_eq!(number(&db, "SELECT count(*) FROM click_totals WHERE clicks = 2"), 70 * 300 - 1);
    assert_eq!(number(&db, "SELECT sum(clicks) FROM click_details"), 70 * 301 * 2);
    assert_eq!(number(&db, "SELECT count(*) FROM click_records"), 0);
}

async fn a_damaged_record_stops_no_other(db: TestDatabase) {
    let (store, _) = open(&db).await;
    for seq in 1..=3 {
        append(&store, 1, seq, &[(click(1, 0, "a.example"), 1)]).await;
    }
    execute(&db, "UPDATE click_records SET counts = substr(counts, 1, 3) WHERE id = 1");
    // A newer node's format is left for that node.
    execute(&db, "UPDATE click_records SET format = 99 WHERE id = 2");

    assert_eq!(folded(&store, 1, [0, 0]).await.total_clicks, 1);
    assert_eq!(number(&db, "SELECT sum(format) FROM click_records"), 99);
}

async fn referrers_beyond_fifty_a_day_are_other(db: TestDatabase) {
    let (store, _) = open(&db).await;
    let first: Vec<_> = (0..49).map(|n| (click(1, 0, &format!("s{n}.example")), 1)).collect();
    append(&store, 1, 1, &first).await;
    store.fold_clicks().await.unwrap();

    let later = [
        (click(1, 0, "quiet.example"), 2),
        (click(1, 0, "quieter.example"), 1),
        (click(1, 0, "busy.example"), 9),
        (click(1, 0, "s0.example"), 1),
        (click(1, 1, "quiet.example"), 4),
        (click(2, 0, "quiet.example"), 5),
    ];
    append(&store, 1, 2, &later).await;

    let referrers = folded(&store, 1, [0, 0]).await.referrers;
    assert_eq!(referrers.len(), 51);
    for (host, clicks) in
        [("busy.example", 9), ("s0.example", 2), ("quiet.example", 2), ("other", 2)]
    {
        assert!(referrers.contains(&(host.to_owned(), clicks)), "{host} in {referrers:?}");
    }
    assert_eq!(folded(&store, 1, [1, 1]).await.referrers, [("quiet.example".to_owned(), 4)]);
    assert_eq!(folded(&store, 2, [0, 0]).await.referrers, [("quiet.example".to_owned(), 5)]);
}

async fn a_referrer_that_starts_late_is_named_however_slowly_it_grows(db: TestDatabase) {
    let (store, _) = open(&db).await;
    let once = |name: String| (click(1, 0, &format!("{name}.example")), 1);
    append(&store, 1, 1, &Vec::from_iter((0..50).map(|n| once(format!("early{n}"))))).await;
    for round in 0..20 {
        store.fold_clicks().await.unwrap();
        let noise = (0..5).map(|n| once(format!("noise{round}-{n}")));
        append(&store, 1, round + 2, &Vec::from_iter(noise.chain([once("news".into())]))).await;
    }
    let referrers = folded(&store, 1, [0, 0]).await.referrers;
    assert!(referrers.contains(&("news.example".to_owned(), 20)), "{referrers:?}");
    assert_eq!(referrers.iter().map(|(_, clicks)| clicks).sum::<u64>(), 170);
    assert_eq!(number(&db, "SELECT count(*) FROM click_details"), 51);
}

async fn old_detail_is_forgotten_and_totals_are_not(db: TestDatabase) {
    let (store, _) = open(&db).await;
    // More rows than one step takes.
    let both_days = |link| [9, 10].map(|day| (click(link, day, "a.example"), 1));
    append(&store, 1, 1, &(1..=3000).flat_map(both_days).collect::<Vec<_>>()).await;
    store.fold_clicks().await.unwrap();

    store.forget_click_detail(Day(10)).await.unwrap();
    let stats = folded(&store, 3000, [0, 99]).await;
    assert_eq!((stats.total_clicks, stats.days), (2, vec![(Day(10), 1)]));
    assert_eq!(number(&db, "SELECT count(*) FROM click_details"), 3000);
}

#[test]
fn on_postgres_records_are_merged_away_from_the_threads_that_serve() {
    let db = TestDatabase::postgres();
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().max_blocking_threads(1).build().unwrap().block_on(async {
        let (store, _) = open(&db).await;
        for seq in [1, 2] {
            append(&store, 1, seq, &[(click(1, 0, "a.example"), 1)]).await;
        }
        let (release, released) = std::sync::mpsc::channel::<()>();
        tokio::task::spawn_blocking(move || released.recv());
        let mut fold = std::pin::pin!(folded(&store, 1, [0, 0]));
        let wait = std::time::Duration::from_secs(1);
        assert!(tokio::time::timeout(wait, &mut fold).await.is_err(), "no thread is free for it");
        drop(release);
        assert_eq!(fold.await.total_clicks, 2);
    });
}
