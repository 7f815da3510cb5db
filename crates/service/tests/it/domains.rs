//! Branded domains in the use cases that follow or check a link.

use shorthop_domain::{Cause, RuleKind};
use shorthop_service::input::from_form;
use shorthop_service::{Caller, NewLink};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, fresh, outcome, visitor};

on_each_database!(
    a_branded_link_is_expanded_from_storage_and_swept_like_any_other,
    a_link_and_the_removal_of_its_domain_never_both_succeed,
);

async fn add(app: &App, host: &str, fields: &[(&str, &str)]) -> &'static str {
    outcome(app.operator().add_domain(host, &from_form(fields.iter().copied()).unwrap()).await)
}

async fn a_branded_link_is_expanded_from_storage_and_swept_like_any_other(db: TestDatabase) {
    let app = App::new(&db).await;
    let shop = app.customer("shop").await;
    let urls = [("root", "http://end.example/home"), ("not_found", "http://end.example/lost")];
    add(&app, "shop.example", &[("account", "shop"), urls[0], urls[1]]).await;
    let wanted = NewLink::to("http://end.example/1").domain("shop.example").alias("a/b");
    let link = app.link_for(&shop, wanted).await;
    for (path, end) in [("A/b", "1"), ("a/b+", "1"), ("", "home"), ("absent", "lost")] {
        let chain = app.expand(&visitor(), &format!("shop.example/{path}")).await.unwrap().value;
        assert_eq!((chain.final_url, chain.redirects), (format!("http://end.example/{end}"), 1));
    }
    assert_eq!(app.try_url("SHOP.example./not/yet.made").await, "already_short");
    assert_eq!(outcome(app.report(&visitor(), "other.example/a/b", "").await), "invalid_code");

    app.operator().add_rule(RuleKind::Block, "end.example").await.unwrap();
    assert_eq!(app.held_by(&link.short_url).await, [Cause::Block]);
    assert_eq!(add(&app, "other.example", &urls).await, "unsafe_destination");
}

async fn a_link_and_the_removal_of_its_domain_never_both_succeed(db: TestDatabase) {
    let (app, caller) = (App::new(&db).await, Caller::operator());
    let other = app.another_node().await;
    let operator = other.operator();
    for round in 0..30 {
        let host = format!("n{round}.example");
        add(&app, &host, &[]).await;
        let removal = async {
            for _ in 0..round % 6 {
                other.check_ready().await.unwrap();
            }
            operator.remove_domain(&host).await
        };
        let (made, removed) = tokio::join!(app.shorten(&caller, fresh().domain(&host)), removal);
        assert_ne!(made.is_ok(), removed.is_ok(), "{made:?}");
        assert!(made.err().is_none_or(|refusal| refusal.refusal().field() == Some("domain")));
    }
}
