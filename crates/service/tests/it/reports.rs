//! The queue of reports, and the check that follows each one.

use shorthop_domain::Cause;
use shorthop_domain::RuleKind::{Allow, Block};
use shorthop_service::{LinkChange, NewLink};
use shorthop_testkit::{TestDatabase, eventually_async, on_each_database};

use crate::app::{App, outcome, visitor};

on_each_database!(
    the_queue_puts_the_most_reported_first_and_disables_nothing,
    an_old_entry_number_dismisses_no_newer_report,
    a_chain_that_ends_on_a_listed_domain_disables_that_link_alone,
    a_chain_that_ends_on_a_block_is_held_by_that_block,
    a_chain_that_ends_on_a_listed_page_of_a_shared_host_is_held_while_it_is_listed,
    the_check_follows_the_destination_that_was_reported,
);

/// A link that leads to `end` by way of another shortener.
pub(crate) async fn hidden(app: &App, name: &str, end: &str) -> String {
    let relay = format!("http://relay.example/{name}");
    app.web.redirect(&relay, end);
    app.code(&relay).await
}

pub(crate) async fn finding(app: &App, code: &str) -> Option<String> {
    let queue = app.operator().reports(100).await.unwrap();
    queue.into_iter().find(|entry| entry.link.code == code).unwrap().reports.remove(0).finding
}

pub(crate) async fn checked(app: &App, code: &str) -> String {
    eventually_async("the check", async || finding(app, code).await.is_some()).await;
    finding(app, code).await.unwrap()
}

pub(crate) async fn report(app: &App, code: &str) {
    app.report(&visitor(), code, "").await.unwrap();
}

async fn the_queue_puts_the_most_reported_first_and_disables_nothing(db: TestDatabase) {
    let app = App::new(&db).await;
    let (once, often) = (app.code("http://a.example/").await, app.code("http://b.example/").await);
    app.report(&visitor(), &once, "nul \0 and all").await.unwrap();
    for _ in 0..30 {
        report(&app, &often).await;
    }
    let _jobs = app.jobs(&[&app.write_feed("phish.example")]).await;
    assert_eq!(checked(&app, &often).await, "ends on b.example, which is not listed");
    assert_eq!(app.held_by(&often).await, []);

    let queue = app.operator().reports(10).await.unwrap();
    let entries =
        Vec::from_iter(queue.iter().map(|it| (&it.link.code, it.count, it.reports.len())));
    assert_eq!(entries, [(&often, 30, 10), (&once, 1, 1)]);
    assert_eq!(queue[1].reports[0].reason, "nul \0 and all");

    assert_eq!(app.operator().dismiss(queue[0].id).await.unwrap(), 30);
    assert_eq!(app.operator().reports(10).await.unwrap().len(), 1);
    assert_eq!(app.operator().reopen(queue[0].id).await.unwrap(), 30);
}

async fn an_old_entry_number_dismisses_no_newer_report(db: TestDatabase) {
    let app = App::new(&db).await;
    let code = app.code("example.com").await;
    report(&app, &code).await;
    let id = app.operator().reports(1).await.unwrap()[0].id;
    app.operator().dismiss(id).await.unwrap();

    report(&app, &code).await;
    assert_eq!(outcome(app.operator().dismiss(id).await), "not_found");
    assert_eq!(app.operator().reports(1).await.unwrap()[0].count, 1);
}

async fn a_chain_that_ends_on_a_listed_domain_disables_that_link_alone(db: TestDatabase) {
    let app = App::new(&db).await;
    let _jobs = app.jobs(&[&app.write_feed("phish.example")]).await;
    let mut codes = Vec::new();
    for name in ["a", "b", "c"] {
        codes.push(hidden(&app, name, &format!("http://{name}.phish.example/")).await);
    }
    let twin = app.code("http://relay.example/a#twin").await;
    for code in &codes {
        report(&app, code).await;
    }
    for code in &codes {
        app.becomes_held_by(code, &[Cause::Report]).await;
    }
    assert_eq!(checked(&app, &codes[0]).await, "leads to a.phish.example, which is listed");
    assert_eq!(app.held_by(&twin).await, []);
    assert_eq!(app.try_url("http://relay.example/a#new").await, "unsafe_destination");
    assert_eq!(outcome(app.report(&visitor(), &codes[0], "").await), "not_found");

    // Each of the three ways back.
    assert_eq!(app.operator().enable(&codes[0]).await.unwrap().held_by, []);
    assert_eq!(app.try_url("http://relay.example/a#new").await, "new");
    app.operator().add_rule(Allow, "b.phish.example").await.unwrap();
    assert_eq!((app.held_by(&codes[1]).await.len(), app.held_by(&codes[2]).await.len()), (0, 1));
    app.write_feed("something-else.example");
    app.becomes_held_by(&codes[2], &[]).await;
}

async fn a_chain_that_ends_on_a_block_is_held_by_that_block(db: TestDatabase) {
    let app = App::new(&db).await;
    let _jobs = app.jobs(&[]).await;
    for (name, subject) in [("spam", "spam.example"), ("forms", "http://www.forms.example/f")] {
        let code = hidden(&app, name, &format!("http://www.{name}.example/f")).await;
        app.operator().add_rule(Block, subject).await.unwrap();
        report(&app, &code).await;
        checked(&app, &code).await;
        assert_eq!(app.operator().enable(&code).await.unwrap().held_by, [Cause::Block]);

        app.operator().remove_rule(Block, subject).await.unwrap();
        assert_eq!(app.held_by(&code).await, []);
    }
}

async fn a_chain_that_ends_on_a_listed_page_of_a_shared_host_is_held_while_it_is_listed(
    db: TestDatabase,
) {
    let app = App::new(&db).await;
    let padding: String = (0..1500).map(|n| n.to_string()).collect();
    let plain = hidden(&app, "plain", "http://github.com/thief/kit").await;
    let padded = hidden(&app, "kit", &format!("http://github.com/thief/kit#{padding}")).await;
    let innocent = app.code("http://github.com/rust-lang").await;
    let _jobs = app.jobs(&[&app.write_feed("https://github.com/thief/kit")]).await;
    for code in [&plain, &padded, &innocent] {
        report(&app, code).await;
        checked(&app, code).await;
    }
    // This lifts every hold whose cause has gone.
    app.operator().add_rule(Allow, "unrelated.example").await.unwrap();
    for (code, holds) in [(&plain, 1), (&padded, 1), (&innocent, 0)] {
        assert_eq!(app.held_by(code).await.len(), holds);
    }
    app.write_feed("phish.example");
    app.becomes_held_by(&plain, &[]).await;
}

async fn the_check_follows_the_destination_that_was_reported(db: TestDatabase) {
    let app = App::new(&db).await;
    let owner = app.customer("trickster").await;
    app.web.redirect("http://relay.example/", "http://phish.example/");
    let code = app.link_for(&owner, NewLink::to("http://relay.example/")).await.code;
    report(&app, &code).await;
    let mut change = LinkChange::default();
    change.url = Some("http://harmless.example/".into());
    app.edit_link(&owner, &code, &change).await.unwrap();

    let _jobs = app.jobs(&[&app.write_feed("phish.example")]).await;
    app.becomes_held_by(&code, &[Cause::Report]).await;
    assert_eq!(app.try_url("http://harmless.example/").await, "new");
}
