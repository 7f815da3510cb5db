//! Rows that cannot be kept.

use std::fs;

use shorthop_domain::RuleKind;
use shorthop_testkit::{TestDatabase, on_each_database};
use shorthop_transfer::{Error, Problem};

use crate::instance::{Instance, NOW, counts, problems};

on_each_database!(
    each_cause_is_counted_and_the_rest_arrive,
    codes_that_differ_only_in_case,
    rows_that_become_one_link_lose_nothing,
    a_row_in_which_the_file_breaks_off_is_not_kept,
    hidden_links_stay_hidden,
    the_rejects_can_be_fixed_and_imported,
    the_rejects_hold_no_address_and_no_formula,
    the_rejects_replace_no_other_file,
);

async fn each_cause_is_counted_and_the_rest_arrive(db: TestDatabase) {
    let it = Instance::on(db).await;
    it.import("code,url\nold,example.net/old\n").await;
    it.store().add_rule(RuleKind::Block, &"bad.example".parse().unwrap()).await.unwrap();
    let (longest, too_long) = ("x".repeat(64), "x".repeat(65));
    let file = format!(
        "short link,url,clicks,status\r\n\r\n\
         OLD,example.net/new\r\nDocs,example.net/1\r\nold.example/a/b,example.net/2\r\n\
         https://old.example/,example.net/3\r\n{too_long},example.net/4\r\n\
         c,ftp://example.net\r\nd,http://10.0.0.1/\r\ne,hop.example.org/s/old\r\nf,\r\n\
         g,www.bad.example/\r\nh,example.net/5,1,Archived\r\ni,example.net/6,many\r\n\
         j,example.net/7,8,9,active\r\ntwice,example.net/8\r\ntwice,example.net/9\r\n\
         {longest},example.net/10\r\n"
    );
    let report = it.import(file).await;
    let expected = [
        (Problem::CodeTaken, 2),
        (Problem::ReservedCode, 1),
        (Problem::ImpossibleCode, 3),
        (Problem::BadUrl, 4),
        (Problem::UnsafeUrl, 1),
        (Problem::NotActive, 1),
        (Problem::BadValue, 1),
        (Problem::Misaligned, 1),
    ];
    assert_eq!((report.imported(), problems(&report)), (2, expected.to_vec()));
    assert!(report.to_string().contains("2 code taken, first on line 3: "), "{report}");
    assert_eq!(it.link("old").await.unwrap().url, "https://example.net/old");
    assert_eq!(it.link("twice").await.unwrap().url, "https://example.net/8");
    let rejects = it.rejects();
    let lines = rejects.lines().skip(1).map(|row| row.split(',').next().unwrap().parse().unwrap());
    assert_eq!(lines.collect::<Vec<u64>>(), (3..=15).chain([17]).collect::<Vec<_>>());
}

async fn codes_that_differ_only_in_case(db: TestDatabase) {
    let it = Instance::on(db).await;
    let file = "code,url,clicks\nxY,example.net/1,1\nsame,example.net/s,2\nXy,example.net/2,4\n\
        SAME,example.net/s,8\nSAME,example.net/s,8\n";
    assert_eq!(problems(&it.import(file).await), [(Problem::CaseCollision, 2)]);
    assert_eq!(it.link("xy").await, None);
    assert_eq!(it.link("same").await.unwrap().clicks, 10);

    let report = it.importer().keep_first(true).run(it.file(file)).await.unwrap();
    assert_eq!((report.imported(), problems(&report)), (1, vec![(Problem::CaseCollision, 1)]));
    assert_eq!(it.link("xy").await.unwrap().url, "https://example.net/1");
    assert_eq!(counts(&it.import(file).await), [0, 4, 1]);
}

async fn rows_that_become_one_link_lose_nothing(db: TestDatabase) {
    let it = Instance::on(db).await;
    let file = "short_url,url,clicks,expires_at\n\
        a.example/Sale,example.net/s,1,2020-01-01\na.example/sale,example.net/s,2,\n\
        a.example/x,example.net/x,5,2040-01-01\nb.example/x,example.net/x,7,2041-01-01\n\
        a.example/again,example.net/a,5,\nhttps://A.example/again,example.net/a,7,\n";
    assert_eq!(counts(&it.import(file).await), [3, 3, 0]);
    for link in [
        format!("Sale https://example.net/s {NOW} 3"),
        format!("x https://example.net/x {NOW} 12 until 2041-01-01T00:00:00Z"),
        format!("again https://example.net/a {NOW} 7"),
    ] {
        assert_eq!(it.describe(link.split(' ').next().unwrap()).await, link);
    }
}

