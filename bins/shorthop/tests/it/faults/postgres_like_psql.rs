//! The same URL and environment, given to `psql` and to us.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use shorthop_testkit::{
    CertificateKind, Certificates, Postgres, Program, Proxy, Settings, Standby, eventually,
};

use super::pair::{Pair, complaint, settings};
use super::postgres_access::admit;

type Environment<'a> = &'a [(&'a str, &'a str)];

/// What `query` answers, if `psql` can connect.
fn psql(url: &str, environment: Environment<'_>, query: &str) -> Option<String> {
    let home = Settings::new();
    let mut psql =
        Command::new(Program::POSTGRES.path().canonicalize().unwrap().with_file_name("psql"));
    psql.env_clear().env("HOME", home.folder()).envs(environment.iter().copied());
    let output = psql.args(["-XwtA", url, "-c", query]).output().unwrap();
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap().trim().to_owned())
}

fn with(url: &str, environment: Environment<'_>) -> Settings {
    let settings = settings(url);
    let settings = settings.clone().env("HOME", settings.folder());
    environment.iter().fold(settings, |settings, (name, value)| settings.env(name, value))
}

#[track_caller]
fn assert_both(connect: bool, url: &str, environment: Environment<'_>) {
    let said = complaint(&with(url, environment), &["links", "list"]);
    let connected = (psql(url, environment, "SELECT 1").is_some(), said.is_none());
    assert_eq!(connected, (connect, connect), "{url} with {environment:?}: {said:?}");
}

fn app_url(server: &Postgres, host: &str, query: &str) -> String {
    format!("postgres://app:sesame@{host}:{}/postgres?{query}", server.port())
}

#[test]
fn certificates_made_by_hand_encrypt_and_verify() {
    use CertificateKind::{CommonNameOnly, Expired, SelfSigned, Version1};
    for kind in [Version1, CommonNameOnly, SelfSigned, Expired] {
        let issued = Certificates::of_kind(kind, "localhost");
        let server = Postgres::start_tls(&issued);
        admit(&server, "hostssl", "sesame");
        let check = |connect, host, query: &str| {
            assert_both(connect, &app_url(&server, host, query), &[]);
        };
        for query in [
            "",
            "sslmode=allow",
            "sslmode=require&channel_binding=require",
            "sslmode=require&ssl_max_protocol_version=TLSv1.2",
        ] {
            check(true, "localhost", query);
        }

        let other = Certificates::of_kind(kind, "localhost");
        let [ours, theirs] = [&issued, &other]
            .map(|it| format!("sslmode=verify-full&sslrootcert={}", it.ca_path().display()));
        check(false, "localhost", &theirs);
        check(false, "127.0.0.1", &ours);
        if kind != Version1 {
            check(kind != Expired, "localhost", &ours);
            check(kind != Expired, "127.0.0.1", &ours.replace("verify-full", "verify-ca"));
            continue;
        }

        // rustls cannot follow this chain. The way out that the message gives works.
        let url = app_url(&server, "localhost", &ours);
        assert!(psql(&url, &[], "SELECT 1").is_some());
        let said = complaint(&with(&url, &[]), &["links", "list"]).unwrap();
        assert!(
            said.contains("X.509 version 1") && said.contains("this very certificate"),
            "{said}"
        );
        check(true, "localhost", &ours.replace("verify-full", "prefer"));
        fs::write(issued.ca_path(), [issued.ca_pem(), issued.cert_pem()].concat()).unwrap();
        check(true, "localhost", &ours);
        check(false, "127.0.0.1", &ours);
    }
}

#[test]
fn a_client_certificate_is_sent() {
    let (issued, client) = (
        Certificates::new(&["localhost"]),
        Certificates::of_kind(CertificateKind::Version1, "app"),
    );
    let mut server = Postgres::start_tls(&issued);
    let data = &server.sql("SHOW data_directory")[0][0];
    fs::write(format!("{data}/clients.crt"), client.ca_pem()).unwrap();
    server.sql("ALTER SYSTEM SET ssl_ca_file = 'clients.crt'");
    server.sql("CREATE ROLE app LOGIN SUPERUSER");
    let rules = "host all postgres all trust\nhostssl all app all cert\n";
    fs::write(format!("{data}/pg_hba.conf"), rules).unwrap();
    server.restart();

    fs::set_permissions(client.key_path(), Permissions::from_mode(0o600)).unwrap();
    let [cert, key] = [client.cert_path(), client.key_path()].map(|it| it.display().to_string());
    let url = |query: &str| app_url(&server, "localhost", query);
    assert_both(true, &url(&format!("sslcert={cert}&sslkey={key}")), &[]);
    assert_both(true, &url(""), &[("PGSSLCERT", &cert), ("PGSSLKEY", &key)]);
    assert_both(false, &url(""), &[]);
}

