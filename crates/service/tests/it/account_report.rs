//! Statistics over many links, which must be the sum of each link's whatever has happened to them.

use std::collections::BTreeMap;

use futures_util::TryStreamExt;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use shorthop_domain::{Agent, Browser, Code, Country, Day, Referrer, System, Tier, UrlDigest};
use shorthop_service::input::{self, ReportFilter};
use shorthop_service::views::{Count, Link, Stats};
use shorthop_service::{Caller, LinkChange, LinkSearch, NewLink};
use shorthop_storage::{Click, ClickDetail, ClickKey, ClickRecord, ClickSoftware, Rollup};
use shorthop_testkit::{TestDatabase, eventually_async, on_each_database};

use crate::app::{App, fresh, new_urls, outcome};
use crate::sql::sql;

on_each_database!(
    a_report_is_the_sum_of_its_links_through_transfers_erasing_and_retention,
    what_an_older_node_folds_is_counted_at_once_and_rolled_up_later,
    the_spreadsheet_has_every_link_once_and_no_formula,
    clicks_stay_with_the_url_that_they_led_to,
);

const BRAND: &str = "brand.example";

async fn team(app: &App, name: &str) -> Caller {
    app.holder_of(&app.new_key(name, Tier::Team).await).await
}

fn filter(from: &str, to: &str, tag: &str, domain: &str) -> ReportFilter {
    let [from, to, tag, domain] = [from, to, tag, domain].map(str::to_owned);
    ReportFilter { from, to, tag, domain }
}

async fn click_on(app: &App, link: &Link, days_ago: i64, referrer: &str) -> Click {
    let code: Code = link.full_code();
    let id = app.store().link(&code).await.unwrap().unwrap().id;
    let day = Day(Day::of(app.store().now()).0 - days_ago);
    let detail = ClickDetail { day, referrer: Referrer::parse(referrer.as_bytes()), country: None };
    let (destination, system, browser) = (UrlDigest::of(&link.url), System::Ios, Browser::Safari);
    let key = ClickKey { link: id, agent: Agent::Mobile, detail: Some(detail) };
    Click { software: Some(ClickSoftware { destination, system, browser }), ..key.into() }
}

async fn fold(app: &App, mut counts: Vec<(Click, u64)>) {
    app.store()
        .append_clicks(ClickRecord::of_clicks(rand::random(), 1, &mut counts))
        .await
        .unwrap();
    app.store().fold_clicks().await.unwrap();
}

/// Clicks of every kind on each link, with more referrers on some days than have a place.
async fn scatter(app: &App, links: &[Link], rng: &mut SmallRng) {
    let mut counts = Vec::new();
    for (index, link) in links.iter().enumerate() {
        let model = click_on(app, link, 0, "").await;
        for _ in 0..if index % 4 == 0 { 150 } else { 6 } {
            let mut click = model.clone();
            let (detail, used) =
                (click.key.detail.as_mut().unwrap(), click.software.as_mut().unwrap());
            detail.day.0 -= [0, 0, 0, 1, 9].choose(rng).unwrap();
            detail.referrer =
                Referrer::Host(format!("s{}.example", rng.random_range(..90_u8)).into());
            detail.country = Country::parse([b"NZ", b"CH", b"XX"].choose(rng).unwrap().as_slice());
            (used.system, used.browser) =
                (*System::ALL.choose(rng).unwrap(), *Browser::ALL.choose(rng).unwrap());
            match rng.random_range(..10_u8) {
                0 => (click.key.agent, click.software) = (Agent::Bot, None),
                1 => drop(click.drop_detail()),
                2 => click.software = None,
                3 => click.key.agent = Agent::Desktop,
                _ => {}
            }
            counts.push((click, rng.random_range(1..5)));
        }
    }
    fold(app, counts).await;
}

fn lists(stats: &Stats) -> [&Vec<Count>; 6] {
    let Stats { days, referrers, devices, countries, systems, browsers, .. } = stats;
    [days, referrers, devices, countries, systems, browsers]
}

fn summed<'a>(counts: impl IntoIterator<Item = &'a Count>) -> BTreeMap<String, u64> {
    let mut sums = BTreeMap::new();
    counts.into_iter().for_each(|it| *sums.entry(it.key.clone()).or_default() += it.clicks);
    sums
}

async fn spreadsheet(app: &App, owner: &Caller, filter: &ReportFilter) -> Vec<csv::StringRecord> {
    let (first, rest) = app.account_report(owner, filter).await.unwrap().value.into_pieces();
    let whole = [first, rest.try_concat().await.unwrap()].concat();
    csv::Reader::from_reader(&whole[..]).records().map(Result::unwrap).collect()
}

