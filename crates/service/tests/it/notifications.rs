//! Telling the operator.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use shorthop_service::{NewLink, Notifier};
use shorthop_storage::News;
use shorthop_testkit::{TestDatabase, eventually_async, on_each_database};
use tokio::sync::mpsc;

use crate::app::{visitor, with_feeds};
use crate::waves::{flood, watched};

on_each_database!(one_defanged_message_has_all_the_news_and_is_sent_until_it_arrives);

async fn one_defanged_message_has_all_the_news_and_is_sent_until_it_arrives(db: TestDatabase) {
    let (app, _) = watched(&db, false).await;
    flood(&app, "_prize_.example", 25).await;
    app.link_for(&visitor(), NewLink::to("bank.example/login").alias("a_b_c")).await;
    app.report(&visitor(), "a_b_c", "<!channel> *look*").await.unwrap();

    let ((sender, mut sent), is_up) = (mpsc::unbounded_channel(), AtomicBool::new(false));
    let mut options = with_feeds(&[&app.write_feed("listed.example\n")]);
    options.notifier = Some(Notifier::new("https://example.org/admin".into(), move |json| {
        let message: Value = serde_json::from_str(&json).unwrap();
        sender.send(message).unwrap();
        let answer = is_up.swap(true, Ordering::Relaxed).then_some(());
        async move { answer.ok_or_else(|| "it is away".to_owned()) }
    }));
    let _jobs = app.start_jobs(options).await.unwrap();
    app.write_feed("<!doctype html><title>Sign in</title>");
    eventually_async("the failure", async || {
        app.operator().feeds().await.unwrap()[0].error.is_some()
    })
    .await;

    sent.recv().await.unwrap();
    let message = sent.recv().await.unwrap();
    let feed = message["failing_feeds"][0].as_str().unwrap();
    assert!(feed.ends_with("feed[.]txt"), "{feed}");
    let text = format!(
        "1 wave of spam with 100 links, not held: %5Fprize%5F[.]example. \
         1 new report on the link a%5Fb%5Fc to bank[.]example. \
         Cannot refresh the blocklist from {feed}. https://example.org/admin"
    );
    let waves = json!([{ "domain": "%5Fprize%5F[.]example", "links": 100, "held": false }]);
    assert_eq!((&message["text"], &message["waves"]), (&json!(text), &waves));

    let news = async || News::read(app.store()).await.unwrap();
    eventually_async("all is told", async || news().await.is_none()).await;
    app.operator().erase("a_b_c", None).await.unwrap();
    app.report(&visitor(), &app.code("example.com").await, "").await.unwrap();
    assert_eq!(news().await.unwrap().reports, 1, "it must not get the erased one's id");
}
