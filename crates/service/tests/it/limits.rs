//! What one address may do.

use futures_util::future::join_all;
use shorthop_service::{Caller, NewLink};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{
    App, DAY, HOUR, MINUTE, fresh, new_address, new_urls, outcome, visitor, wait, with_limits,
};

on_each_database!(
    only_new_links_spend_the_minute_and_a_retry_outlasts_it,
    the_day_begins_with_its_first_link,
    a_bulk_call_needs_the_whole_minute_and_a_day_for_each_item,
    repeats_and_lookups_have_a_flood_limit_each,
    wrong_keys_draw_on_the_flood_limit_of_their_address,
    expanding_and_reporting_have_windows_of_their_own,
    nothing_is_counted_with_limits_off,
);

async fn only_new_links_spend_the_minute_and_a_retry_outlasts_it(db: TestDatabase) {
    let (app, me) = (App::new(&db).await, visitor());
    let first = fresh().alias("first");
    let left = async |wanted| match app.shorten(&me, wanted).await {
        Ok(made) => made.allowance.unwrap().remaining,
        Err(error) => error.allowance().unwrap().remaining,
    };
    for wanted in [first.clone(), first.clone(), fresh().alias("first"), NewLink::to("a b")] {
        assert_eq!(left(wanted).await, 19);
    }
    app.clock.advance(15);
    let attempts = join_all((0..25).map(|_| app.attempt(&me, fresh()))).await;
    assert_eq!(attempts.iter().filter(|it| **it == "new").count(), 19);

    assert_eq!(wait(app.shorten(&me, fresh()).await), 45);
    assert_eq!(app.attempt(&me, first).await, "existing");
    assert_eq!(app.attempt(&visitor(), fresh()).await, "new");
    app.clock.advance(45);
    assert_eq!(left(fresh()).await, 19);
}

async fn the_day_begins_with_its_first_link(db: TestDatabase) {
    let (app, me) = (App::new(&db).await, visitor());
    for _ in 0..15 {
        let attempts = join_all((0..20).map(|_| app.attempt(&me, fresh()))).await;
        assert_eq!(attempts, ["new"; 20]);
        app.clock.advance(HOUR);
    }
    assert_eq!(wait(app.shorten(&me, fresh()).await), 9 * HOUR);
    app.clock.advance(9 * HOUR - 1);
    assert_eq!(wait(app.shorten(&me, fresh()).await), 1);
    app.clock.advance(1);
    assert_eq!(app.attempt(&me, fresh()).await, "new");
}

async fn a_bulk_call_needs_the_whole_minute_and_a_day_for_each_item(db: TestDatabase) {
    let (app, me) = (App::new(&db).await, visitor());
    app.link_for(&me, fresh()).await;
    let too_soon = app.shorten_all(&me, &new_urls(1)).await;
    assert!(too_soon.as_ref().is_err_and(|it| it.to_string().contains("the whole minute")));
    assert_eq!(wait(too_soon), MINUTE);

    // Repeated and refused items count like any other.
    for urls in [vec![new_urls(1).remove(0); 100], vec!["not a URL".to_owned(); 100]] {
        app.clock.advance(MINUTE);
        assert_eq!(app.shorten_all(&me, &urls).await.unwrap().allowance.unwrap().remaining, 0);
        assert_eq!(wait(app.shorten(&me, fresh()).await), MINUTE);
    }
    app.clock.advance(MINUTE);
    let hundred = new_urls(100);
    assert_eq!(wait(app.shorten_all(&me, &hundred).await), DAY - 3 * MINUTE);
    assert_eq!(outcome(app.shorten_all(&me, &new_urls(101)).await), "too_many_urls");

    // The rejected calls made nothing and cost nothing.
    let made = app.shorten_all(&me, &hundred[..99]).await.unwrap().value;
    assert!(made.into_iter().all(|item| item.unwrap().created));
    app.clock.advance(MINUTE);
    assert_eq!(wait(app.shorten(&me, fresh()).await), DAY - 4 * MINUTE);
}

async fn repeats_and_lookups_have_a_flood_limit_each(db: TestDatabase) {
    let app = App::built(&db, with_limits(|limits| limits.lookups_per_minute = 3)).await;
    let (me, wanted) = (visitor(), fresh().alias("polled"));
    app.link_for(&me, wanted.clone()).await;
    for (code, expected) in [("polled", "ok"), ("absent", "not_found"), ("polled", "ok")] {
        assert_eq!(outcome(app.lookup(&me, code).await), expected);
    }
    assert_eq!(wait(app.lookup(&me, "polled").await), MINUTE);

    assert_eq!(app.attempt(&me, wanted.clone()).await, "existing");
    assert_eq!(app.attempt(&me, NewLink::to("ftp://example.com")).await, "invalid_url");
    assert_eq!(app.attempt(&me, fresh().alias("polled")).await, "alias_taken");
    assert_eq!(wait(app.shorten(&me, wanted.clone()).await), MINUTE);
    assert_eq!(wait(app.shorten(&me, NewLink::to("")).await), MINUTE);
    assert_eq!(app.attempt(&me, fresh()).await, "new");

    app.clock.advance(MINUTE);
    assert_eq!(app.attempt(&me, wanted).await, "existing");
}

async fn wrong_keys_draw_on_the_flood_limit_of_their_address(db: TestDatabase) {
    let app = App::built(&db, with_limits(|limits| limits.lookups_per_minute = 2)).await;
    let (address, key) = (new_address(), app.new_key("shop", "free".parse().unwrap()).await);
    let guess = format!("shk_{}", "0".repeat(48));
    for (sent, expected) in [("", "invalid_key"), (&guess, "invalid_key"), (&guess, "rate_limited")]
    {
        assert_eq!(outcome(app.authenticate(address, Some(sent)).await), expected);
    }
    assert_eq!(wait(app.lookup(&Caller::anonymous(address), "any").await), MINUTE);
    assert_eq!(outcome(app.authenticate(address, Some(&key)).await), "ok");
}

async fn expanding_and_reporting_have_windows_of_their_own(db: TestDatabase) {
    let (app, me) = (App::new(&db).await, visitor());
    let code = app.code("example.com").await;
    for _ in 0..10 {
        app.report(&me, &code, "").await.unwrap();
    }
    assert_eq!(wait(app.report(&me, &code, "").await), HOUR);

    for done in 1..=500 {
        app.expand(&me, "http://example.net/").await.unwrap();
        if done % 30 == 0 {
            assert_eq!(wait(app.expand(&me, "http://example.net/").await), MINUTE);
            app.clock.advance(MINUTE);
        }
    }
    assert_eq!(wait(app.expand(&me, "http://example.net/").await), DAY - 16 * MINUTE);
}

async fn nothing_is_counted_with_limits_off(db: TestDatabase) {
    let app = App::built(&db, |builder| builder.limits(None)).await;
    let customer = app.customer("shop").await;
    for (caller, calls) in [(&visitor(), 4), (&customer, 11)] {
        for _ in 0..calls {
            assert_eq!(app.shorten_all(caller, &new_urls(100)).await.unwrap().allowance, None);
        }
    }
    assert_eq!(app.account(&customer).await.unwrap().value.limits, []);
}
