//! Reading a URL and the environment. Nothing here connects.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn parse(url: &str, environment: &[(&str, &str)]) -> Result<Server> {
    Server::parse(url, |name| environment.iter().find(|it| it.0 == name).map(|it| it.1.into()))
}

fn shown(url: &str, environment: &[(&str, &str)]) -> String {
    parse(url, environment).map_or_else(|error| error.to_string(), |server| server.to_string())
}

#[test]
fn the_environment_says_where_only_if_the_url_names_no_host() {
    let place = [("PGHOST", "a,b"), ("PGPORT", "1,2"), ("PGDATABASE", "theirs")];
    assert_eq!(shown("me@", &place), "postgres://a:1,b:2/theirs");
    assert_eq!(shown("me@:3/ours", &place), "postgres://a:3,b:3/ours");
    assert_eq!(shown("me@c", &place), "postgres://c:5432/");
    assert_eq!(shown("me@?hostaddr=::1", &place), "postgres://[::1]:5432/");
    assert_eq!(shown("me@/ours", &[]), "postgres://(socket):5432/ours");
}

#[test]
fn what_we_lack_is_refused_by_name() {
    for (option, refusal) in [
        ("gssencmode=require", "gssencmode can only be disable or prefer"),
        ("replication=database", "replication can only be"),
        ("sslcrl=revoked.pem", "sslcrl is not supported"),
        ("service=links", "service is not supported"),
        ("pgbouncer=true", "\"pgbouncer\" is not supported"),
        ("target_session_attrs=leader", "target_session_attrs must be one of any, read-write"),
        ("connect_timeout=soon", "connect_timeout must be a whole number"),
        ("ssl_max_protocol_version=TLSv1.1", "neither TLS 1.2 nor 1.3"),
        ("port=1,2", "one for each host"),
        ("hostaddr=::1,::2", "one hostaddr for each host"),
    ] {
        let said = shown(&format!("me@a/db?{option}"), &[]);
        assert!(said.contains(refusal), "{option}: {said}");
    }
    assert!(shown("me@a", &[("PGSSLMODE", "maybe")]).contains("PGSSLMODE must be one of"));
    assert!(shown("me@", &[("PGSERVICE", "links")]).contains("PGSERVICE is not supported"));
}

#[test]
fn variables_that_we_cannot_honour_do_not_stop_a_url_with_a_host() {
    let environment = [
        ("PGSERVICE", "links"),
        ("PGGSSENCMODE", "require"),
        ("PGSSLCERT", "absent.pem"),
        ("PGSSLROOTCERT", "absent.pem"),
        ("PGSSLMODE", ""),
    ];
    assert_eq!(shown("me@a/db", &environment), "postgres://a:5432/db");
}

fn gathered(url: &str, (name, value): (&str, &str), keyword: &str) -> Option<String> {
    let environment = |asked: &str| (asked == name).then(|| value.into());
    let keywords = keywords::Keywords::gather(url::Url::parse(url).unwrap(), environment);
    keywords.unwrap().text(keyword).map(str::to_owned)
}

#[test]
fn no_variable_weakens_a_url_or_leads_it_to_another_database() {
    assert_eq!(gathered("a/db?sslrootcert=system", ("PGSSLMODE", "disable"), "sslmode"), None);
    let system = ("PGSSLROOTCERT", "system");
    assert_eq!(gathered("a/db?sslmode=require", system, "sslrootcert"), None);
    assert_eq!(gathered("a/db", system, "sslrootcert").unwrap(), "system");
    assert_eq!(gathered("a", ("PGUSER", "postgres"), "user"), None);
    assert_eq!(gathered("a/db", ("PGUSER", "postgres"), "user").unwrap(), "postgres");
}

#[test]
fn a_url_has_at_most_32_hosts() {
    let with_hosts = |count| parse(&format!("me@{}", vec!["a"; count].join(",")), &[]);
    assert!(with_hosts(32).is_ok() && with_hosts(33).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_part_of_a_password_is_shown(
        [first, second] in ["[@/?#:,=&%\\[\\]1]{0,3}", "[@/?#:,=&%\\[\\]1]{0,3}"],
        rest in "(:1)?(,b)?(/db)?(\\?sslmode=require)?",
    ) {
        let shown = shown(&format!("me:54321{first}hunter{second}gatherer@a{rest}"), &[]);
        prop_assert!(["54321", "hunter", "gatherer"].iter().all(|it| !shown.contains(it)), "{shown}");
    }

    #[test]
    fn any_text_is_refused_or_names_a_host(text in "([a1é@/?:,=&%\\[\\]]|host|port|hostaddr|%00){0,12}") {
        match parse(&text, &[("PGUSER", "me")]) {
            Ok(server) => prop_assert!(server.settings.hosts.iter().all(|it| !it.name.is_empty())),
            Err(error) => prop_assert!(matches!(error, Error::Url(_))),
        }
    }
}
