//! Suspending an account.

use shorthop_blocklist::tenant_domain;
use shorthop_domain::Cause::{Operator, Suspension};
use shorthop_domain::Tier;
use shorthop_service::Shortener;
use shorthop_storage::SecondPass;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, MINUTE, fresh, new_address, new_urls, outcome};

on_each_database!(
    all_its_links_and_its_key_stop_until_it_is_resumed,
    a_suspended_account_gets_no_links_and_frees_those_that_it_loses,
);

async fn all_its_links_and_its_key_stop_until_it_is_resumed(db: TestDatabase) {
    let app = App::built(&db, |builder| builder.limits(None)).await;
    let (operator, key) = (app.operator(), app.new_key("abuser", Tier::Free).await);
    let (abuser, other) = (app.holder_of(&key).await, app.customer("other").await);
    let first = app.link_for(&abuser, fresh()).await.code;
    for _ in 0..10 {
        app.shorten_all(&abuser, &new_urls(100)).await.unwrap();
    }
    let spared = app.link_for(&other, fresh()).await.code;
    operator.disable(&first).await.unwrap();

    assert_eq!(operator.set_suspended("abuser", true).await.unwrap(), Some(1001));
    assert_eq!(operator.set_suspended("abuser", true).await.unwrap(), None);
    assert_eq!(outcome(app.authenticate(new_address(), Some(&key)).await), "invalid_key");
    assert_eq!(app.held_by(&spared).await, []);

    // Its key was checked before the suspension.
    let in_flight = app.link_for(&abuser, fresh()).await.code;
    app.clock.advance(MINUTE);
    SecondPass::run_due(app.store(), tenant_domain).await.unwrap();
    assert_eq!(operator.enable(&in_flight).await.unwrap().held_by, [Suspension]);

    assert_eq!(operator.set_suspended("abuser", false).await.unwrap(), Some(1002));
    assert_eq!(
        (app.held_by(&first).await, app.held_by(&in_flight).await),
        (vec![Operator], vec![])
    );
    assert_eq!(outcome(app.authenticate(new_address(), Some(&key)).await), "ok");
}

async fn a_suspended_account_gets_no_links_and_frees_those_that_it_loses(db: TestDatabase) {
    let app = App::new(&db).await;
    let (operator, admin) =
        (app.operator(), app.holder_of(&app.new_key("me", Tier::Admin).await).await);
    let codes = [app.link_for(&app.customer("abuser").await, fresh()).await.code];
    let as_admin = Shortener::operator(&app, &admin).unwrap();
    assert_eq!(outcome(as_admin.set_suspended("me", true).await), "invalid_parameter");
    as_admin.set_suspended("abuser", true).await.unwrap();

    let for_it = operator.acting_for("abuser").await.unwrap();
    assert_eq!(app.attempt(&for_it, fresh()).await, "invalid_parameter");
    operator.transfer(&codes, "me").await.unwrap();
    assert_eq!(app.held_by(&codes[0]).await, []);
    assert_eq!(outcome(operator.transfer(&codes, "abuser").await), "invalid_parameter");
}
