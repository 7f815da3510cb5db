//! A clock that jumps destroys nothing, and leaves nothing frozen once it is right again.

use shorthop_domain::{Agent, Cause, Code, Day, Referrer, Tier};
use shorthop_service::Caller;
use shorthop_storage::{ClickDetail, ClickKey, ClickRecord, SteadyClock};
use shorthop_testkit::{TestDatabase, eventually_async, on_each_database};

use crate::app::{App, DAY, HOUR, MINUTE, fresh, visitor, wait, with_limits};

on_each_database!(
    a_lease_from_the_future_lapses,
    retention_keeps_to_the_time_before_the_jump,
    a_period_from_the_future_starts_anew,
);

async fn a_lease_from_the_future_lapses(db: TestDatabase) {
    let app = App::new(&db).await;
    let (first, second) = (app.code("one.example").await, app.code("two.example").await);
    app.clock.advance(HOUR);
    let killed = app.jobs(&[&app.write_feed("one.example\n")]).await;
    app.becomes_held_by(&first, &[Cause::Feed]).await;
    drop(killed);

    app.clock.advance(-HOUR);
    let restarted = app.another_node().await;
    let _jobs = restarted.jobs(&[&app.write_feed("one.example\ntwo.example\n")]).await;
    app.becomes_held_by(&second, &[Cause::Feed]).await;
}

async fn retention_keeps_to_the_time_before_the_jump(db: TestDatabase) {
    for has_run_before in [false, true] {
        let app = App::new(&db).await;
        let me = app.customer(&format!("cafe-{has_run_before}")).await;
        let code = app.link_for(&me, fresh()).await.code;
        let link = app.store().link(&Code::parse(&code).unwrap()).await.unwrap().unwrap().id;
        let clicks = [0, 399, 400].map(|ago| {
            let day = Day(Day::of(app.store().now()).0 - ago);
            let detail = Some(ClickDetail { day, referrer: Referrer::Direct, country: None });
            (ClickKey { link, agent: Agent::Mobile, detail }, 1)
        });
        let record = ClickRecord::new(rand::random(), 1, &mut clicks.into());
        app.store().append_clicks(record.clone()).await.unwrap();
        app.store().fold_clicks().await.unwrap();
        if has_run_before {
            SteadyClock::new(app.store().clone()).now().await.unwrap();
        }

        app.clock.advance(730 * DAY);
        if has_run_before {
            app.link_for(&me, fresh()).await;
        }
        let jobs = app.jobs(&[]).await;
        // The one day that really is too old shows that retention has run.
        let has_run = async || days(&app, &me, &code).await.contains(&"unknown".to_owned());
        eventually_async("retention", has_run).await;
        jobs.stop().await;
        assert_eq!(days(&app, &me, &code).await, ["2029-12-27", "2031-01-30", "unknown"]);

        app.store().append_clicks(record).await.unwrap();
        app.store().fold_clicks().await.unwrap();
        assert_eq!(app.own_link(&me, &code).await.unwrap().value.clicks, 3, "a retry counts once");
    }
}

async fn days(app: &App, me: &Caller, code: &str) -> Vec<String> {
    let days = app.stats(me, code, "", "").await.unwrap().value.days;
    days.into_iter().map(|day| day.key).collect()
}

async fn a_period_from_the_future_starts_anew(db: TestDatabase) {
    let one_each = with_limits(|limits| {
        (limits.free_links_per_day, limits.team_links_per_month, limits.links_per_day) = (1, 1, 1);
    });
    let app = App::built(&db, one_each).await;
    let team = app.holder_of(&app.new_key("team", Tier::Team).await).await;
    let (free, stranger) = (app.customer("shop").await, visitor());
    app.clock.advance(30 * DAY);
    for caller in [&free, &team, &stranger] {
        assert_eq!(app.attempt(caller, fresh()).await, "new");
    }
    app.clock.advance(-30 * DAY);
    for key in [&free, &team] {
        assert_eq!(app.attempt(key, fresh()).await, "new");
        assert_eq!(app.attempt(key, fresh()).await, "rate_limited");
    }
    assert_eq!(wait(app.shorten(&stranger, fresh()).await), DAY);
    app.clock.advance(DAY);
    assert_eq!(app.attempt(&stranger, fresh()).await, "new");

    // A node that is only a little behind at midnight gives no second allowance.
    app.clock.advance(15 * HOUR);
    assert_eq!(app.attempt(&free, fresh()).await, "new");
    app.clock.advance(-5 * MINUTE);
    assert_eq!(app.attempt(&free, fresh()).await, "rate_limited");
}
