//! What a key may create.

use shorthop_domain::Tier;
use shorthop_service::NewLink;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, DAY, HOUR, MINUTE, fresh, new_urls, wait, with_limits};

on_each_database!(
    a_free_day_holds_across_nodes_and_restarts_until_midnight,
    a_team_month_ends_with_the_calendars,
    a_bulk_call_spends_one_for_each_item_or_nothing,
    an_admin_key_has_no_limit,
);

/// What is left of the key's minute, and of its day or month.
async fn left(app: &App, key: &str) -> Vec<u32> {
    let account = app.account(&app.holder_of(key).await).await.unwrap().value;
    account.limits.iter().map(|limit| limit.remaining).collect()
}

async fn a_free_day_holds_across_nodes_and_restarts_until_midnight(db: TestDatabase) {
    let one = App::built(&db, with_limits(|limits| limits.free_links_per_day = 3)).await;
    let (two, key) = (one.another_node().await, one.new_key("shop", Tier::Free).await);
    let (me, first) = (one.holder_of(&key).await, fresh().alias("first"));
    assert_eq!(one.attempt(&me, first.clone()).await, "new");
    assert_eq!(two.attempt(&me, first.clone()).await, "existing");
    assert_eq!(two.attempt(&me, fresh().alias("first")).await, "alias_taken");
    assert_eq!(two.attempt(&me, fresh()).await, "new");
    assert_eq!(one.attempt(&me, fresh()).await, "new");
    assert_eq!(wait(two.shorten(&me, fresh()).await), 15 * HOUR);

    let restarted = one.another_node().await;
    drop((one, two));
    let key = restarted.operator().rotate_key("shop").await.unwrap();
    let me = restarted.holder_of(key.reveal()).await;
    restarted.clock.advance(15 * HOUR - 1);
    assert_eq!(wait(restarted.shorten(&me, fresh()).await), 1);
    assert_eq!(restarted.attempt(&me, first).await, "existing");
    assert_eq!(left(&restarted, key.reveal()).await, [600, 0]);

    restarted.clock.advance(1);
    assert_eq!(restarted.attempt(&me, fresh()).await, "new");
    assert_eq!(left(&restarted, key.reveal()).await, [599, 2]);
}

async fn a_team_month_ends_with_the_calendars(db: TestDatabase) {
    let app = App::built(&db, with_limits(|limits| limits.team_links_per_month = 1)).await;
    let me = app.holder_of(&app.new_key("agency", Tier::Team).await).await;
    // What is left of January, and then all of February.
    for rest in [DAY + 15 * HOUR, 28 * DAY] {
        assert_eq!(app.attempt(&me, fresh()).await, "new");
        assert_eq!(wait(app.shorten(&me, fresh()).await), rest);
        app.clock.advance(rest);
    }
}

async fn a_bulk_call_spends_one_for_each_item_or_nothing(db: TestDatabase) {
    let app = App::new(&db).await;
    let key = app.new_key("shop", Tier::Free).await;
    let me = app.holder_of(&key).await;
    app.shorten_all(&me, &["example.com", "example.com", "not a URL"]).await.unwrap();
    assert_eq!(left(&app, &key).await, [597, 997]);

    for _ in 0..5 {
        app.shorten_all(&me, &new_urls(100)).await.unwrap();
    }
    assert_eq!(wait(app.shorten_all(&me, &new_urls(98)).await), MINUTE);
    app.shorten_all(&me, &new_urls(97)).await.unwrap();
    assert_eq!(left(&app, &key).await, [0, 400]);

    app.clock.advance(MINUTE);
    for count in [100, 100, 100, 98] {
        app.shorten_all(&me, &new_urls(count)).await.unwrap();
    }
    let three = new_urls(3);
    assert_eq!(wait(app.shorten_all(&me, &three).await), 15 * HOUR - MINUTE);
    let all_bad = app.shorten_all(&app.holder_of(&key).await, &["?"; 3]).await;
    assert_eq!(wait(all_bad), 15 * HOUR - MINUTE);
    assert_eq!(left(&app, &key).await, [202, 2]);
    assert_eq!(app.attempt(&me, NewLink::to(&three[0])).await, "new");
}

async fn an_admin_key_has_no_limit(db: TestDatabase) {
    let app = App::built(&db, with_limits(|limits| limits.key_links_per_minute = 1)).await;
    let key = app.new_key("root", Tier::Admin).await;
    let admin = app.holder_of(&key).await;
    assert_eq!(app.shorten_all(&admin, &new_urls(5)).await.unwrap().allowance, None);
    assert_eq!(left(&app, &key).await, [0; 0]);
}
