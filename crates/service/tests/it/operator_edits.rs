//! The operator changes anyone's link, and gives links to accounts.

use shorthop_domain::{Cause, RuleKind, Tier};
use shorthop_service::input::{self, EditRequest};
use shorthop_service::{Caller, LinkChange, NewLink};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, fresh, outcome, with_limits};
use crate::labels::{labels, tags};

on_each_database!(
    any_link_can_be_repointed_but_not_to_somewhere_unsafe,
    repointing_lifts_only_the_holds_against_the_old_destination,
    a_link_moves_to_an_account_with_its_labels,
    links_made_for_an_account_spend_none_of_its_allowance,
    the_history_tells_who_acted_from_what_held_the_link,
);

fn to(url: &str) -> EditRequest {
    input::from_form([("url", url)]).unwrap()
}

async fn history(app: &App, code: &str) -> Vec<String> {
    let detail = app.operator().link(code).await.unwrap();
    detail.history.iter().map(|event| detail.describe(event)).collect()
}

async fn any_link_can_be_repointed_but_not_to_somewhere_unsafe(db: TestDatabase) {
    let app = App::new(&db).await;
    let (operator, code) = (app.operator(), app.code("example.com/old").await);
    operator.add_rule(RuleKind::Block, "bad.example").await.unwrap();
    for (url, refusal) in [
        ("www.bad.example", "unsafe_destination"),
        ("localhost", "invalid_url"),
        ("go.example.org/other", "already_short"),
    ] {
        assert_eq!(outcome(operator.edit(&code, to(url)).await), refusal);
    }
    let edited = operator.edit(&code, to("example.com/new")).await.unwrap();
    assert_eq!(edited.link.url, "https://example.com/new");
    assert_eq!(history(&app, &code).await, ["edited by the operator"]);
    assert_eq!(
        [app.try_url("example.com/old").await, app.try_url("example.com/new").await],
        ["new"; 2]
    );
}

async fn repointing_lifts_only_the_holds_against_the_old_destination(db: TestDatabase) {
    let app = App::new(&db).await;
    let operator = app.operator();
    let (flyer, scam) = (app.code("sold.example/a").await, app.code("sold.example/b").await);
    operator.add_rule(RuleKind::Block, "sold.example").await.unwrap();
    operator.disable(&scam).await.unwrap();

    operator.edit(&flyer, input::from_form([("title", "Flyer")]).unwrap()).await.unwrap();
    assert_eq!(app.held_by(&flyer).await, [Cause::Block]);
    assert_eq!(operator.edit(&flyer, to("example.com")).await.unwrap().held_by, []);
    assert_eq!(operator.edit(&scam, to("example.com")).await.unwrap().held_by, [Cause::Operator]);
}

async fn a_link_moves_to_an_account_with_its_labels(db: TestDatabase) {
    let app = App::new(&db).await;
    let (old, new) = (app.customer("old").await, app.customer("new").await);
    app.link_for(&new, fresh().tags(["PRINT"])).await;
    let wanted = NewLink::to("example.com/menu").title("Menu").tags(["q1", "print"]);
    let codes = [app.link_for(&old, wanted.clone()).await.code, app.code("example.com/free").await];
    let operator = app.operator();

    let with_typo = [codes[0].clone(), "absent".to_owned()];
    assert_eq!(outcome(operator.transfer(&with_typo, "new").await), "not_found");
    assert_eq!(outcome(operator.transfer(&codes, "nobody").await), "not_found");
    assert_eq!(tags(&app, &old).await, "print:1 q1:1");

    let twice = [&codes[..], &codes[..]].concat();
    assert_eq!(operator.transfer(&twice, "new").await.unwrap(), 2);
    assert_eq!(operator.transfer(&codes, "new").await.unwrap(), 0);
    assert_eq!(labels(&app.own_link(&new, &codes[0]).await.unwrap().value), "Menu [q1 PRINT]");
    assert_eq!([tags(&app, &old).await, tags(&app, &new).await], ["", "PRINT:2 q1:1"]);
    assert_eq!(outcome(app.own_link(&old, &codes[0]).await), "not_found");
    assert_eq!(operator.link(&codes[0]).await.unwrap().history[0].detail, "from old to new");

    // Neither former holder is handed a link that someone else now controls.
    assert_eq!(
        [app.attempt(&old, wanted).await, app.try_url("example.com/free").await],
        ["new"; 2]
    );
}

async fn links_made_for_an_account_spend_none_of_its_allowance(db: TestDatabase) {
    let app = App::built(&db, with_limits(|it| it.free_links_per_day = 1)).await;
    let shop = app.customer("shop").await;
    let for_shop = app.operator().acting_for("shop").await.unwrap();
    let wanted = fresh();
    assert_eq!(app.attempt(&for_shop, wanted.clone()).await, "new");
    assert_eq!(app.attempt(&shop, wanted).await, "existing");
    assert_eq!(app.attempt(&shop, fresh()).await, "new");
    assert_eq!(app.attempt(&shop, fresh()).await, "rate_limited");
    assert_eq!(app.attempt(&for_shop, fresh()).await, "new");
}

async fn the_history_tells_who_acted_from_what_held_the_link(db: TestDatabase) {
    let app = App::new(&db).await;
    let (shop, _) = (app.customer("shop").await, app.customer("heir").await);
    let admin: Caller = app.holder_of(&app.new_key("night", Tier::Admin).await).await;
    let console = (*app).operator(&admin).unwrap();
    let code = app.link_for(&shop, fresh()).await.code;

    let mut change = LinkChange::default();
    change.url = Some("shop.example".into());
    app.edit_link(&shop, &code, &change).await.unwrap();
    app.delete_link(&shop, &code).await.unwrap();
    console.undelete(&code).await.unwrap();
    app.operator().add_rule(RuleKind::Block, "shop.example").await.unwrap();
    app.operator().transfer(std::slice::from_ref(&code), "heir").await.unwrap();
    assert_eq!(
        history(&app, &code).await,
        [
            "edited by its former owner (shop)",
            "disabled by its former owner (shop)",
            "released by the operator (night) from a hold by its owner",
            "disabled by a block that the operator applied",
            "transferred by the operator",
        ]
    );
}
