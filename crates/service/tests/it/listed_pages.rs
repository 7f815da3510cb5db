//! Feed lines with a path, which cover one page and spare its host.

use shorthop_domain::Cause::{Feed, Report};
use shorthop_domain::RuleKind::Allow;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::App;
use crate::reports::{hidden, report};

on_each_database!(
    links_to_a_listed_page_are_refused_and_swept_until_it_is_unlisted,
    a_page_whose_url_fits_no_index_is_swept_too,
    a_reported_link_stays_disabled_when_its_host_gives_way_to_a_page,
);

async fn links_to_a_listed_page_are_refused_and_swept_until_it_is_unlisted(db: TestDatabase) {
    let app = App::new(&db).await;
    let plain = app.code("files.example/u/1/setup.exe").await;
    let tracked = app.code("http://www.files.example/u/1/setup.exe?from=mail#top").await;
    let (video, other_video) =
        (app.code("youtube.com/watch?v=bad&t=5").await, app.code("youtube.com/watch?v=good").await);
    let neighbour = app.code("files.example/u/2/cv.pdf").await;

    let feed = "||files.example/u/1/setup.exe^$all\nhttps://youtube.com/watch?v=bad\n";
    let _jobs = app.jobs(&[&app.write_feed(feed)]).await;
    for code in [&plain, &tracked, &video] {
        app.becomes_held_by(code, &[Feed]).await;
    }
    assert_eq!(app.try_url("files.example/u/1/setup.exe?new").await, "unsafe_destination");
    assert_eq!(app.try_url("files.example/").await, "new");
    // This lifts every hold whose cause has gone.
    assert_eq!(app.operator().add_rule(Allow, "youtube.com").await.unwrap().subject, "youtube.com");
    for (code, holds) in
        [(&plain, 1), (&tracked, 1), (&video, 0), (&other_video, 0), (&neighbour, 0)]
    {
        assert_eq!(app.held_by(code).await.len(), holds);
    }

    app.write_feed("files.example/u/2/cv.pdf\n");
    app.becomes_held_by(&neighbour, &[Feed]).await;
    app.becomes_held_by(&plain, &[]).await;
    app.becomes_held_by(&tracked, &[]).await;
}

async fn a_page_whose_url_fits_no_index_is_swept_too(db: TestDatabase) {
    let app = App::new(&db).await;
    let url = format!("files.example/{}", String::from_iter((0..1200).map(|n| n.to_string())));
    let code = app.code(&url).await;
    let _jobs = app.jobs(&[&app.write_feed(&url)]).await;
    app.becomes_held_by(&code, &[Feed]).await;
    app.operator().add_rule(Allow, "unrelated.example").await.unwrap();
    assert_eq!(app.held_by(&code).await, [Feed]);

    app.write_feed("phish.example");
    app.becomes_held_by(&code, &[]).await;
}

async fn a_reported_link_stays_disabled_when_its_host_gives_way_to_a_page(db: TestDatabase) {
    let app = App::new(&db).await;
    let (reported, neighbour) =
        (hidden(&app, "a", "http://phish.example/login").await, app.code("phish.example").await);
    let _jobs = app.jobs(&[&app.write_feed("phish.example")]).await;
    report(&app, &reported).await;
    app.becomes_held_by(&reported, &[Report]).await;
    app.becomes_held_by(&neighbour, &[Feed]).await;

    app.write_feed("phish.example/login");
    app.becomes_held_by(&neighbour, &[]).await;
    app.operator().add_rule(Allow, "unrelated.example").await.unwrap();
    assert_eq!(app.held_by(&reported).await, [Report]);
}
