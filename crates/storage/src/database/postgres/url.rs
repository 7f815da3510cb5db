//! Splitting a `postgres://` URL into libpq's keywords. It is not a web address: it may list
//! several hosts, and a password may hold a bare `/`, `?` or `#`.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

/// What a URL says. A part that is empty counts as absent.
#[derive(Default)]
pub(super) struct Url {
    /// `host`, `hostaddr` and `port` are lists with commas.
    pub(super) values: BTreeMap<String, String>,
    pub(super) password: Option<Vec<u8>>,
    /// A password with a bare `@` in it spills into the parts that follow, so none may be shown.
    pub(super) is_ambiguous: bool,
}

pub(super) const ESCAPE_THE_PASSWORD: &str =
    "check its options, and write @ and / in a password as %40 and %2F";

impl Url {
    /// Reads what follows `postgres://`. An error quotes none of it.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let (start, query) = split_off_query(text);
        let (login, place) = start.split_once('@').unwrap_or(("", start));
        let (user, mut password) = login.split_once(':').unwrap_or((login, ""));
        let (servers, dbname) = place.split_once('/').unwrap_or((place, ""));
        if servers.contains('@') {
            return Err(ESCAPE_THE_PASSWORD.into());
        }
        let mut values = BTreeMap::new();
        values.extend([("user".to_owned(), decode(user)?), ("dbname".to_owned(), decode(dbname)?)]);
        let (mut is_ambiguous, mut lists) = (dbname.contains('@'), [vec![], vec![], vec![]]);
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').ok_or(ESCAPE_THE_PASSWORD)?;
            let key = decode(key)?;
            is_ambiguous |= pair.contains('@') && !["user", "password"].contains(&&*key);
            match &*key {
                "password" => password = value,
                "host" => lists[0].push(decode(value)?),
                "port" => lists[1].push(decode(value)?),
                "hostaddr" => lists[2].push(decode(value)?),
                _ => drop(values.insert(key, decode(value)?)),
            }
        }
        let [more_hosts, more_ports, addresses] = lists;
        let (mut hosts, mut ports) = hosts_and_ports(servers)?;
        if !more_hosts.is_empty() && hosts == [""] {
            hosts.clear();
        }
        // libpq lets `host=` replace the hosts before it. Release 1.0 adds to them, and so do we.
        if !more_ports.is_empty() && (more_hosts.is_empty() || hosts.is_empty()) {
            ports.clear();
        }
        for (key, list) in [
            ("host", [hosts, more_hosts].concat()),
            ("port", [ports, more_ports].concat()),
            ("hostaddr", addresses),
        ] {
            values.insert(key.to_owned(), list.join(","));
        }
        values.retain(|_, value| !value.is_empty());
        let password = (!password.is_empty()).then(|| percent_decode_str(password).collect());
        Ok(Self { values, password, is_ambiguous })
    }
}

/// As in libpq, a `?` in the password does not begin the query.
fn split_off_query(text: &str) -> (&str, &str) {
    let login_end = text.split('/').next().and_then(|start| start.find('@')).unwrap_or(0);
    match text[login_end..].split_once('?') {
        Some((place, query)) => (&text[..login_end + place.len()], query),
        None => (text, ""),
    }
}

fn hosts_and_ports(servers: &str) -> Result<(Vec<String>, Vec<String>), String> {
    let split = |server: &str| {
        let (host, port) = match server.strip_prefix('[').map(|rest| rest.split_once(']')) {
            None => server.split_once(':').unwrap_or((server, "")),
            Some(Some((host, ""))) => (host, ""),
            Some(Some((host, rest))) if rest.starts_with(':') => (host, &rest[1..]),
            Some(_) => return Err("write an IPv6 address as [address] or [address]:port".into()),
        };
        Ok((decode(host)?, decode(port)?))
    };
    servers.split(',').map(split).collect()
}

fn decode(text: &str) -> Result<String, String> {
    let decoded = percent_decode_str(text).decode_utf8().ok().filter(|it| !it.contains('\0'));
    decoded.map(Into::into).ok_or_else(|| "a %-escape is %00, or is not UTF-8".into())
}

#[cfg(test)]
mod tests {
    use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use tokio_postgres::Config;

    use super::*;

    fn encode(text: impl AsRef<[u8]>) -> String {
        percent_encode(text.as_ref(), NON_ALPHANUMERIC).to_string()
    }

    #[test]
    fn hosts_and_ports_may_stand_before_the_path_or_in_the_query() {
        for (text, host, port) in [
            ("a/db", "a", ""),
            ("a:1,b,[::1]:3/db", "a,b,::1", "1,,3"),
            ("a/db?port=2", "a", "2"),
            ("a:1,b:1/db?port=2", "a,b", "2"),
            ("/db?host=a,b&port=1,2", "a,b", "1,2"),
            ("/db?host=a&port=1&host=b&port=2", "a,b", "1,2"),
            ("a:1/db?host=b&port=2", "a,b", "1,2"),
            (":1/db?host=/run/pg", "/run/pg", "1"),
            ("%2Frun%2Fpg:1/db", "/run/pg", "1"),
            ("", "", ""),
        ] {
            let values = Url::parse(text).unwrap().values;
            let found = ["host", "port"].map(|key| values.get(key).map_or("", String::as_str));
            assert_eq!(found, [host, port], "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_part_survives_its_escapes(
            [user, dbname, options] in ["[^\0]{1,8}", "[^\0]{1,8}", "[^\0]{1,8}"],
            password in vec(any::<u8>(), 1..8),
            in_query: bool,
        ) {
            let (u, p, d, o) = (encode(&user), encode(&password), encode(&dbname), encode(&options));
            let url = Url::parse(&match in_query {
                true => format!("h?user={u}&password={p}&dbname={d}&options={o}"),
                false => format!("{u}:{p}@h/{d}?options={o}"),
            }).unwrap();
            prop_assert_eq!(url.password, Some(password));
            let found = ["user", "dbname", "options"].map(|key| &url.values[key]);
            prop_assert_eq!(found, [&user, &dbname, &options]);
        }

        /// Release 1.0 left the reading to tokio-postgres.
        #[test]
        fn bare_punctuation_means_what_it_does_to_the_driver(
            text in "[a-c]{1,2}:[a-c4/#:%&=,+]{1,6}@[a-c]{1,2}:[1-9](,[a-c]:[1-9])?/[a-c#/%&+]{1,3}",
        ) {
            let ours = Url::parse(&text);
            let Ok(theirs) = format!("postgres://{text}").parse::<Config>() else {
                prop_assert!(ours.is_err());
                return Ok(());
            };
            let ours = ours.unwrap();
            prop_assert_eq!(ours.password.as_deref(), theirs.get_password());
            prop_assert_eq!(Some(&*ours.values["user"]), theirs.get_user());
            prop_assert_eq!(Some(&*ours.values["dbname"]), theirs.get_dbname());
            prop_assert_eq!(&ours.values["port"], &itertools::join(theirs.get_ports(), ","));
        }
    }
}
