//! What a feed does to new and existing links.

use shorthop_domain::Cause::{Feed, Operator, Owner};
use shorthop_domain::RuleKind::{Allow, Block};
use shorthop_service::{NewLink, StartError};
use shorthop_testkit::{TestDatabase, eventually_async, on_each_database};

use crate::app::{App, visitor, with_feeds};

on_each_database!(
    a_file_protects_every_node_from_the_start,
    links_follow_the_feed_but_peoples_decisions_stand,
    an_allow_overrides_the_feed_while_it_lasts,
    a_feed_that_has_not_loaded_lifts_nothing,
    a_missing_file_stops_the_start_unless_it_has_a_copy,
    a_link_made_by_a_node_with_the_old_list_is_swept_later,
    another_node_takes_over_the_jobs,
);

async fn a_file_protects_every_node_from_the_start(db: TestDatabase) {
    let app = App::new(&db).await;
    let _jobs = app.jobs(&[&app.write_feed("phish.example\nhttps://github.com/thief/kit\n")]).await;
    for node in [&app, &app.another_node().await] {
        assert_eq!(node.try_url("login.PHISH.example.:8443/x").await, "unsafe_destination");
        assert_eq!(node.try_url("github.com/thief/kit").await, "unsafe_destination");
        let bulk = node.shorten_all(&visitor(), &["phish.example", "github.com/rust-lang"]).await;
        let refusals =
            bulk.unwrap().value.into_iter().map(|it| it.err().map(|it| it.code().as_str()));
        assert_eq!(refusals.collect::<Vec<_>>(), [Some("unsafe_destination"), None]);
        assert_eq!((node.safety().domains, node.safety().fresh), (2, true));
    }
}

async fn links_follow_the_feed_but_peoples_decisions_stand(db: TestDatabase) {
    let app = App::new(&db).await;
    let owner = app.customer("shop").await;
    let (plain, disabled) =
        (app.code("www.phish.example/1").await, app.code("phish.example/2").await);
    let deleted = app.link_for(&owner, NewLink::to("phish.example/3")).await.code;
    let later = app.code("later.example").await;
    app.operator().disable(&disabled).await.unwrap();
    app.delete_link(&owner, &deleted).await.unwrap();

    let _jobs = app.jobs(&[&app.write_feed("phish.example\n")]).await;
    app.becomes_held_by(&plain, &[Feed]).await;
    app.becomes_held_by(&disabled, &[Operator, Feed]).await;
    assert_eq!(app.operator().enable(&plain).await.unwrap().held_by, [Feed]);

    app.write_feed("later.example\nother.example\n");
    app.becomes_held_by(&later, &[Feed]).await;
    app.becomes_held_by(&plain, &[]).await;
    app.becomes_held_by(&disabled, &[Operator]).await;
    app.becomes_held_by(&deleted, &[Owner]).await;
    assert_eq!(app.code("www.phish.example/1").await, plain);
}

async fn an_allow_overrides_the_feed_while_it_lasts(db: TestDatabase) {
    let app = App::new(&db).await;
    let (good, bad) = (app.code("good.host.example").await, app.code("bad.host.example").await);
    let jobs = app.jobs(&[&app.write_feed("host.example")]).await;
    app.becomes_held_by(&good, &[Feed]).await;
    jobs.stop().await;

    let allowed = app.operator().add_rule(Allow, "https://good.host.example/").await.unwrap();
    assert_eq!((allowed.restored, app.held_by(&bad).await), (1, vec![Feed]));
    assert_eq!(app.try_url("www.good.host.example").await, "new");
    assert_eq!(app.operator().remove_rule(Allow, "good.host.example").await.unwrap().disabled, 2);
}

async fn a_feed_that_has_not_loaded_lifts_nothing(db: TestDatabase) {
    let app = App::new(&db).await;
    let code = app.code("phish.example").await;
    let jobs = app.jobs(&[&app.write_feed("phish.example")]).await;
    app.becomes_held_by(&code, &[Feed]).await;
    jobs.stop().await;

    let unreadable = app.feed_path().with_file_name("other.txt");
    std::fs::write(&unreadable, "<html>Sign in to download</html>").unwrap();
    for feeds in [&[unreadable.to_str().unwrap()][..], &[]] {
        app.jobs(feeds).await.stop().await;
        assert_eq!((app.safety().domains, app.safety().fresh), (0, feeds.is_empty()));
        // Removing a rule lifts every hold whose cause has gone.
        app.operator().add_rule(Block, "unrelated.example").await.unwrap();
        app.operator().remove_rule(Block, "unrelated.example").await.unwrap();
        assert_eq!(app.held_by(&code).await, [Feed]);
    }
    assert_eq!(app.operator().add_rule(Allow, "phish.example").await.unwrap().restored, 1);
}

async fn a_missing_file_stops_the_start_unless_it_has_a_copy(db: TestDatabase) {
    let app = App::new(&db).await;
    let feed = app.write_feed("phish.example");
    app.jobs(&[&feed]).await.stop().await;

    let mistyped = app.start_jobs(with_feeds(&[&format!("{feed}x")])).await;
    assert!(matches!(mistyped, Err(StartError::Feed(..))));

    std::fs::remove_file(&feed).unwrap();
    let restarted = app.another_node().await;
    let _jobs = restarted.jobs(&[&feed]).await;
    assert_eq!(restarted.try_url("phish.example").await, "unsafe_destination");
    assert!(restarted.operator().feeds().await.unwrap()[0].error.is_some());
}

async fn a_link_made_by_a_node_with_the_old_list_is_swept_later(db: TestDatabase) {
    let app = App::new(&db).await;
    let (behind, early) = (app.another_node().await, app.code("phish.example/early").await);
    let _jobs = app.jobs(&[&app.write_feed("phish.example")]).await;
    app.becomes_held_by(&early, &[Feed]).await;

    let late = behind.code("phish.example/late").await;
    app.clock.advance(8);
    app.becomes_held_by(&late, &[Feed]).await;
}

async fn another_node_takes_over_the_jobs(db: TestDatabase) {
    let app = App::new(&db).await;
    let sweeps = async |host: &str, seconds_per_look| {
        let (node, code) = (app.another_node().await, app.code(host).await);
        let jobs = node.jobs(&[&app.write_feed(host)]).await;
        eventually_async(host, async || {
            app.clock.advance(seconds_per_look);
            app.held_by(&code).await == [Feed]
        })
        .await;
        jobs
    };
    sweeps("first.example", 0).await.stop().await;
    // No time passes, so the lease was given up. After a crash it has to lapse.
    drop(sweeps("second.example", 0).await);
    sweeps("last.example", 1).await.stop().await;
}
