//! PostgreSQL as providers hand it out: TLS, passwords and narrow roles.

use std::process::Command;

use shorthop_testkit::{Certificates, Port, Postgres, Program, TestDatabase, eventually};

use super::pair::{Pair, complaint, settings};

const GRANTS: &str = include_str!("../../../../../docs/deploy/redirect-grants.sql");
const RELEASED_GRANTS: &str = include_str!("../../released/1/redirect-grants.sql");

/// Makes the role `app`, which must use its password over the kind of connection `kind`.
pub(super) fn admit(server: &Postgres, kind: &str, password: &str) {
    let file = &server.sql("SHOW hba_file")[0][0];
    let rules = format!("host all postgres all trust\n{kind} all app all scram-sha-256\n");
    std::fs::write(file, rules).unwrap();
    server.sql(&format!(
        "DROP ROLE IF EXISTS app; CREATE ROLE app LOGIN SUPERUSER PASSWORD '{password}'"
    ));
    let loaded_at = || server.sql("SELECT pg_conf_load_time()");
    let before = loaded_at();
    server.sql("SELECT pg_reload_conf()");
    eventually("the rules to load", || loaded_at() != before);
}

#[test]
fn sslmode_and_sslrootcert_mean_what_they_do_to_libpq() {
    let (issued, other) = (Certificates::new(&["localhost"]), Certificates::new(&["localhost"]));
    let server = Postgres::start_tls(&issued);
    settings(server.url()).cli(&["links", "list"]);
    let [ours, theirs] =
        [&issued, &other].map(|it| format!("&sslrootcert={}", it.ca_path().display()));
    let system = "&sslrootcert=system";
    let check =
        |host: &str, mode: &str, root: &str, trusted: &Certificates, refusal: Option<&str>| {
            let url = format!(
                "postgres://app:sesame@{host}:{}/postgres?sslmode={mode}{root}",
                server.port()
            );
            let settings = settings(&url).env("SSL_CERT_FILE", trusted.ca_path());
            let complaint =
                complaint(&settings.clone().env("HOME", settings.folder()), &["links", "list"]);
            match (&complaint, refusal) {
                (None, None) => {}
                (Some(said), Some(cause)) if said.contains(cause) && !said.contains("sesame") => {}
                _ => panic!("{url}: expected {refusal:?}, got {complaint:?}"),
            }
        };

    // Only encrypted connections get in.
    admit(&server, "hostssl", "sesame");
    for (host, mode, root, refusal) in [
        ("localhost", "disable", "", Some("no encryption")),
        ("localhost", "allow", "", None),
        ("localhost", "prefer", "", None),
        ("127.0.0.1", "require", "", None),
        ("127.0.0.1", "require", "&channel_binding=require", None),
        ("127.0.0.1", "require", &ours, None),
        ("localhost", "require", &theirs, Some("certificate")),
        ("localhost", "require", system, Some("needs sslmode=verify-full")),
        ("localhost", "verify-ca", "", Some("needs sslrootcert")),
        ("127.0.0.1", "verify-ca", &ours, None),
        ("localhost", "verify-ca", &theirs, Some("certificate")),
        ("localhost", "verify-full", &ours, None),
        ("127.0.0.1", "verify-full", &ours, Some("not valid for name")),
        ("localhost", "verify-full", &theirs, Some("certificate")),
        ("localhost", "verify-full", "", Some("certificate")),
        ("localhost", "verify-full", system, Some("certificate")),
        ("localhost", "verify-full", "&sslrootcert=absent.pem", Some("absent.pem")),
        ("localhost", "sometimes", "", Some("sslmode must be")),
    ] {
        check(host, mode, root, &other, refusal);
    }
    for root in ["", system] {
        check("localhost", "verify-full", root, &issued, None);
    }

    // Only plain ones do.
    admit(&server, "hostnossl", "sesame");
    for mode in ["disable", "allow", "prefer"] {
        check("localhost", mode, "", &other, None);
    }
    check("localhost", "require", "", &other, Some("SSL encryption"));
}

#[test]
fn requiring_tls_refuses_a_server_without_it() {
    let db = TestDatabase::postgres();
    let said = complaint(&settings(&format!("{}?sslmode=require", db.url())), &["links", "list"]);
    assert!(said.as_ref().is_some_and(|said| said.contains("does not support TLS")), "{said:?}");
}

#[test]
fn no_part_of_a_password_is_ever_shown() {
    let mut server = Postgres::start();
    let address = format!("127.0.0.1:{}/postgres", server.port());
    let url = |password: &str| format!("postgres://app:{password}@{address}");
    admit(&server, "host", "sesame?sesame=1");

    let reserved = Port::reserve();
    let unused = reserved.address();

    // Wrong ones, and ones whose punctuation should have been escaped. What follows an `@` is taken
    // for the host, so that is ours too.
    for password in [
        "sesame",
        "1/sesame",
        "1#sesame",
        "sesame%zz",
        &format!("sesame@{unused}/sesame"),
        &format!("x@{unused}?sesame=1"),
    ] {
        let said = complaint(&settings(&url(password)), &["links", "list"]).unwrap();
        assert!(!said.contains("sesame"), "{password}: {said}");
    }

    let in_query = format!("postgres://{address}?user=app&password=sesame@{unused}/sesame");
    let said = complaint(&settings(&in_query), &["links", "list"]).unwrap();
    assert!(said.contains("authentication failed") && !said.contains("sesame"), "{said}");

    settings(&url("sesame%3Fsesame%3D1")).cli(&["links", "list"]);
    let pair = Pair::with(&settings(&url("sesame?sesame=1")).set("log-level", "trace"));
    pair.create("hot");
    server.stop();
    assert_eq!((pair.try_create("late").status, pair.status("hot")), (500, 503));
    for log in [pair.api.log(), pair.redirect.log()] {
        assert!(log.contains(&address) && !log.contains("sesame"), "{log}");
    }
}