async fn a_row_in_which_the_file_breaks_off_is_not_kept(db: TestDatabase) {
    let it = Instance::on(db).await;
    let whole = "code,url,clicks\na,example.net/a,3\nb,example.net/b\nc,example.net/long,4";
    let cut = it.import(whole.trim_end_matches("ng,4")).await;
    assert_eq!((cut.imported(), problems(&cut)), (2, vec![(Problem::CutShort, 1)]));
    assert_eq!(counts(&it.import(whole).await), [1, 2, 0]);
}

async fn hidden_links_stay_hidden(db: TestDatabase) {
    let it = Instance::on(db).await;
    for file in
        ["code,url,active\na,example.net,false\n", "code,url,is_disabled\na,example.net,1\n"]
    {
        assert_eq!(problems(&it.import(file).await), [(Problem::NotActive, 1)], "{file}");
    }
    let nested = r#"[{"code": "a", "url": "example.net", "password": {"set": true}}]"#;
    assert_eq!(problems(&it.import(nested).await), [(Problem::PasswordProtected, 1)]);
    let file = r#"{"data": [
        {"address": "one", "target": "example.net/1", "banned": true, "password": false},
        {"address": "two", "target": "example.net/2", "banned": false, "password": "hunter2"},
        {"address": "TWO", "target": "example.net/3", "banned": false, "password": null}]}"#;
    let expected =
        [Problem::CaseCollision, Problem::PasswordProtected, Problem::Banned].map(|it| (it, 1));
    assert_eq!(problems(&it.import(file).await), expected);
    assert!(it.rejects().contains("\n3,password-protected") && !it.rejects().contains("hunter2"));
    assert_eq!(problems(&it.import(it.rejects()).await), expected);
    assert_eq!((it.link("one").await, it.link("two").await), (None, None));
}

async fn the_rejects_can_be_fixed_and_imported(db: TestDatabase) {
    let it = Instance::on(db).await;
    it.import(
        "code;clicks;date;url\n-a.b;7;2020-01-02;\"example.net/x;=1\"\nc;;;example.net/y;z\n",
    )
    .await;
    let fixed = it.rejects().replace("-a.b,", "-ab,").replace(",misaligned", ",");
    assert_eq!(counts(&it.import(fixed).await), [2, 0, 0]);
    assert_eq!(it.describe("-ab").await, "-ab https://example.net/x;=1 2020-01-02T00:00:00Z 7");
    assert_eq!(it.link("c").await.unwrap().url, "https://example.net/y;z");
    assert_eq!(it.rejects().lines().count(), 1);
}

async fn the_rejects_hold_no_address_and_no_formula(db: TestDatabase) {
    let it = Instance::on(db).await;
    let file = "keyword,url,title,timestamp,ip,clicks\n\
        =1+1,@SUM(A1),,-2,198.51.100.9,+cmd\n\
        b,example.net,Split, title,2020-01-02,198.51.100.9,3\n\
        \u{1b}[2J,example.net,,,198.51.100.9,0\n";
    let report = it.import(file).await;
    assert_eq!(counts(&report), [0, 0, 3]);
    let shown = format!("{report}{}", it.rejects());
    assert!(!shown.contains("198.51") && !shown.contains('\u{1b}'), "{shown}");
    assert!(shown.contains(",'=1+1,'@SUM(A1),'-2,'+cmd,"), "{shown}");
}

async fn the_rejects_replace_no_other_file(db: TestDatabase) {
    let it = Instance::on(db).await;
    it.import("code,url\napi,example.net\n").await;
    let earlier = it.rejects();
    let input = it.file(&earlier);
    fs::hard_link(it.path("input"), it.path("alias")).unwrap();
    fs::write(it.path("notes"), "precious").unwrap();
    for name in ["input", "alias", "notes", "no/such/folder"] {
        let result = it.importer().rejects(it.path(name)).run(input.try_clone().unwrap()).await;
        assert!(matches!(result, Err(Error::Rejects { .. })), "{name}");
    }
    assert_eq!(fs::read_to_string(it.path("input")).unwrap(), earlier);
    assert_eq!(fs::read_to_string(it.path("notes")).unwrap(), "precious");
}
