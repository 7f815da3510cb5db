//! Recognising the instance's own links, and showing one to the operator.

use shorthop_service::Caller;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, fresh};

on_each_database!(www_before_the_short_host_is_the_same_link);

async fn www_before_the_short_host_is_the_same_link(db: TestDatabase) {
    let app = App::new(&db).await;
    let code = app.code("example.com/page").await;
    let www = format!("https://www.{}", app.short_base().authority());
    assert_eq!(app.try_url(&format!("{www}/not-yet-made")).await, "already_short");
    let found = app.lookup(&Caller::operator(), &format!("{www}/{code}")).await.unwrap();
    assert_eq!(found.value.code, code);
}

#[tokio::test(flavor = "multi_thread")]
async fn showing_a_link_reads_no_account_but_its_owners() {
    let db = TestDatabase::postgres();
    let app = App::new(&db).await;
    let link = app.link_for(&app.customer("shop").await, fresh()).await;
    app.customer("other").await;
    // Whatever reads this row now fails.
    db.sql("ALTER TABLE accounts ALTER name DROP NOT NULL");
    db.sql("UPDATE accounts SET name = NULL WHERE name = 'other'");
    assert!(app.operator().accounts().await.is_err());
    assert_eq!(app.operator().link(&link.code).await.unwrap().owner.as_deref(), Some("shop"));
}