#[test]
fn falling_back_to_plaintext_is_logged_once() {
    const NOTICE: &str = "is not encrypted";
    let (with_tls, without) =
        (Postgres::start_tls(&Certificates::new(&["localhost"])), Postgres::start());
    admit(&with_tls, "hostnossl", "sesame");
    admit(&without, "host", "sesame");
    for (server, query, cause) in [
        (&with_tls, "", Some("SSL encryption")),
        (&without, "", Some("does not offer TLS")),
        (&without, "sslmode=disable", None),
    ] {
        let pair = Pair::on(&app_url(server, "127.0.0.1", query));
        server.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'app'");
        eventually("new connections", || pair.try_create("again").status < 300);
        let log = pair.api.log();
        let notices: Vec<_> = log.lines().filter(|line| line.contains(NOTICE)).collect();
        assert_eq!(notices.len(), usize::from(cause.is_some()), "{log}");
        assert!(notices.iter().zip(cause).all(|(line, cause)| line.contains(cause)), "{log}");
    }

    let said_by_a_command = |url: &str| {
        let output = settings(url).command("shorthop").args(["links", "list"]).output().unwrap();
        String::from_utf8(output.stderr).unwrap().matches(NOTICE).count()
    };
    assert_eq!(said_by_a_command(&app_url(&with_tls, "127.0.0.1", "")), 1);
    assert_eq!(said_by_a_command(with_tls.url()), 0);
}

#[test]
fn variables_keywords_and_the_password_file_are_read() {
    let (issued, other) = (Certificates::new(&["localhost"]), Certificates::new(&["localhost"]));
    let server = Postgres::start_tls(&issued);
    admit(&server, "hostssl", "sesame");
    let port = &server.port().to_string();
    let [ours, theirs] = &[&issued, &other].map(|it| it.ca_path().display().to_string());
    let url = |query: &str| app_url(&server, "localhost", query);
    let bare = &url("").replace(":sesame", "");

    assert_both(false, bare, &[]);
    assert_both(true, bare, &[("PGPASSWORD", "sesame")]);
    assert_both(true, &url(""), &[("PGPASSWORD", "wrong"), ("PGUSER", "nobody")]);
    let login = [("PGUSER", "app"), ("PGPASSWORD", "sesame"), ("PGDATABASE", "postgres")];
    let everything = [&login[..], &[("PGHOST", "localhost"), ("PGPORT", port)]].concat();
    assert_both(true, "postgres://", &everything);
    assert_both(false, &url(""), &[("PGSSLMODE", "disable")]);
    assert_both(true, &url("sslmode=require"), &[("PGSSLMODE", "disable")]);
    assert_both(true, &url(""), &[("PGSSLMODE", "verify-full"), ("PGSSLROOTCERT", ours)]);
    assert_both(false, &url(""), &[("PGSSLMODE", "verify-full"), ("PGSSLROOTCERT", theirs)]);
    assert_both(true, &url(""), &[("PGSSLMODE", "require"), ("PGSSLROOTCERT", "/absent.pem")]);
    assert_both(false, &url(""), &[("PGTARGETSESSIONATTRS", "standby")]);
    assert_both(true, &url(""), &[("PGCLIENTENCODING", "LATIN1"), ("PGCONNECT_TIMEOUT", "30")]);

    for (connect, query) in [
        (true, "gssencmode=disable&client_encoding=utf8&sslcompression=0&krbsrvname=postgres"),
        (true, "gssencmode=prefer&client_encoding=auto&fallback_application_name=links"),
        (true, "keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3"),
        (true, "ssl=true&sslsni=0&ssl_min_protocol_version=TLSv1.3&tcp_user_timeout=9000"),
        (true, "options=-c%20work_mem%3D8MB&hostaddr=127.0.0.1&replication=false"),
        (false, "gssencmode=require"),
        (false, "pool_timeout=5"),
    ] {
        assert_both(connect, &url(query), &[]);
    }

    let home = Settings::new();
    let [folder, file] =
        &[home.folder(), &home.folder().join(".pgpass")].map(|it| it.display().to_string());
    let lines =
        format!("localhost:1:*:app:wrong\nlocalhost:{port}:*:app:ses\\ame\n*:*:*:*:wrong\n");
    fs::write(file, lines).unwrap();
    for (mode, connect) in [(0o600, true), (0o644, false)] {
        fs::set_permissions(file, Permissions::from_mode(mode)).unwrap();
        assert_both(connect, bare, &[("HOME", folder)]);
        assert_both(connect, bare, &[("PGPASSFILE", file)]);
        assert_both(connect, &format!("{bare}passfile={file}"), &[]);
    }
}

