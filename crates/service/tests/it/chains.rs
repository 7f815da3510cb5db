//! Following new keyless links in the background.

use shorthop_domain::Cause::{Block, Feed};
use shorthop_domain::RuleKind;
use shorthop_service::{Jobs, NewLink, input};
use shorthop_testkit::{TestDatabase, eventually, on_each_database};

use crate::app::{App, with_feeds};
use crate::sql::sql;

on_each_database!(a_listing_of_any_host_on_the_way_disables_the_link_then_or_later);

async fn jobs(app: &App, auto_moderate: bool) -> Jobs {
    let mut options = with_feeds(&[&app.write_feed("listed.example\n")]);
    options.auto_moderate = auto_moderate;
    app.start_jobs(options).await.unwrap()
}

fn wait_until_followed(db: &TestDatabase, all_but: &str) {
    let waiting = "SELECT (SELECT count(*) FROM arrivals) + (SELECT count(*) FROM chain_checks)";
    eventually("the checks", || sql(db, waiting) == [all_but]);
}

async fn a_listing_of_any_host_on_the_way_disables_the_link_then_or_later(db: TestDatabase) {
    let app = App::new(&db).await;
    for hop in ["off", "later", "owned", "edited"] {
        app.web.redirect(&format!("http://{hop}.example/"), "http://middle.example/");
    }
    app.web.redirect("http://middle.example/", "http://end.example/");
    app.web.redirect("http://now.example/", "http://listed.example/");
    let without = jobs(&app, false).await;
    let unfollowed = app.code("http://off.example").await;
    wait_until_followed(&db, "0");
    without.stop().await;

    let _jobs = jobs(&app, true).await;
    app.code("http://tarpit.example.net").await;
    let (now, later) =
        (app.code("http://now.example").await, app.code("http://later.example").await);
    let edited = app.code("http://edited.example").await;
    let owned =
        app.link_for(&app.customer("shop").await, NewLink::to("http://owned.example")).await;
    eventually("they are queued", || sql(&db, "SELECT count(*) FROM arrivals") == ["0"]);
    // Two visitors may be one sender, whose second link waits a second.
    app.clock.advance(5);
    wait_until_followed(&db, "1");
    assert_eq!(app.held_by(&now).await, [Feed]);
    assert_eq!(app.held_by(&later).await, []);
    let moved = input::from_form([("url", "elsewhere.example")]).unwrap();
    app.operator().edit(&edited, moved).await.unwrap();

    app.write_feed("listed.example\nmiddle.example\n");
    app.becomes_held_by(&later, &[Feed]).await;
    app.operator().add_rule(RuleKind::Block, "end.example").await.unwrap();
    assert_eq!(app.held_by(&later).await, [Block, Feed]);
    for code in [&unfollowed, &edited, &owned.code] {
        assert_eq!(app.held_by(code).await, [], "{code}");
    }
}