#[test]
fn the_redirect_role_counts_clicks_and_can_change_no_link() {
    serve_under(GRANTS);
}

#[test]
fn a_role_from_the_released_grants_is_still_enough() {
    serve_under(RELEASED_GRANTS);
}

fn serve_under(grants: &str) {
    let server = Postgres::start();
    let owner = settings(server.url());
    owner.cli(&["links", "list"]);
    server.sql(grants);
    let narrow = server.url().replace("postgres@", "shorthop_redirect@");
    let mut pair = Pair::with_each(&owner, &settings(&narrow));

    owner.cli(&["keys", "create", "--name", "shop"]);
    pair.create("hot");
    owner.cli(&["links", "transfer", "hot", "--to", "shop"]);
    owner.cli(&["links", "edit", "hot", "--tag", "private", "--max-clicks", "1000"]);
    let mut browser =
        pair.redirect.client().like_a_browser().with_header("referer", "https://a.example/");
    for total in 1..=2 {
        assert_eq!(
            ["/hot", "/hot+", "/hot/qr"].map(|path| browser.get(path).status),
            [302, 200, 200]
        );
        pair.await_clicks("hot", total);
    }
    for (command, status) in [("disable", 410), ("enable", 302)] {
        owner.cli(&["links", command, "hot"]);
        eventually("the change to arrive", || pair.status("hot") == status);
    }
    // With the API server gone, nobody else can have folded these clicks.
    pair.api.kill();
    // Fifty busier referrers take the first one's place, which deletes its row.
    for number in 0..150 {
        let referrer = format!("https://{}.example/", number / 3);
        let browser = pair.redirect.client().like_a_browser();
        assert_eq!(browser.with_header("referer", &referrer).get("/hot").status, 302);
    }
    assert!(pair.redirect.terminate().success());
    assert_eq!(server.sql("SELECT clicks FROM click_totals"), [["152"]]);
    assert_eq!(server.sql("SELECT clicks FROM link_ranks"), [["152"]]);
    let details = |of| server.sql(&format!("SELECT count(*), sum(clicks) FROM click_details {of}"));
    assert_eq!(details("WHERE agent <> 'bot'"), [["51", "152"]]);
    assert_eq!(details("WHERE referrer = 'other'"), [["1", "2"]]);
    let bots = &server.sql("SELECT bots FROM click_totals")[0][0];
    assert_eq!(details("WHERE agent = 'bot'"), [["1", bots]]);
    let [of_link, of_account] = [&["hot"][..], &[]].map(|link| {
        let words = [&["stats", "--account=shop", "--from=2020-01-01", "--json"], link].concat();
        serde_json::from_str::<serde_json::Value>(&owner.cli(&words)).unwrap()
    });
    for list in ["referrers", "browsers"] {
        assert_eq!(of_link[list], of_account[list]);
    }
    assert_eq!(of_account["links"][0]["clicks"], 152);
    assert!(!server.log().contains("permission denied"), "{}", server.log());

    server.sql("CREATE ROLE stranger LOGIN");
    let stranger = server.url().replace("postgres@", "stranger@");
    let psql = Program::POSTGRES.path().canonicalize().unwrap().with_file_name("psql");
    let expect = |url: &str, statement, answer| {
        let output = Command::new(&psql).env_clear().args([url, "-c", statement]).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(said.contains(answer), "{statement}: {said}");
    };
    for (statement, answer) in [
        ("INSERT INTO links SELECT * FROM links", "permission denied"),
        ("UPDATE links SET url = ''", "permission denied"),
        ("DELETE FROM links", "permission denied"),
        ("INSERT INTO holds SELECT * FROM holds", "permission denied"),
        ("DELETE FROM holds", "permission denied"),
        ("DELETE FROM changes", "permission denied"),
        ("SELECT * FROM accounts", "permission denied"),
        ("SELECT * FROM tags", "permission denied"),
        ("UPDATE link_ranks SET clicks = 0", "permission denied"),
        ("SELECT * FROM reports", "permission denied"),
        ("SELECT * FROM acme_accounts", "permission denied"),
        ("UPDATE served_certificates SET chain = ''", "permission denied"),
        ("UPDATE served_domains SET root_url = ''", "permission denied"),
        ("SELECT * FROM receipts", "permission denied"),
        ("UPDATE counters SET value = 0 WHERE name <> 'folds'", "UPDATE 0"),
    ] {
        expect(&narrow, statement, answer);
    }
    // What is open to every role shows and changes nothing for one that stores no clicks.
    for (statement, answer) in [
        ("TABLE click_software", "(0 rows)"),
        ("TABLE link_owners", "(0 rows)"),
        ("DELETE FROM account_links", "DELETE 0"),
        ("UPDATE account_clicks SET clicks = 1 / (clicks - clicks)", "UPDATE 0"),
        ("SELECT * FROM account_clicks WHERE key::int = 1", "(0 rows)"),
        ("INSERT INTO account_links VALUES (9, 9, 9, '', '')", "check option"),
        (
            "INSERT INTO account_links VALUES (1, 0, CURRENT_DATE - '1970-01-01', '', '') \
                ON CONFLICT (account_id, block, day, domain) DO UPDATE SET clicks = ''",
            "check option",
        ),
    ] {
        expect(&stranger, statement, answer);
    }
}