/// Compares the report and its spreadsheet with the statistics of each link, under several filters.
async fn assert_sum_of_links(app: &App, owner: &Caller) {
    let name = owner.account_name().unwrap();
    for filter in [
        filter("", "", "", ""),
        filter("2031-01-01", "", "", ""),
        filter("2031-01-29", "2031-01-29", "", "go.example.org"),
        filter("", "2031-01-30", "PRINT", ""),
        filter("", "", "print", BRAND),
        filter("2031-01-22", "", "", BRAND),
    ] {
        let mut search = LinkSearch::default();
        [search.account, search.tag, search.domain] =
            [name, &filter.tag, &filter.domain].map(Into::into);
        let (mut each, mut busiest) = (Vec::new(), BTreeMap::new());
        for link in app.operator().links(&search).await.unwrap().links {
            let stats =
                app.stats(owner, &link.name(), &filter.from, &filter.to).await.unwrap().value;
            busiest.extend((stats.clicks > 0).then_some((link.short_url, stats.clicks)));
            each.push(stats);
        }
        let report = app.account_stats(owner, &filter).await.unwrap().value;
        let totals = each.iter().fold((0, 0), |sum, it| (sum.0 + it.clicks, sum.1 + it.bots));
        assert_eq!((report.stats.clicks, report.stats.bots), totals, "{filter:?}");
        assert!(totals.0 > 0, "{name} has no clicks under {filter:?}");
        for (index, list) in lists(&report.stats).into_iter().enumerate() {
            assert_eq!(
                summed(list),
                summed(each.iter().flat_map(|it| lists(it)[index])),
                "{filter:?}"
            );
            assert_eq!(summed(list).values().sum::<u64>(), totals.0);
        }
        assert_eq!(summed(&report.links), busiest, "{filter:?}");
        assert!(report.links.is_sorted_by(|a, b| a.clicks >= b.clicks));
        let rows = spreadsheet(app, owner, &filter).await.into_iter().filter(|row| &row[5] != "0");
        let clicked = rows.map(|row| (row[0].to_owned(), row[5].parse().unwrap()));
        assert_eq!(BTreeMap::from_iter(clicked), busiest, "{filter:?}");
    }
}

/// Two accounts with eight links each, on two domains and in two blocks of ids.
async fn two_accounts(db: &TestDatabase) -> (App, [Caller; 2], Vec<Link>) {
    let app = App::built(db, |builder| builder.limits(None)).await;
    let owners = [team(&app, "shop").await, team(&app, "cafe").await];
    let no_fields = input::from_form::<input::DomainFields>([("account", "")]).unwrap();
    app.operator().add_domain(BRAND, &no_fields).await.unwrap();
    let mut links = Vec::new();
    for index in 0..16 {
        if index == 6 {
            sql(
                db,
                "INSERT INTO links (id, code, code_key, url, host_key, created_at) VALUES (9000, 'x', 'x', 'https://x.example/', 'example.x.', 0)",
            );
            db.port().inspect(|_| drop(db.sql("SELECT setval('links_id_seq', 9000)")));
        }
        let owner = app.operator().acting_for(["shop", "cafe"][index / 8]).await.unwrap();
        let wanted = fresh().domain(if index % 2 == 0 { BRAND } else { "" });
        links.push(app.link_for(&owner, wanted.tags((index % 3 == 0).then_some("Print"))).await);
    }
    (app, owners, links)
}

async fn a_report_is_the_sum_of_its_links_through_transfers_erasing_and_retention(
    db: TestDatabase,
) {
    let ((app, [shop, cafe], mut links), mut rng) =
        (two_accounts(&db).await, SmallRng::seed_from_u64(1));
    links.push(app.link_for(&Caller::operator(), fresh()).await);
    scatter(&app, &links, &mut rng).await;
    scatter(&app, &links, &mut rng).await;
    assert_sum_of_links(&app, &shop).await;

    let moving = [&links[1], &links[4], &links[16]].map(Link::name);
    app.operator().transfer(&moving, "cafe").await.unwrap();
    app.delete_link(&shop, &links[2].name()).await.unwrap();
    fold(&app, vec![(click_on(&app, &links[5], 0, "https://telltale.example/").await, 1)]).await;
    let telltales = || sql(&db, "SELECT key FROM account_clicks WHERE key LIKE 'telltale%'").len();
    assert_eq!(telltales(), 1);
    app.operator().erase(&links[5].name(), None).await.unwrap();
    assert_eq!(telltales(), 0);
    scatter(&app, &links, &mut rng).await;
    app.store().forget_click_detail(Day(Day::of(app.store().now()).0 - 5)).await.unwrap();
    for owner in [&shop, &cafe] {
        assert_sum_of_links(&app, owner).await;
    }
    for table in ["click_software", "account_clicks", "account_links"] {
        let days = format!("SELECT CAST(max(day) - min(day) AS TEXT) FROM {table}");
        assert_eq!(sql(&db, &days), ["1"], "{table}");
    }
}

