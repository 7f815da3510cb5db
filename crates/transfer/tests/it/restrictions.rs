//! Columns that nobody has explained.

use shorthop_testkit::TestDatabase;
use shorthop_transfer::{Error, Problem, check};

use crate::instance::{Instance, counts, problems};

fn stops(name: &str, cell: &str) -> bool {
    let csv = format!("code,url,{name}\na,example.net,\nb,example.net,{cell}\n");
    let json = serde_json::json!([{ "code": "b", "url": "example.net", "x": { name: cell } }]);
    let [csv, json] = [csv, json.to_string()].map(|file| match check(file.as_bytes()) {
        Err(Error::Restrictions(columns)) => columns.len() == 1 && columns[0].1 == 1,
        other => other.map(|_| false).unwrap(),
    });
    assert_eq!(csv, json, "{name}");
    csv
}

#[test]
fn what_may_close_a_link_stops_the_import() {
    for (name, cell) in [
        ("is_private", "1"),
        ("PIN", "4711"),
        ("maxUses", "5"),
        ("Passwort", "x"),
        ("visibility", "team"),
        ("published", "0"),
        ("archived_at", "1700000000"),
        ("allowed_ips", "192.0.2.0/24"),
        ("Gültig bis", "31.01.2020"),
        ("sunset", "03/04/2020"),
        ("gesperrt", "true"),
        ("online", "0"),
        ("is_gone", "1"),
        ("last_day", "2020-01-31"),
        ("mobile_url", "example.net/m"),
        ("Zustand", "Disabled"),
    ] {
        assert!(stops(name, cell), "{name}");
    }
}

#[test]
fn what_cannot_does_not() {
    for (name, cell) in [
        ("is_private", "f"),
        ("PIN", "NULL"),
        ("visibility", "public"),
        ("published", "1"),
        ("updated_at", "2020-01-31"),
        ("Last accessed", "2020-01-31"),
        ("Owner", "sales"),
        ("Notes", "yes"),
        ("ip_address", "192.0.2.1"),
        ("Shipping", "20240131"),
        ("Recipient", "a"),
    ] {
        assert!(!stops(name, cell), "{name}");
    }
}

#[tokio::test]
async fn the_error_names_each_column_and_no_value_until_they_are_ignored() {
    let it = Instance::on(TestDatabase::sqlite()).await;
    let file =
        "code,url,pin,`Locked`\na,example.net,4711,\nb,example.net,4712,yes\nc,example.net,,\n";
    let error = it.importer().run(it.file(file)).await.unwrap_err().to_string();
    assert!(
        error.contains(r#""pin" in 2 rows, "`Locked`" in 1 row."#) && !error.contains("471"),
        "{error}"
    );
    assert!(error.ends_with(r#"--ignore-column "pin" --ignore-column "Locked""#), "{error}");
    assert!(it.importer().ignore_column("PIN").run(it.file(file)).await.is_err());
    assert_eq!(it.link("c").await, None);
    let report =
        it.importer().ignore_column("PIN").ignore_column("4").run(it.file(file)).await.unwrap();
    assert_eq!(counts(&report), [3, 0, 0]);
    assert!(
        report.to_string().ends_with("had it:\n            2 \"pin\"\n            1 \"`Locked`\""),
        "{report}"
    );
}

#[test]
fn a_known_shortener_s_new_field_and_a_second_expiry_stop_it_too() {
    for file in [
        r#"[{"address": "a", "target": "example.net", "visit_count": 0, "paused_since": "2020-01-01"}]"#,
        "code,url,expires_at,valid_until\na,example.net,,2020-01-01\n",
    ] {
        assert!(matches!(check(file.as_bytes()), Err(Error::Restrictions(_))), "{file}");
    }
}

#[test]
fn t_and_f_are_true_and_false() {
    let file = "code,url,banned,active\na,example.net,f,t\nb,example.net,t,t\nc,example.net,f,f\n";
    assert_eq!(
        problems(&check(file.as_bytes()).unwrap()),
        [(Problem::Banned, 1), (Problem::NotActive, 1)]
    );
}

#[tokio::test]
async fn labels_beyond_the_limits_cost_no_link() {
    let it = Instance::on(TestDatabase::sqlite()).await;
    let tags = |count| Vec::from_iter((0..count).map(|n| format!("t{n}"))).join(",");
    let row = |code, title, tag, count| {
        format!(
            "{code},example.net,{},\"{},{}\"\n",
            "é".repeat(title),
            "x".repeat(tag),
            tags(count)
        )
    };
    let report = it
        .import(format!(
            "code,url,title,tags\n{}{}",
            row("at", 200, 50, 19),
            row("past", 201, 51, 21)
        ))
        .await;
    assert_eq!(Vec::from_iter(report.not_kept().map(|(_, rows)| rows)), [1, 1, 1]);
    for code in ["at", "past"] {
        let labels = it.link(code).await.unwrap().labels;
        assert_eq!((labels.title.unwrap().chars().count(), labels.tags.len()), (200, 20));
    }
}

#[tokio::test]
async fn the_rejects_name_every_reason_to_keep_a_row_closed() {
    let it = Instance::on(TestDatabase::sqlite()).await;
    it.import("code,url,password,private,status,title\na,example.net,off,1,gone,Hello, world\n")
        .await;
    assert!(
        it.rejects().contains("\"misaligned, password-protected, perhaps restricted, gone\""),
        "{}",
        it.rejects()
    );
    let file = r#"[{"code": "a", "url": "example.net", "status": "gone", "routes": "?"}]"#;
    assert_eq!(problems(&it.import(file).await), [(Problem::NotActive, 1)]);
}

#[tokio::test]
async fn neither_a_second_code_nor_a_second_row_sheds_a_restriction() {
    let it = Instance::on(TestDatabase::sqlite()).await;
    let file = "short_url,custom_link,url,clicks,max_clicks,title\nfull,too,example.net,5,5,\n\
        a.example/x,,example.net,,,A\nb.example/x,,example.net,,1,\nc.example/x,,example.net,,,C\n";
    let report = it.import(file).await;
    assert_eq!((counts(&report), report.not_kept().count()), ([3, 1, 1], 1));
    assert_eq!(it.behaviour("too").await, "expired 5; cap 5; -; ");
}

#[tokio::test]
async fn a_cap_of_zero_is_none_so_a_second_code_gets_no_clicks() {
    let it = Instance::on(TestDatabase::sqlite()).await;
    it.import("short_url,custom_link,url,clicks,max_clicks\nfirst,second,example.net,5,0\n").await;
    assert!(it.behaviour("first").await.starts_with("active 5;"));
    assert!(it.behaviour("second").await.starts_with("active 0;"));
}

#[tokio::test]
async fn a_column_that_is_named_by_a_number_can_be_ignored_by_that_name() {
    let it = Instance::on(TestDatabase::sqlite()).await;
    let file = "code,url,2024\na,example.net,yes\n";
    assert!(it.importer().run(it.file(file)).await.is_err());
    let report = it.importer().ignore_column("2024").run(it.file(file)).await.unwrap();
    assert_eq!(counts(&report), [1, 0, 0]);
}
