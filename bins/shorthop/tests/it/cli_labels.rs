//! The commands that label, change and hand over links.

use serde_json::json;
use shorthop_testkit::{TestDatabase, eventually, on_each_database};

use crate::cli::{fails, on, run, run_json, serve};

on_each_database!(
    an_imported_link_is_repointed_under_a_running_server_and_given_an_owner,
    an_account_s_links_are_made_labelled_and_listed,
);

async fn an_imported_link_is_repointed_under_a_running_server_and_given_an_owner(db: TestDatabase) {
    let settings = on(&db);
    let file = "code,url,created_at\nflyer,example.com/old,2020-01-01\n";
    std::fs::write(settings.folder().join("in.csv"), file).unwrap();
    run(&settings, "import in.csv");
    run(&settings, "keys create --name shop");
    let server = serve(&settings);
    let leads_to = |url| server.client().get("/flyer").header("location") == Some(url);
    assert!(leads_to("https://example.com/old"));

    fails(&settings, "links edit flyer", "say what to change");
    fails(&settings, "links edit flyer --url ftp://example.com", "http or https");
    let shown = run(&settings, "links edit FLYER --url example.com/new");
    assert!(shown.contains("edited by the operator: https://example.com/old to"), "{shown}");
    eventually("the new destination", || leads_to("https://example.com/new"));

    fails(&settings, "links transfer flyer typo --to shop", "typo");
    fails(&settings, "links transfer flyer --to shoe", "no account named \"shoe\"");
    assert_eq!(
        run(&settings, "links transfer go.example.org/flyer --to shop"),
        "Gave 1 link to shop.\n"
    );
    assert!(run(&settings, "links list").ends_with("https://example.com/new  shop\n"));
    assert_eq!(run_json(&settings, "links show flyer")["history"][1]["actor"], "operator");
    assert_eq!(run_json(&settings, "links list --since 2020-01-01")[0]["owner"], "shop");
    assert_eq!(run_json(&settings, "links list --since 2020-01-02"), json!([]));
}

async fn an_account_s_links_are_made_labelled_and_listed(db: TestDatabase) {
    let settings = on(&db);
    run(&settings, "keys create --name shop");
    run(&settings, "links create example.com/free --alias free --tag print");
    let made = "links create example.com --alias menu --account shop --expires-at 2040-01-31";
    let made = run_json(&settings, &format!("{made} --title Menü\u{1b}[2J --tag Print,q1 --tag x"));
    assert_eq!(
        json!([made["expires_at"], made["title"], made["tags"]]),
        json!(["2040-01-31T00:00:00Z", "Menü\u{1b}[2J", ["Print", "q1", "x"]])
    );
    assert!(run(&settings, "links show menu").contains(r"Title        Menü\u{1b}[2J"));
    let codes = |filter: &str| {
        let listed = run_json(&settings, &format!("links list {filter}"));
        json!(Vec::from_iter(listed.as_array().unwrap().iter().map(|link| &link["code"])))
    };
    assert_eq!(codes("--tag PRINT --since 1h"), json!(["menu", "free"]));
    assert_eq!(codes("--account shop --sort clicks --search MENÜ"), json!(["menu"]));
    fails(&settings, "links list --sort clicks", "one account");
    fails(&settings, "links list --account nobody", "no account");

    assert_eq!(run(&settings, "tags rename x q1 --account shop"), "q1 is on 1 link.\n");
    run(&settings, "tags remove print --account shop");
    assert_eq!(
        run_json(&settings, "tags list --account shop"),
        json!([{ "name": "q1", "links": 1 }])
    );
    assert_eq!(run(&settings, "tags list"), "       1  print\n");

    let cleared = run_json(&settings, "links edit menu --title= --tag= --expires-at=");
    assert_eq!(
        json!([cleared["expires_at"], cleared["title"], cleared["tags"]]),
        json!([null, null, []])
    );
}
