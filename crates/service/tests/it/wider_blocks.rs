//! Blocks on prefixes, blocks for those without a key, and several at once.

use shorthop_domain::{Cause, RuleKind};
use shorthop_service::{MAX_SUBJECTS, NewLink, RuleForm};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, outcome};

on_each_database!(
    a_prefix_disables_and_refuses_what_begins_so,
    an_anonymous_block_refuses_only_new_keyless_links,
    one_bad_subject_changes_nothing,
);

async fn a_prefix_disables_and_refuses_what_begins_so(db: TestDatabase) {
    let (app, form) = (App::new(&db).await, RuleForm::block(true, false));
    let (operator, prefixes) = (app.operator(), ["sites.example/view/evil", "sites.example/u/1"]);
    let covered = app.code("http://www.sites.example/view/evil/2").await;
    let beside = app.code("sites.example/view/fine").await;
    let effects = operator.add_rules(form, &prefixes).await.unwrap();
    assert_eq!(Vec::from_iter(effects.iter().map(|it| it.disabled)), [1, 0]);
    assert_eq!(
        (app.held_by(&covered).await, app.held_by(&beside).await),
        (vec![Cause::Block], vec![])
    );
    assert_eq!(operator.link(&covered).await.unwrap().history[0].detail, prefixes[0]);
    let shop = app.customer("shop").await;
    for url in ["www.sites.example/view/evil?x", "sites.example/u/12"] {
        assert_eq!(app.attempt(&shop, NewLink::to(url)).await, "unsafe_destination", "{url}");
    }

    let other_kind = operator.remove_rule(RuleKind::Block, prefixes[0]).await.unwrap_err();
    assert!(other_kind.to_string().contains("every URL that begins so"), "{other_kind}");
    assert_eq!(operator.remove_rules(form, &prefixes).await.unwrap()[0].restored, 1);
    assert_eq!(app.try_url("sites.example/u/12").await, "new");
}

async fn an_anonymous_block_refuses_only_new_keyless_links(db: TestDatabase) {
    let app = App::new(&db).await;
    let (old, shop) = (app.code("old.example.top").await, app.customer("shop").await);
    app.operator()
        .add_rules(RuleForm::block(false, true), &[".top", "bit.ly", "a.example/1"])
        .await
        .unwrap();
    app.operator().add_rules(RuleForm::block(true, true), &["b.example/1"]).await.unwrap();
    for url in ["new.example.top", "bit.ly/abc", "a.example/1", "b.example/12"] {
        assert_eq!(app.try_url(url).await, "unsafe_destination", "{url}");
        assert_eq!(app.attempt(&shop, NewLink::to(url)).await, "new", "{url}");
    }
    assert_eq!(
        [app.try_url("top.example").await, app.try_url("old.example.top").await],
        ["new", "existing"]
    );
    assert_eq!(app.held_by(&old).await, []);
}

async fn one_bad_subject_changes_nothing(db: TestDatabase) {
    let app = App::new(&db).await;
    let (operator, plain) = (app.operator(), RuleForm::from(RuleKind::Block));
    let refused = operator.add_rules(plain, &["a.example", "top"]).await.unwrap_err();
    assert!(refused.to_string().contains("only for links without a key"), "{refused}");
    let long = format!("a.example/{}", "a".repeat(2000));
    assert_eq!(
        outcome(operator.add_rules(RuleForm::block(true, false), &[&long]).await),
        "invalid_parameter"
    );
    assert_eq!(
        outcome(operator.add_rules(plain, &["a.example"; MAX_SUBJECTS + 1]).await),
        "invalid_parameter"
    );
    assert_eq!(operator.rules(RuleKind::Block).await.unwrap(), []);

    assert_eq!(operator.add_rules(plain, &["a.example"; MAX_SUBJECTS]).await.unwrap().len(), 1);
    assert_eq!(
        outcome(operator.remove_rules(plain, &["a.example", "b.example"]).await),
        "not_found"
    );
    assert_eq!(operator.rules(RuleKind::Block).await.unwrap().len(), 1);
}
