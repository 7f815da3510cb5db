//! The console's decisions beside the jobs, which change the same links.

use shorthop_domain::Cause::{Feed, Operator, Report};
use shorthop_domain::RuleKind::{Allow, Block};
use shorthop_service::Caller;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, new_urls};
use crate::reports::{checked, hidden, report};

on_each_database!(
    a_rule_s_count_and_author_are_true_while_other_nodes_sweep,
    undoing_leaves_or_puts_back_the_hold_of_a_report,
);

async fn history(app: &App, code: &str) -> Vec<String> {
    let detail = app.operator().link(code).await.unwrap();
    detail.history.iter().map(|event| detail.describe(event)).collect()
}

async fn a_rule_s_count_and_author_are_true_while_other_nodes_sweep(db: TestDatabase) {
    let (app, mut codes) = (App::new(&db).await, Vec::new());
    for _ in 0..50 {
        let made = app.shorten_all(&Caller::operator(), &new_urls(100)).await.unwrap().value;
        codes.push(made[0].as_ref().unwrap().link.code.clone());
    }
    let (other, operator) = (app.another_node().await, app.operator());
    let _jobs = other.jobs(&[]).await;
    assert_eq!(operator.add_rule(Block, "example.com").await.unwrap().disabled, 5000);
    assert_eq!(operator.remove_rule(Block, "example.com").await.unwrap().restored, 5000);
    for code in codes {
        let by_the_operator = [
            "disabled by a block that the operator applied",
            "released by the operator from a hold by a block",
        ];
        assert_eq!(history(&app, &code).await, by_the_operator);
    }
}

async fn undoing_leaves_or_puts_back_the_hold_of_a_report(db: TestDatabase) {
    let app = App::new(&db).await;
    let (direct, operator) = (app.code("http://phish.example/").await, app.operator());
    let _jobs = app.jobs(&[&app.write_feed("phish.example")]).await;
    app.becomes_held_by(&direct, &[Feed]).await;
    let relayed = hidden(&app, "bait", "http://phish.example/").await;
    report(&app, &relayed).await;
    checked(&app, &relayed).await;

    let disabled = operator.carry_out(operator.to_disable(&relayed, None).await.unwrap()).await;
    assert!(app.held_by(&relayed).await.contains(&Operator));
    operator.carry_out(disabled.unwrap().undo.unwrap()).await.unwrap();
    assert_eq!(app.held_by(&relayed).await, [Report]);

    let allowed =
        operator.carry_out(operator.to_add_rules(Allow.into(), &["phish.example"]).unwrap()).await;
    assert_eq!(app.held_by(&relayed).await, []);
    let released = history(&app, &direct).await.pop().unwrap();
    assert_eq!(released, "released by the operator from a hold by a feed");
    operator.carry_out(allowed.unwrap().undo.unwrap()).await.unwrap();
    assert_eq!(
        (app.held_by(&direct).await, app.held_by(&relayed).await),
        (vec![Feed], vec![Report])
    );
}
