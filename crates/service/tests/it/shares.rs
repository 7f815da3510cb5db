//! What one client can use up, of its own allowance and of what all share.

use futures_util::future::{join, join_all};
use shorthop_domain::{Action, RuleKind, Tier};
use shorthop_service::{LinkChange, NewLink};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, DAY, fresh, new_address, new_urls, outcome, visitor, wait, with_limits};

on_each_database!(
    repeats_that_are_under_way_keep_no_new_link_from_an_address,
    repeats_that_are_under_way_keep_no_new_link_from_a_key,
    new_links_that_come_at_once_get_exactly_the_allowance,
    a_days_edits_are_counted_by_their_size,
    a_history_keeps_the_first_and_the_latest_edits_of_each_kind,
);

fn to(url: &str) -> LinkChange {
    let mut change = LinkChange::default();
    change.url = Some(url.to_owned());
    change
}

fn longest_url(number: usize) -> String {
    format!("https://example.com/{number}/{}", "🔗".repeat(4000))
}

async fn repeats_that_are_under_way_keep_no_new_link_from_an_address(db: TestDatabase) {
    let app = App::new(&db).await;
    for exists in [true, false] {
        let (me, repeated) = (visitor(), fresh());
        if exists {
            app.link_for(&visitor(), repeated.clone()).await;
        }
        let wanted = std::iter::repeat_n(repeated, 30).chain([fresh()]);
        let outcomes = join_all(wanted.map(|link| app.attempt(&me, link))).await;
        assert_eq!(outcomes[30], "new");
        let repeats = outcomes.iter().filter(|outcome| **outcome == "existing").count();
        assert_eq!(repeats, if exists { 30 } else { 29 }, "{outcomes:?}");
    }
}

async fn repeats_that_are_under_way_keep_no_new_link_from_a_key(db: TestDatabase) {
    let app = App::built(&db, with_limits(|limits| limits.free_links_per_day = 11)).await;
    let (me, repeated) = (app.customer("shop").await, fresh());
    app.link_for(&me, repeated.clone()).await;
    let wanted = std::iter::repeat_n(repeated, 40).chain([fresh()]);
    let (singles, urls) = (join_all(wanted.map(|link| app.attempt(&me, link))), new_urls(9));
    let (outcomes, bulk) = join(singles, app.shorten_all(&me, &urls)).await;
    assert_eq!(outcomes, [vec!["existing"; 40], vec!["new"]].concat());
    assert_eq!(outcome(bulk), "ok");
    assert_eq!(app.attempt(&me, fresh()).await, "rate_limited");
}

async fn new_links_that_come_at_once_get_exactly_the_allowance(db: TestDatabase) {
    let app = App::built(&db, with_limits(|limits| limits.free_links_per_day = 10)).await;
    for (me, allowed) in [(visitor(), 20), (app.customer("shop").await, 10)] {
        let pairs = new_urls(40).into_iter().flat_map(|url| [NewLink::to(&url), NewLink::to(url)]);
        let outcomes = join_all(pairs.map(|link| app.attempt(&me, link))).await;
        assert_eq!(outcomes.iter().filter(|outcome| **outcome == "new").count(), allowed);
    }
}

async fn a_days_edits_are_counted_by_their_size(db: TestDatabase) {
    let app = App::built(&db, with_limits(|limits| limits.free_edits_per_day = 143)).await;
    let (me, team) = (app.customer("shop").await, app.new_key("team", Tier::Team).await);
    let team = app.authenticate(new_address(), Some(&team)).await.unwrap();
    app.link_for(&me, fresh().alias("mine")).await;
    app.link_for(&team, fresh().alias("theirs")).await;

    app.operator().add_rule(RuleKind::Block, "bad.example").await.unwrap();
    let refused = to(&longest_url(0).replace("example.com", "bad.example"));
    assert_eq!(outcome(app.edit_link(&me, "mine", &refused).await), "unsafe_destination");
    // That cost nothing. These cost 1, then 47 for one such URL in the history, and 94 for two.
    for url in ["example.com/short".to_owned(), longest_url(1), longest_url(2)] {
        app.edit_link(&me, "mine", &to(&url)).await.unwrap();
    }
    assert_eq!(wait(app.edit_link(&me, "mine", &to("example.com/3")).await), DAY);
    assert_eq!(outcome(app.edit_link(&me, "mine", &to(&longest_url(2))).await), "ok", "a retry");
    assert_eq!(outcome(app.edit_link(&me, "mine", &to("not a url")).await), "invalid_url");
    for number in 0..4 {
        app.edit_link(&team, "theirs", &to(&longest_url(number))).await.unwrap();
    }
    assert_eq!(outcome(app.delete_link(&me, "mine").await), "ok");
}

async fn a_history_keeps_the_first_and_the_latest_edits_of_each_kind(db: TestDatabase) {
    let app = App::new(&db).await;
    let me = app.customer("shop").await;
    app.link_for(&me, NewLink::to("example.com/original").alias("menu")).await;
    for number in 0..8 {
        app.edit_link(&me, "menu", &to(&longest_url(number))).await.unwrap();
    }
    for number in 0..203 {
        let mut change = LinkChange::default();
        change.title = Some(number.to_string());
        app.edit_link(&me, "menu", &change).await.unwrap();
    }
    let id = app.store().targets(vec!["menu".into()]).await.unwrap()[0].id;
    let history = app.store().history(id).await.unwrap();
    let beginnings = |action, length| -> Vec<String> {
        let events = history.iter().filter(|event| event.action == action);
        events.map(|event| event.detail.chars().take(length).collect()).collect()
    };
    let old_urls = ["or", "5/", "6/"].map(|path| format!("https://example.com/{path}"));
    assert_eq!(beginnings(Action::Edited, 22), old_urls);
    let titles = [0].into_iter().chain(3..203).map(|number| format!("title “{number}”"));
    assert_eq!(beginnings(Action::Relabelled, 22), Vec::from_iter(titles));
}
