//! What an export looks like.

use std::io;

use shorthop_domain::Cause;
use shorthop_storage::Hold;
use shorthop_testkit::{TestDatabase, on_each_database};
use shorthop_transfer::{Error, Format, Import, Problem, export};

use crate::instance::{Instance, problems};

on_each_database!(
    the_csv_has_states_and_no_formula,
    a_closed_pipe_is_told_apart,
    an_export_is_of_one_moment
);

async fn the_csv_has_states_and_no_formula(db: TestDatabase) {
    let it = Instance::on(db).await;
    let file = "code,url,date,clicks,expires\n-2,\"example.net/a,b;=1\",2020-01-01,5\n\
        gone,example.net,2020-01-02,0,2021-01-01\nheld,example.net,2020-01-03\n";
    it.import(file).await;
    let held = it.link("held").await.unwrap().id;
    it.store().hold(Hold::new(held, Cause::Operator, ""), None).await.unwrap();
    let csv = it.export(Format::Csv).await;
    assert_eq!(
        csv,
        "code,short_url,url,created_at,clicks,state\n\
         '-2,https://hop.example.org/s/-2,\"https://example.net/a,b;'=1\",2020-01-01T00:00:00Z,5,active\n\
         gone,https://hop.example.org/s/gone,https://example.net/,2020-01-02T00:00:00Z,0,expired\n\
         held,https://hop.example.org/s/held,https://example.net/,2020-01-03T00:00:00Z,0,disabled\n"
    );

    let other = Instance::on(TestDatabase::sqlite()).await;
    assert_eq!(problems(&other.import(csv).await), [(Problem::NotActive, 2)]);
    assert_eq!(other.describe("-2").await, it.describe("-2").await);
}

/// An instance with more links than an export reads ahead of its writer.
async fn with_many_links(db: TestDatabase) -> Instance {
    let it = Instance::on(db).await;
    let rows: String = (0..7000).map(|n| format!("c{n},example.net\n")).collect();
    Import::new(&it.shortener).run(it.file(format!("code,url\n{rows}"))).await.unwrap();
    it
}

async fn a_closed_pipe_is_told_apart(db: TestDatabase) {
    let it = with_many_links(db).await;
    for format in [Format::JsonLines, Format::Csv] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let result = export(&it.shortener, format, writer).await;
        assert!(matches!(result, Err(Error::Write(it)) if it.kind() == io::ErrorKind::BrokenPipe));
    }
}

async fn an_export_is_of_one_moment(db: TestDatabase) {
    let it = with_many_links(db).await;
    let before = it.export(Format::JsonLines).await;
    let (reader, writer) = io::pipe().unwrap();
    let shortener = it.shortener.clone();
    let running = tokio::spawn(async move { export(&shortener, Format::JsonLines, writer).await });
    // The export has begun once there is something to read, and then waits on the full pipe.
    let mut reader = io::BufReader::new(reader);
    io::BufRead::fill_buf(&mut reader).unwrap();
    it.shorten("example.net/late").await;
    assert!(io::read_to_string(reader).unwrap() == before);
    running.await.unwrap().unwrap();
    assert!(it.export(Format::JsonLines).await.contains("/late"));
}
