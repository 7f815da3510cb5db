//! Files that take more than one transaction.

use std::fmt::Write;
use std::sync::Arc;

use shorthop_domain::{Day, Destination};
use shorthop_storage::dump::{ForeignLink, Loader};
use shorthop_testkit::{TestDatabase, on_each_database};
use shorthop_transfer::{Format, Problem};
use tokio::sync::Notify;

use crate::instance::{Instance, NOW, counts, problems};

on_each_database!(
    an_interrupted_import_is_finished_by_the_next,
    one_link_may_have_more_detail_than_a_batch,
    a_place_that_was_taken_meanwhile_is_left_alone,
);

async fn an_interrupted_import_is_finished_by_the_next(db: TestDatabase) {
    let it = Instance::on(db).await;
    // Long URLs fill a batch with few rows. One code's rows straddle the end of a batch.
    let url = format!("example.net/{}", "x".repeat(4000));
    let mut file = format!("code,url,clicks\nzz,{url}/1,1\n");
    (0..500).for_each(|_| writeln!(file, "again,{url},1").unwrap());
    (0..1000).for_each(|n| writeln!(file, "c{n},{url},1").unwrap());
    writeln!(file, "ZZ,{url}/2,1").unwrap();
    let foreseen = it.importer().dry_run(true).run(it.file(&file)).await.unwrap();
    assert_eq!(counts(&foreseen), [1001, 499, 2]);

    let batch_done = Arc::new(Notify::new());
    let notify = Arc::clone(&batch_done);
    let import = it.importer().on_progress(move |progress| {
        if progress.writing {
            notify.notify_one();
        }
    });
    tokio::select! {
        biased;
        () = batch_done.notified() => {}
        _ = import.run(it.file(&file)) => panic!("there was only one batch"),
    }
    assert!(it.link("again").await.is_some());

    let report = it.importer().run(it.file(&file)).await.unwrap();
    assert_eq!(problems(&report), [(Problem::CaseCollision, 2)]);
    let links = it.store().list_links(None, "", None, 2000).await.unwrap();
    assert_eq!((links.len(), links.iter().map(|link| link.clicks).sum()), (1001, 1001));
}

async fn one_link_may_have_more_detail_than_a_batch(db: TestDatabase) {
    let it = Instance::on(db).await;
    let mut file = "{\"format\":\"shorthop\",\"version\":1}\n".to_owned();
    let mut records = 0;
    let mut add = |kind: &str, fields: String| {
        records += 1;
        writeln!(file, "{{\"{kind}\":{{{fields}}}}}").unwrap();
    };
    for (code, days, per_day, events) in [("z", 3, 700, 1900), ("a", 1, 1001, 0), ("m", 0, 0, 1)] {
        let link = format!(r#""code":"{code}","url":"https://example.net/","created_at":"{NOW}""#);
        add("link", format!(r#"{link},"reusable":false,"clicks":9000,"bots":0"#));
        for n in 0..events {
            let event = format!(r#""action":"edited","cause":"owner","detail":"{n:4000}""#);
            add("event", format!(r#"{event},"created_at":"{NOW}""#));
        }
        for n in 0..days * per_day {
            let source =
                format!(r#""day":"{}","referrer":"{n:04}.example""#, Day(n / per_day).date());
            add("clicks", format!(r#"{source},"agent":"desktop","country":"","count":1"#));
        }
    }
    writeln!(file, "{{\"end\":{{\"links\":3,\"records\":{records}}}}}").unwrap();
    for expected in [[3, 0, 0], [0, 3, 0]] {
        assert_eq!(counts(&it.importer().run(it.file(&file)).await.unwrap()), expected);
        assert!(it.export(Format::JsonLines).await == file);
    }
}

async fn a_place_that_was_taken_meanwhile_is_left_alone(db: TestDatabase) {
    let it = Instance::on(db).await;
    it.import("code,url\ntaken,example.net/first\n,example.net/listed\n").await;
    let link = |code, url| ForeignLink {
        code: shorthop_domain::Code::parse(code),
        destination: Destination::parse(url).unwrap(),
        created_at: it.store().now(),
        expires_at: None,
        clicks: 5,
    };
    let links = vec![
        link("free", "example.net"),
        link("TAKEN", "example.net"),
        link("", "example.net/listed"),
    ];
    assert_eq!(Loader::new(it.store()).add(links).await.unwrap(), [1, 2]);
    assert_eq!(it.describe("taken").await, format!("taken https://example.net/first {NOW} 0"));
    assert_eq!(it.describe("free").await, format!("free https://example.net/ {NOW} 5"));
}
