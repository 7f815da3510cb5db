//! Shortening a spreadsheet's column.

use shorthop_domain::Tier;
use shorthop_service::{Builder, Limits};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, Reply, SHORT, SITE, Visitor};

on_each_database!(a_column_comes_back_lined_up_and_its_refused_lines_are_corrected);

async fn send(visitor: &Visitor, urls: &str) -> Reply {
    visitor.get("/bulk").await.form("Shorten all").set("urls", urls).send().await
}

/// Which lines of the column hold a short link.
fn filled(page: &Reply) -> Vec<bool> {
    page.value("column").split('\n').map(|line| line.starts_with(SHORT)).collect()
}

async fn a_column_comes_back_lined_up_and_its_refused_lines_are_corrected(db: TestDatabase) {
    let app = App::at(SITE, db, |it| it).await;
    let owner = app.signed_in("shop", Tier::Free).await;
    let column =
        "\u{feff}example.com/a,1\r\n\r\n=1+1\r\n\"two\r\nlines\"\r\n\u{a0}example.com/é \r\n";
    let page = send(&owner, column).await;
    assert_eq!(filled(page.has("Shortened 2 of 4")), [true, false, false, false, true]);
    let links = page.value("column");
    let links = Vec::from_iter(links.lines());
    assert!(page.value("pairs").starts_with(&format!("example.com/a,1\t{}\n\t\n", links[0])));

    let file = page.click("Download CSV").await;
    assert_eq!(file.header("content-type"), "text/csv; charset=utf-8");
    let rows = csv::Reader::from_reader(file.html().as_bytes()).into_records().map(Result::unwrap);
    let rows =
        Vec::from_iter(rows.map(|row| (row[0].to_owned(), row[1].to_owned(), row[2].is_empty())));
    let typed = ["example.com/a,1", "", "'=1+1", "two\nlines", "example.com/é"];
    let is_fine = [true, true, false, false, true];
    assert_eq!(rows, [0, 1, 2, 3, 4].map(|at| (typed[at].into(), links[at].into(), is_fine[at])));
    app.visitor().get(&file.target).await.is(404).lacks("example.com/a");

    let corrections = page.form("Send corrected lines");
    let emptied = corrections.clone().set("line-3", "").set("line-4", " ").send().await;
    assert_eq!(filled(emptied.is(422).has("Fill in at least one")), filled(&page));
    let corrections = corrections.set("line-3", "example.com/c");
    let (corrected, again) = (corrections.send().await, corrections.send().await);
    assert_eq!(filled(&corrected), [true, false, true, false, true]);
    again.has("Shortened 3 of 4").has("995 links left today");
    assert_eq!(filled(&page.reload().await), filled(&page));
}

#[tokio::test(flavor = "multi_thread")]
async fn without_a_key_the_wait_is_told_beforehand_and_the_results_stay() {
    let app = App::new().await;
    let form = app.stranger().get("/bulk").await.lacks("You can send a list").form("Shorten all");
    let form = form.set("urls", "example.com/1\nftp://x");
    let page = form.send().await;
    assert_eq!(form.send().await.is(200).target, page.has("You can send a list <strong").target);

    let corrected = page.form("Send corrected lines").set("line-2", "example.com/2").send().await;
    let another = page.form("Shorten all").set("urls", "example.com/3").send().await;
    assert_eq!(corrected.value("line-2"), "example.com/2");
    assert_eq!(another.value("urls"), "example.com/3");
    for refused in [corrected, another] {
        assert_eq!(refused.is(429).has("Try again in").value("column"), page.value("column"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_list_that_is_longer_than_what_is_left_is_told_how_much_that_is() {
    let three_a_day = |builder: Builder| {
        let mut limits = Limits::default();
        (limits.links_per_day, limits.free_links_per_day) = (3, 3);
        builder.limits(Some(limits))
    };
    let app = App::at(SITE, TestDatabase::sqlite(), three_a_day).await;
    let urls = "example.com/1\nexample.com/2\nexample.com/3";
    for visitor in [app.visitor(), app.signed_in("shop", Tier::Free).await] {
        let refused = send(&visitor, &format!("{urls}\nexample.com/4")).await;
        refused.is(429).has("This list has 4 URLs, and the limit allows only 3 more today.");
        refused.form("Shorten all").set("urls", urls).send().await.has("Shortened 3 of 3");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_list_holds_a_hundred_urls_and_any_number_of_blank_lines() {
    let app = App::new().await;
    let list = |count| {
        (1..count).map(|n| format!("example.com/{n}\r\n \r\n")).collect::<String>() + "ftp://x"
    };
    send(&app.stranger(), &list(101)).await.is(422).has("at most 100").has("example.com/100\n");
    send(&app.stranger(), &list(100)).await.is(200).has("Shortened 99 of 100");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_line_whose_refusal_has_lapsed_can_be_sent_again_as_it_is() {
    let app = App::on(TestDatabase::sqlite()).await;
    let admin = app.signed_in("night", Tier::Admin).await;
    let blocked = admin.act("block", "shop.example").await;
    let page = send(&admin, "example.com\nshop.example").await;
    assert_eq!(filled(&page), [true, false]);
    blocked.press("Undo").await.has("Unblocked");
    assert_eq!(filled(&page.press("Send corrected lines").await), [true, true]);
}
