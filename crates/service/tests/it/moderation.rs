//! The operator's own decisions, which need no running job.

use shorthop_domain::Action::{Held, Released};
use shorthop_domain::Cause;
use shorthop_domain::RuleKind::{Allow, Block};
use shorthop_service::{Caller, NewLink};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, HOUR, outcome, visitor};

on_each_database!(
    disabling_refuses_the_destination_and_spares_other_links_to_it,
    disabling_only_the_link_lets_its_destination_have_a_new_one,
    a_blocked_domain_loses_all_its_links_until_the_block_goes,
    a_blocked_url_loses_its_links_whatever_their_fragment,
    each_cause_lifts_only_its_own_hold,
);

async fn disabling_refuses_the_destination_and_spares_other_links_to_it(db: TestDatabase) {
    let app = App::new(&db).await;
    let (code, twin) = (app.code("example.com/prize").await, app.code("example.com/prize#2").await);
    app.operator().disable(&code).await.unwrap();

    assert_eq!(outcome(app.lookup(&visitor(), &code).await), "not_found");
    assert_eq!(outcome(app.lookup(&visitor(), &twin).await), "ok");
    for url in ["example.com/prize", "example.com./prize#3"] {
        assert_eq!(app.try_url(url).await, "unsafe_destination", "{url}");
    }
    assert_eq!(app.try_url("example.com/prize?other").await, "new");

    app.operator().enable(&code).await.unwrap();
    assert_eq!(app.code("example.com/prize").await, code);
}

async fn disabling_only_the_link_lets_its_destination_have_a_new_one(db: TestDatabase) {
    let app = App::new(&db).await;
    let old = app.code("example.com/fine").await;
    app.operator().disable(&old).await.unwrap();
    app.operator().disable_only(&old).await.unwrap();
    let new = app.code("example.com/fine").await;
    assert_ne!(new, old);

    app.operator().enable(&old).await.unwrap();
    assert_eq!(app.code("example.com/fine").await, new);
}

async fn a_blocked_domain_loses_all_its_links_until_the_block_goes(db: TestDatabase) {
    let (app, everyone) = (App::new(&db).await, Caller::operator());
    // More than a sweep takes in one step.
    for batch in 0..11 {
        let urls = Vec::from_iter((0..100).map(|n| format!("www.spam.example/{batch}/{n}")));
        app.shorten_all(&everyone, &urls).await.unwrap();
    }
    let (inside, outside) = (app.code("spam.example").await, app.code("nospam.example").await);

    assert_eq!(app.operator().preview_block("spam.example").await.unwrap().disabled, 1101);
    assert_eq!(app.held_by(&inside).await, []);
    assert_eq!(app.operator().add_rule(Block, "*.SPAM.example.").await.unwrap().disabled, 1101);
    assert_eq!(app.operator().add_rule(Allow, "spam.example").await.unwrap().restored, 0);
    assert_eq!(
        (app.held_by(&inside).await, app.held_by(&outside).await),
        (vec![Cause::Block], vec![])
    );
    assert_eq!(app.another_node().await.try_url("new.spam.example").await, "unsafe_destination");

    assert_eq!(app.operator().remove_rule(Block, "spam.example").await.unwrap().restored, 1101);
    assert_eq!(app.code("spam.example").await, inside);
    assert_eq!(outcome(app.operator().remove_rule(Block, "spam.example").await), "not_found");
}

async fn a_blocked_url_loses_its_links_whatever_their_fragment(db: TestDatabase) {
    let app = App::new(&db).await;
    let (hit, spared) =
        (app.code("forms.example/f/1#top").await, app.code("forms.example/f/12").await);
    assert_eq!(app.operator().add_rule(Block, "forms.example/f/1").await.unwrap().disabled, 1);
    assert_eq!((app.held_by(&hit).await, app.held_by(&spared).await), (vec![Cause::Block], vec![]));
    assert_eq!(app.try_url("forms.example/f/1#end").await, "unsafe_destination");

    assert_eq!(
        outcome(app.operator().add_rule(Allow, "forms.example/f/1").await),
        "invalid_parameter"
    );
    assert_eq!(app.operator().remove_rule(Block, "forms.example/f/1").await.unwrap().restored, 1);
}

async fn each_cause_lifts_only_its_own_hold(db: TestDatabase) {
    let app = App::new(&db).await;
    let (operator, owner) = (app.operator(), app.customer("shop").await);
    let code = app.link_for(&owner, NewLink::to("a.spam.example")).await.code;
    operator.disable(&code).await.unwrap();
    assert_eq!(operator.add_rule(Block, "spam.example").await.unwrap().disabled, 0);
    operator.add_rule(Block, "a.spam.example").await.unwrap();
    app.delete_link(&owner, &code).await.unwrap();

    app.clock.advance(HOUR);
    assert_eq!(operator.remove_rule(Block, "spam.example").await.unwrap().restored, 0);
    assert_eq!(operator.enable(&code).await.unwrap().held_by, [Cause::Block, Cause::Owner]);
    assert_eq!(operator.undelete(&code).await.unwrap().held_by, [Cause::Block]);
    assert_eq!(operator.remove_rule(Block, "a.spam.example").await.unwrap().restored, 1);

    let history = operator.link(&code).await.unwrap().history;
    let steps = Vec::from_iter(history.iter().map(|event| (event.action, event.cause)));
    let held = [Cause::Operator, Cause::Block, Cause::Block, Cause::Owner].map(|it| (Held, it));
    let released =
        [Cause::Block, Cause::Operator, Cause::Owner, Cause::Block].map(|it| (Released, it));
    assert_eq!(steps, [held, released].concat());
    assert_eq!(history[4].at.duration_since(history[3].at).as_secs(), HOUR);
    assert_eq!(history[4].detail, "spam.example");
}