#[test]
fn a_unix_socket_needs_no_tls() {
    // A relative folder is inside the data's. This setting comes after the kit's, which has none.
    let server = Postgres::start_with(&["unix_socket_directories=."]);
    let data = server.sql("SHOW data_directory").concat().concat();
    let url = format!("postgres://postgres@/postgres?host={data}&port={}", server.port());
    assert_both(true, &url, &[("PGSSLMODE", "require")]);
}

#[test]
fn target_session_attrs_choose_the_same_server() {
    let primary = Postgres::start();
    settings(primary.url()).cli(&["links", "list"]);
    let standby = Standby::of(&primary);
    standby.catch_up(&primary);
    standby.stop_receiving();
    settings(primary.url()).cli(&["links", "create", "https://example.com/new"]);

    let (p, s) = (primary.port(), standby.port());
    let url = |ports: &[u16], query: &str| {
        let hosts: Vec<_> = ports.iter().map(|port| format!("127.0.0.1:{port}")).collect();
        format!("postgres://postgres@{}/postgres?{query}", hosts.join(","))
    };
    // How many links the chosen server has.
    let ours = |url: &str| {
        let output = settings(url).command("shorthop").args(["links", "list"]).output().unwrap();
        let lines = String::from_utf8(output.stdout).unwrap().lines().count();
        output.status.success().then(|| lines.to_string())
    };
    for wanted in ["read-write", "read-only", "primary", "standby", "prefer-standby"] {
        for ports in [&[p, s][..], &[s, p], &[p], &[s]] {
            let url = url(ports, &format!("target_session_attrs={wanted}"));
            assert_eq!(ours(&url), psql(&url, &[], "SELECT count(*) FROM links"), "{url}");
        }
    }
    // Unlike libpq, we look further for a server that takes writes.
    assert_eq!(ours(&url(&[s, p], "")).unwrap(), "1");
    assert_eq!(ours(&url(&[s], "target_session_attrs=any")).unwrap(), "0");
}

#[test]
fn nodes_with_two_hosts_find_the_promoted_standby() {
    let mut primary = Postgres::start();
    let (standby, wire) = (Standby::of(&primary), Proxy::to(primary.port()));
    let hosts = format!("127.0.0.1:{},127.0.0.1:{}", wire.port(), standby.port());
    let pair = Pair::on(&format!("postgres://postgres@{hosts}/postgres"));
    pair.create("before");
    standby.catch_up(&primary);

    // The first host closes its connections, and from then on is silent.
    wire.cut();
    wire.hang();
    primary.stop();
    // The standby has a timeline of its own.
    eventually("the node to follow the standby", || {
        pair.redirect.log().contains("emptied the cache")
    });
    eventually("it to be ready", || pair.status("-/ready") == 200);
    eventually("the standby to answer", || pair.status("before") == 302);
    assert_eq!(pair.try_create("after").status, 500);

    let promoted = standby.promote();
    eventually("creating to work", || pair.try_create("after").status == 201);
    eventually("the link to work", || pair.status("after") == 302);
    assert_eq!(promoted.sql("SELECT code FROM links ORDER BY id"), [["before"], ["after"]]);
}

#[test]
fn an_encoding_must_hold_any_text() {
    let server = Postgres::start();
    let with_encoding = |name: &str| {
        server.sql(&format!("CREATE DATABASE {name} ENCODING '{name}' TEMPLATE template0"));
        settings(&format!("postgres://postgres@127.0.0.1:{}/{name}", server.port()))
    };
    let said = complaint(&with_encoding("latin1"), &["links", "list"]).unwrap();
    assert!(said.contains("encoding is LATIN1, and Shorthop needs UTF8"), "{said}");

    let bytes = with_encoding("sql_ascii");
    bytes.cli(&["keys", "create", "--name", "shop"]);
    let create = ["links", "create", "https://example.com/", "--account", "shop"];
    bytes.cli(&[&create[..], &["--title", "Ärger im 東京"]].concat());
    let found = bytes.cli(&["links", "list", "--json", "--search", "äRGER im 東"]);
    assert!(found.contains("Ärger im 東京"), "{found}");
}