async fn what_an_older_node_folds_is_counted_at_once_and_rolled_up_later(db: TestDatabase) {
    let ((app, [shop, _], links), mut rng) = (two_accounts(&db).await, SmallRng::seed_from_u64(2));
    scatter(&app, &links, &mut rng).await;
    // It adds to the detail and the totals, and raises the counter.
    sql(&db, "UPDATE click_details SET clicks = clicks + 1 WHERE link_id = 1 AND agent = 'mobile'");
    sql(&db, "UPDATE click_totals SET clicks = clicks + 500 WHERE link_id = 1");
    sql(&db, "UPDATE counters SET value = value + 1 WHERE name = 'folds'");
    scatter(&app, &links, &mut rng).await;
    assert_sum_of_links(&app, &shop).await;

    // Half built: the first links are in it, and the rest are not.
    assert!(!Rollup::of(app.store()).complete().await.unwrap());
    for statement in [
        "DELETE FROM account_clicks",
        "DELETE FROM account_links",
        "UPDATE counters SET value = 3 WHERE name = 'rollup_through'",
    ] {
        sql(&db, statement);
    }
    let first = Vec::from_iter(links[..3].iter().map(Link::name));
    for account in ["cafe", "shop"] {
        app.operator().transfer(&first, account).await.unwrap();
    }
    scatter(&app, &links, &mut rng).await;
    assert_sum_of_links(&app, &shop).await;

    sql(&db, "UPDATE counters SET value = value + 1 WHERE name = 'folds'");
    assert!(!Rollup::of(app.store()).complete().await.unwrap());
    let _jobs = app.jobs(&[]).await;
    let through = "SELECT CAST(value AS TEXT) FROM counters WHERE name = 'rollup_through'";
    eventually_async("the rollup", async || sql(&db, through) == [i64::MAX.to_string()]).await;
    scatter(&app, &links, &mut rng).await;
    assert_sum_of_links(&app, &shop).await;
}

async fn the_spreadsheet_has_every_link_once_and_no_formula(db: TestDatabase) {
    let app = App::built(&db, |builder| builder.limits(None)).await;
    let (shop, all) = (team(&app, "shop").await, filter("", "", "", ""));
    assert!(spreadsheet(&app, &shop, &all).await.is_empty());
    let labelled = fresh().title("=SUM(A1)\n\"é\"").tags(["@home", "a, b"]);
    let mut links = vec![app.link_for(&shop, labelled).await];
    for _ in 0..20 {
        let made = app.shorten_all(&shop, &new_urls(100)).await.unwrap().value;
        links.extend(made.into_iter().map(|it| it.unwrap().link));
    }
    let mut counts = Vec::new();
    for (clicks, link) in (1..).zip(&links[1899..]) {
        counts.push((click_on(&app, link, 0, "").await, clicks));
    }
    fold(&app, counts).await;
    for link in [&links[1], &links[2000]] {
        app.delete_link(&shop, &link.code).await.unwrap();
    }

    let rows = spreadsheet(&app, &shop, &all).await;
    links.remove(1);
    let mut urls = [
        Vec::from_iter(rows.iter().map(|row| &row[0])),
        Vec::from_iter(links.iter().map(|link| &*link.short_url)),
    ];
    urls.iter_mut().for_each(|urls| urls.sort_unstable());
    assert!(urls[0] == urls[1]);
    let oldest = Vec::from_iter(&rows[1999]);
    assert_eq!(oldest[2..], ["'=SUM(A1) \"é\"", "'@home, \"a, b\"", "2031-01-30T09:00:00Z", "0"]);
    for filter in [all, filter("2031-01-30", "", "", "")] {
        let busiest = app.account_stats(&shop, &filter).await.unwrap().value.links;
        assert!(busiest.iter().map(|it| it.clicks).eq((3..=102).rev()));
    }
    for bad in [filter("soon", "", "", ""), filter("", "", "\0", ""), filter("", "", "", BRAND)] {
        assert_eq!(outcome(app.account_stats(&shop, &bad).await), "invalid_parameter");
        assert_eq!(outcome(app.account_report(&shop, &bad).await), "invalid_parameter");
    }
}

async fn clicks_stay_with_the_url_that_they_led_to(db: TestDatabase) {
    let app = App::new(&db).await;
    let shop = team(&app, "shop").await;
    let form = [("url", "a.example"), ("alias", "get"), ("routes", "r.example/?x=\\ percent=5")];
    let first = app
        .link_for(&shop, NewLink::from(input::from_form::<input::LinkRequest>(form).unwrap()))
        .await;
    let mut routed = first.clone();
    routed.url = first.link_options().routes.remove(0).url;
    let mut change = LinkChange::default();
    change.url = Some("b.example".into());
    let second = app.edit_link(&shop, "get", &change).await.unwrap().value;
    app.edit_own_link(&shop, "get", input::from_form([("routes", "")]).unwrap()).await.unwrap();
    let (mut unheard_of, mut counts) = (first.clone(), Vec::new());
    unheard_of.url = "https://gone.example/".into();
    for (clicks, link) in (1..).zip([&unheard_of, &first, &routed, &second]) {
        counts.push((click_on(&app, link, 0, "").await, clicks));
    }
    counts.push((counts[0].0.key.clone().into(), 9));
    fold(&app, counts).await;

    let stats = app.stats(&shop, "get", "", "").await.unwrap().value;
    let shown =
        stats.destinations.unwrap().into_iter().map(|it| format!("{} {}", it.key, it.clicks));
    let urls = ["https://b.example/ 4", "https://r.example/?x=\\ 3", "https://a.example/ 2"];
    assert_eq!(Vec::from_iter(shown), [&urls[..], &["other 1", "unknown 9"]].concat());
}
