//! What a program that embeds a shortener has: callers by name, typed times, its own safety check,
//! and jobs that leave a shared database as they find it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use shorthop_domain::{Agent, Code, Day, Referrer};
use shorthop_service::{
    Caller, Date, Destination, JobOptions, LinkChange, NewLink, Timestamp, input,
};
use shorthop_storage::{ClickDetail, ClickKey, ClickRecord, Leadership, Lease};
use shorthop_testkit::{TestDatabase, eventually_async, on_each_database};

use crate::app::{App, fresh, outcome, visitor, with_feeds, with_limits};

on_each_database!(
    a_caller_by_name_is_the_account_and_not_the_operator,
    typed_times_mean_what_their_text_does,
    the_hosts_check_sees_every_new_url_within_the_limits,
    default_jobs_keep_a_servers_feeds_and_detail,
    a_guest_stops_sending_webhooks_when_a_server_comes,
    a_server_takes_a_lease_from_a_guest_and_not_the_other_way,
);

/// One click on `/menu` for each of these days, counted back from today.
async fn click(app: &App, days_ago: &[i64]) {
    let link = app.store().link(&Code::parse("menu").unwrap()).await.unwrap().unwrap().id;
    let counts = days_ago.iter().map(|ago| {
        let (day, referrer) = (Day(Day::of(app.store().now()).0 - ago), Referrer::parse(b""));
        (
            ClickKey {
                link,
                agent: Agent::Mobile,
                detail: Some(ClickDetail { day, referrer, country: None }),
            },
            1,
        )
    });
    app.store().append_clicks(ClickRecord::new(1, 1, &mut counts.collect())).await.unwrap();
    app.store().fold_clicks().await.unwrap();
}

async fn a_caller_by_name_is_the_account_and_not_the_operator(db: TestDatabase) {
    let app = App::built(&db, with_limits(|limits| limits.free_links_per_day = 2)).await;
    let (by_key, other) = (app.customer("shop").await, app.customer("other").await);
    let by_name = app.caller_for(" shop ").await.unwrap();
    app.link_for(&by_key, fresh().alias("menu")).await;
    app.link_for(&other, fresh().alias("theirs")).await;
    assert_eq!(
        [app.attempt(&by_name, fresh()).await, app.attempt(&by_name, fresh()).await],
        ["new", "rate_limited"]
    );
    assert_eq!(outcome(app.delete_link(&by_name, "theirs").await), "not_found");
    assert_eq!(outcome(shorthop_service::Shortener::operator(&app, &by_name)), "invalid_key");
    assert_eq!(outcome(app.delete_key(&by_name, "main").await), "forbidden");
    app.delete_link(&by_name, "menu").await.unwrap();
    assert_eq!(app.own_history(&by_key, "menu").await.unwrap().value.events[0].by, "program");

    app.operator().set_suspended("shop", true).await.unwrap();
    assert_eq!(
        [outcome(app.caller_for("shop").await), outcome(app.caller_for("nobody").await)],
        ["forbidden", "not_found"]
    );
}

async fn typed_times_mean_what_their_text_does(db: TestDatabase) {
    let app = App::new(&db).await;
    let (me, noon) =
        (app.customer("shop").await, "2031-02-01T12:00:00.5Z".parse::<Timestamp>().unwrap());
    let made = app.link_for(&me, NewLink::to("example.com").alias("menu").expiring(noon)).await;
    assert_eq!(made.standing.unwrap().expires_at, Some(noon));
    for time in [None, Some(noon)] {
        let link =
            app.edit_link(&me, "menu", &LinkChange::default().expiring(time)).await.unwrap().value;
        assert_eq!(link.standing.unwrap().expires_at, time);
    }

    click(&app, &[0, 1, 2, 3]).await;
    let [first, last] = ["2031-01-28", "2031-01-29"].map(|day| day.parse::<Date>().unwrap());
    let by_text = app.stats(&me, "menu", "2031-01-28", "2031-01-29").await.unwrap().value;
    assert_eq!(app.stats_during(&me, "menu", first..=last).await.unwrap().value, by_text);
    let counts = [
        app.stats_during(&me, "menu", first..last).await,
        app.stats_during(&me, "menu", first..first).await,
        app.stats_during(&me, "menu", first..).await,
        app.stats_during(&me, "menu", ..).await,
    ];
    assert_eq!((by_text.clicks, counts.map(|it| it.unwrap().value.clicks)), (2, [1, 0, 3, 4]));
}

