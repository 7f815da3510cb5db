//! Members and keys through the commands, a running server and an export.

use std::fs;

use serde_json::json;
use shorthop_testkit::{HttpClient, Process, Settings, TestDatabase, on_each_database};

use crate::cli::{fails, on, run, run_json, serve};

on_each_database!(
    an_export_keeps_members_keys_and_who_changed_what,
    requests_for_an_account_are_decided_by_command,
);

pub(crate) const FORM: &[(&str, &str)] = &[("Content-Type", "application/x-www-form-urlencoded")];
const PASSWORD: &str = "seven-blue-kettles";

pub(crate) fn with_key(server: &Process, key: &str) -> HttpClient {
    server.client().with_header("Authorization", &format!("Bearer {}", key.trim()))
}

/// One that is on the site's own pages.
pub(crate) fn browser(server: &Process, cookie: &str) -> HttpClient {
    server.client().with_header("Sec-Fetch-Site", "same-origin").with_header("Cookie", cookie)
}

/// Uses an invitation, and gives the cookie.
pub(crate) fn join(server: &Process, url: &str) -> String {
    let path = &url.trim()[url.find("/login").unwrap()..];
    submit(&mut browser(server, ""), path, &format!("password={PASSWORD}")).unwrap()
}

/// The cookie that a form sets, which may be none, or else the status of its refusal.
fn submit(browser: &mut HttpClient, path: &str, form: &str) -> Result<String, u16> {
    let reply = browser.send("POST", path, FORM, form.as_bytes()).unwrap();
    let cookie = reply.header("set-cookie").unwrap_or_default().split(';').next().unwrap();
    if reply.status == 303 { Ok(cookie.to_owned()) } else { Err(reply.status) }
}

pub(crate) fn sign_in(server: &Process, email: &str) -> Result<String, u16> {
    submit(&mut browser(server, ""), "/login", &format!("email={email}&password={PASSWORD}"))
}

pub(crate) fn serve_site(settings: &Settings) -> Process {
    serve(&settings.clone().set("site-base", "http://localhost"))
}

async fn an_export_keeps_members_keys_and_who_changed_what(db: TestDatabase) {
    let settings = on(&db);
    run(&settings, "keys create --name shop");
    run(&settings, "links create example.com --alias sale --account shop");
    let key = run(&settings, "keys add deploy --account shop --scopes read,edit");
    fails(&settings, "keys add more --account shop --scopes admin", "Choose at least one of");
    fails(&settings, "members invite new@example.org --account shop", "needs a role");
    let [owner, waiting] = ["Owner@Example.org", "waiting@example.org"]
        .map(|it| run(&settings, &format!("members invite {it} --account shop --role owner")));

    let mut server = serve_site(&settings);
    let cookie = join(&server, &owner);
    submit(&mut browser(&server, &cookie), "/links/sale", "url=example.com/first").unwrap();
    let edit = br#"{"url":"example.com/second"}"#;
    with_key(&server, &key).send("PATCH", "/v1/account/links/sale", &[], edit).unwrap();
    assert!(server.terminate().success());
    let export = run(&settings, "export");
    for secret in [&key, waiting.split('=').nth(1).unwrap(), &cookie[13..], PASSWORD] {
        assert!(!export.contains(secret.trim()) && !server.log().contains(secret.trim()));
    }
    assert!(!server.log().contains("@example.org"));

    let other = if db.port().is_some() { TestDatabase::sqlite() } else { TestDatabase::postgres() };
    let restored = on(&other);
    fs::write(restored.folder().join("all.jsonl"), &export).unwrap();
    for _ in 0..2 {
        run(&restored, "import all.jsonl");
    }
    assert_eq!(run_json(&restored, "members list --account shop").as_array().unwrap().len(), 2);
    assert_eq!(
        run_json(&restored, "keys list --account shop")[1],
        run_json(&settings, "keys list --account shop")[1]
    );
    let server = serve_site(&restored);
    let authors = || {
        let history = with_key(&server, &key).get("/v1/account/links/sale/history").json();
        [1, 0].map(|at| history["events"][at]["by"].as_str().unwrap().to_owned())
    };
    assert!(authors()[0] == "member:owner@example.org" && authors()[1].ends_with(":deploy"));
    assert_eq!(browser(&server, &cookie).get("/links").status, 303, "sessions do not move");
    let cookie = sign_in(&server, "owner@example.org").unwrap();

    fails(&restored, "members erase owner@example.org", "--yes");
    fails(&restored, "members erase owner@example.org --yes", "last owner");
    fails(&restored, "members edit owner@example.org --account shop --role viewer", "last owner");
    join(&server, &waiting);
    run(&restored, "members erase OWNER@example.org --yes");
    assert_eq!(browser(&server, &cookie).get("/links").status, 303);
    assert_eq!(authors()[0], "member:former");
    assert!(!run(&restored, "export").contains("owner@example.org"));

    run(&restored, "keys delete deploy --account shop");
    assert_eq!(with_key(&server, &key).get("/v1/account").status, 401);
    run(&restored, "members remove waiting@example.org --account shop --force");
    assert_eq!(run_json(&restored, "members list --account shop"), json!([]));
}

async fn requests_for_an_account_are_decided_by_command(db: TestDatabase) {
    let settings = on(&db).set("signup", "request");
    let server = serve_site(&settings);
    for email in ["first@example.org", "second@example.org"] {
        let form = format!("name=shop&email={email}&password={PASSWORD}&note=%1B%5B2J");
        submit(&mut browser(&server, ""), "/signup", &form).unwrap();
    }
    assert!(!run(&settings, "signups list").contains('\x1b'));
    let listed = run_json(&settings, "signups list");
    let [first, second] = [0, 1].map(|at| &listed[at]["id"]);
    assert_eq!(sign_in(&server, "first@example.org"), Err(403));

    run(&settings, &format!("signups approve {first}"));
    fails(&settings, &format!("signups approve {second}"), "another name");
    assert_eq!(
        run(&settings, &format!("signups reject {first} {second}")),
        "Rejected 1 request.\n"
    );
    let cookie = sign_in(&server, "first@example.org").unwrap();
    assert_eq!(browser(&server, &cookie).get("/account/members").status, 200);
    assert_eq!(sign_in(&server, "second@example.org"), Err(403));
}

#[test]
fn the_start_up_message_has_a_command_that_makes_the_first_admin() {
    let settings = Settings::new().set("database-url", "my links.db");
    let mut server = serve(&settings);
    let log = server.log();
    let advice = log.lines().find(|line| line.contains("keys create")).expect(&log);
    let mut shell = std::process::Command::new("sh");
    let key = shell.args(["-c", advice]).current_dir("/").env_clear().output().unwrap().stdout;
    let admin = &mut with_key(&server, &String::from_utf8(key).unwrap());
    assert_eq!(admin.get("/v1/admin/overview").status, 200);

    server.terminate();
    assert!(!serve(&settings).log().contains("keys create"));
}

#[test]
fn half_a_provider_or_one_without_tls_is_refused_at_the_start() {
    let settings = Settings::new().set("oidc-issuer", "http://login.example");
    fails(&settings, "serve", "--oidc-client-id");
    fails(&settings.set("oidc-client-id", "links"), "serve", "expected an https URL");
}
