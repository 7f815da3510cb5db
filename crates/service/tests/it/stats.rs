//! Statistics, in which each breakdown adds up to the total.

use shorthop_domain::{Agent, Code, Country, Day, Referrer};
use shorthop_service::JobOptions;
use shorthop_service::views::{Count, Stats};
use shorthop_storage::{ClickDetail, ClickKey, ClickRecord};
use shorthop_testkit::{TestDatabase, eventually_async, on_each_database};

use crate::app::{App, fresh, outcome};

on_each_database!(
    clicks_without_detail_are_unknown_and_in_no_range_of_days,
    referrers_beyond_the_hundred_busiest_are_other,
    the_jobs_fold_what_a_dead_server_left_and_forget_old_detail,
);

/// Stores clicks on `/menu` without folding them: days ago, agent, referrer, country and count.
async fn append(app: &App, visits: &[(Option<i64>, Agent, &str, &str, u64)]) {
    let link = app.store().link(&Code::parse("menu").unwrap()).await.unwrap().unwrap().id;
    let counts = visits.iter().map(|&(days_ago, agent, referrer, country, count)| {
        let detail = days_ago.map(|ago| ClickDetail {
            day: Day(Day::of(app.store().now()).0 - ago),
            referrer: Referrer::parse(referrer.as_bytes()),
            country: Country::parse(country.as_bytes()),
        });
        (ClickKey { link, agent, detail }, count)
    });
    let record = ClickRecord::new(rand::random(), 1, &mut counts.collect());
    app.store().append_clicks(record).await.unwrap();
}

fn shown(counts: &[Count]) -> String {
    Vec::from_iter(counts.iter().map(|it| format!("{} {}", it.key, it.clicks))).join(", ")
}

async fn clicks_without_detail_are_unknown_and_in_no_range_of_days(db: TestDatabase) {
    let app = App::new(&db).await;
    let me = app.customer("cafe").await;
    app.link_for(&me, fresh().alias("menu")).await;
    let visits = [
        (Some(2), Agent::Desktop, "", "", 1),
        (Some(0), Agent::Mobile, "https://news.example/today", "NZ", 4),
        (Some(0), Agent::Bot, "", "", 8),
        (None, Agent::Tablet, "", "", 2),
    ];
    append(&app, &visits).await;
    app.store().fold_clicks().await.unwrap();

    let all = app.stats(&me, "menu", "", "").await.unwrap().value;
    assert_eq!((all.clicks, all.bots), (7, 8));
    assert_eq!(shown(&all.days), "2031-01-28 1, 2031-01-30 4, unknown 2");
    assert_eq!(shown(&all.referrers), "news.example 4, direct 1, unknown 2");
    assert_eq!(shown(&all.devices), "mobile 4, desktop 1, unknown 2");
    assert_eq!(shown(&all.countries), "NZ 4, unknown 3");

    let ranges =
        [("2031-01-28", "2031-01-28", 1, 0), ("2031-01-29", "", 4, 8), ("", "2031-01-27", 0, 0)];
    for (from, to, clicks, bots) in ranges {
        let stats: Stats = app.stats(&me, "menu", from, to).await.unwrap().value;
        assert_eq!((stats.clicks, stats.bots), (clicks, bots));
        for list in [stats.days, stats.referrers, stats.devices, stats.countries] {
            assert_eq!(list.iter().map(|it| it.clicks).sum::<u64>(), clicks);
        }
    }
    assert_eq!(
        outcome(app.stats(&me, "menu", "2031-01-02", "2031-01-01").await),
        "invalid_parameter"
    );
}

async fn referrers_beyond_the_hundred_busiest_are_other(db: TestDatabase) {
    let app = App::new(&db).await;
    let me = app.customer("cafe").await;
    app.link_for(&me, fresh().alias("menu")).await;
    let sites: Vec<String> = (1..=103).map(|n| format!("https://s{n}.example")).collect();
    let visits = sites
        .iter()
        .zip(1..)
        .map(|(site, n)| (Some(n % 3), Agent::Mobile, site.as_str(), "", n as u64));
    append(&app, &visits.collect::<Vec<_>>()).await;
    app.store().fold_clicks().await.unwrap();

    let referrers = app.stats(&me, "menu", "", "").await.unwrap().value.referrers;
    assert_eq!(shown(&referrers[99..]), "s4.example 4, other 6");
}

async fn the_jobs_fold_what_a_dead_server_left_and_forget_old_detail(db: TestDatabase) {
    let app = App::new(&db).await;
    let me = app.holder_of(&app.new_key("cafe", "admin".parse().unwrap()).await).await;
    app.link_for(&me, fresh().alias("menu")).await;
    append(&app, &[(Some(7), Agent::Mobile, "", "", 1), (Some(6), Agent::Mobile, "", "", 2)]).await;
    app.store().fold_clicks().await.unwrap();
    append(&app, &[(Some(0), Agent::Mobile, "", "", 4)]).await;

    let mut options = JobOptions::default();
    options.stats_days = 7;
    let _jobs = app.start_jobs(options).await.unwrap();
    eventually_async("seven days of detail", async || {
        let days = app.stats(&me, "menu", "", "").await.unwrap().value.days;
        shown(&days) == "2031-01-24 2, 2031-01-30 4, unknown 1"
    })
    .await;
}