async fn the_hosts_check_sees_every_new_url_within_the_limits(db: TestDatabase) {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&calls);
    let is_safe = move |page: Destination| {
        counter.fetch_add(1, Ordering::Relaxed);
        async move {
            match page.host() {
                "slow.example" => std::future::pending().await,
                host => host != "bad.example",
            }
        }
    };
    let limits =
        with_limits(|limits| (limits.lookups_per_minute, limits.key_links_per_minute) = (20, 110));
    let app = App::built(&db, |builder| limits(builder).safety_check(is_safe)).await;
    let me = app.customer("shop").await;
    for caller in [&visitor(), &me, &Caller::operator()] {
        assert_eq!(app.attempt(caller, NewLink::to("bad.example")).await, "unsafe_destination");
    }
    let all = app
        .shorten_all(&me, &["bad.example", "two words", "good.example", "bad.example/2"])
        .await
        .unwrap();
    let codes = all
        .value
        .into_iter()
        .map(|it| it.map_or_else(|no| no.code().to_string(), |it| it.link.url));
    assert_eq!(
        Vec::from_iter(codes),
        ["unsafe_destination", "invalid_url", "https://good.example/", "unsafe_destination"]
    );
    app.link_for(&me, fresh().alias("menu")).await;
    for field in ["url", "fallback_url"] {
        let edit =
            app.edit_own_link(&me, "menu", input::from_form([(field, "bad.example")]).unwrap());
        assert_eq!(edit.await.unwrap_err().refusal().field(), Some(field));
    }
    let pages = ["bad.example", "good.example"].map(|url| Destination::parse(url).unwrap());
    assert_eq!(app.unsafe_among(&pages.each_ref()).await.unwrap(), [true, false]);
    assert_eq!(app.try_url("slow.example").await, "overloaded");

    let (flooder, before) = (visitor(), calls.load(Ordering::Relaxed));
    for _ in 0..100 {
        app.attempt(&flooder, fresh()).await;
    }
    assert_eq!(calls.load(Ordering::Relaxed) - before, 20 + 20);
    let with_fallback = |url| {
        input::from_form::<input::LinkRequest>([("url", "example.org"), ("fallback_url", url)])
            .unwrap()
            .into()
    };
    assert_eq!(
        app.shorten(&me, with_fallback("bad.example")).await.unwrap_err().refusal().field(),
        Some("fallback_url")
    );
    app.shorten_all(&me, &["example.net"; 100]).await.unwrap();
    while app.attempt(&me, fresh()).await == "new" {}
    while app.attempt(&me, NewLink::to("example.net")).await == "existing" {}
    let before = calls.load(Ordering::Relaxed);
    assert_eq!(
        (app.attempt(&me, with_fallback("good.example")).await, calls.load(Ordering::Relaxed)),
        ("rate_limited", before)
    );
}

async fn default_jobs_keep_a_servers_feeds_and_detail(db: TestDatabase) {
    let server = App::new(&db).await;
    let me = server.customer("shop").await;
    server.link_for(&me, fresh().alias("menu")).await;
    let mut options = with_feeds(&[&server.write_feed("bad.example\n")]);
    options.stats_days = 1000;
    server.start_jobs(options).await.unwrap().stop().await;
    click(&server, &[999, 1000]).await;

    let guest = server.another_node().await;
    let jobs = guest.start_jobs(JobOptions::default()).await.unwrap();
    let kept =
        async || guest.stats(&me, "menu", "2000-01-01", "").await.map(|it| it.value.clicks).ok();
    eventually_async("retention", async || {
        tokio::time::sleep(Duration::from_millis(100)).await;
        kept().await < Some(2)
    })
    .await;
    assert_eq!((kept().await, guest.try_url("bad.example").await), (Some(1), "unsafe_destination"));
    assert_eq!(crate::sql::sql(&db, "SELECT name FROM leases WHERE name = 'webhooks'"), [""; 0]);
    jobs.stop().await;

    let mut options = JobOptions::default();
    options.owns_database = true;
    let _jobs = guest.start_jobs(options).await.unwrap();
    assert_eq!(
        (guest.store().feeds().await.unwrap().len(), guest.try_url("bad.example").await),
        (0, "new")
    );
}

async fn a_guest_stops_sending_webhooks_when_a_server_comes(db: TestDatabase) {
    let guest = App::new(&db).await;
    let senders = || crate::sql::sql(&db, "SELECT name FROM leases WHERE name = 'webhooks'").len();
    let _jobs = guest.start_jobs(JobOptions::default()).await.unwrap();
    eventually_async("the guest to send", async || senders() == 1).await;

    let mut options = JobOptions::default();
    (options.owns_database, options.send_webhooks) = (true, false);
    let _jobs = guest.another_node().await.start_jobs(options).await.unwrap();
    eventually_async("the guest to stop", async || senders() == 0).await;
}

async fn a_server_takes_a_lease_from_a_guest_and_not_the_other_way(db: TestDatabase) {
    let app = App::new(&db).await;
    let mut leases = [true, true, false, false]
        .map(|is_guest| Lease::new("jobs", Lease::new_holder(is_guest), Duration::from_secs(600)));
    let mut taken = Vec::new();
    for turn in [0, 1, 2, 0, 3, 2] {
        taken.push(leases[turn].take(app.store()).await.unwrap() == Leadership::Ours);
    }
    assert_eq!(taken, [true, false, true, false, false, true]);
}
