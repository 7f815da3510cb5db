use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use shorthop_ratelimit::{Error, Limiter};

fn shown(url: &str) -> String {
    match Limiter::redis(url) {
        Ok(limiter) => format!("{limiter:?}"),
        Err(error) => format!("{error} {error:?}"),
    }
}

#[test]
fn usual_forms_are_accepted_outside_a_runtime() {
    for (url, server) in [
        ("redis://localhost", "localhost:6379"),
        ("\u{feff} redis://localhost:7000/3\r\n", "localhost:7000"),
        ("REDIS://user:p%2Fss@[::1]:7000", "[::1]:7000"),
        ("rediss://:p@ss@localhost", "localhost:6379"),
        ("valkey://127.0.0.1", "127.0.0.1:6379"),
    ] {
        assert!(shown(url).contains(&format!("endpoint: {server},")), "{}", shown(url));
    }
}

#[test]
fn a_bad_url_names_its_fault() {
    for url in
        ["", "localhost:6379", "http://localhost", "redis://", "redis://a:99999", "redis://a/b"]
    {
        assert!(matches!(Limiter::redis(url), Err(Error::Malformed)), "{url}");
    }
    assert!(matches!(Limiter::redis("redis://me:12#4@localhost"), Err(Error::UnescapedPassword)));
    assert!(matches!(Limiter::redis("rediss://localhost#insecure"), Err(Error::Insecure)));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_part_of_a_password_is_ever_shown(middle in "[ -~]{0,6}", tail in "[:/?#a0-9]{0,4}") {
        let shown = shown(&format!("redis://me:54321{middle}hunter@localhost{tail}"));
        prop_assert!(!shown.contains("54321") && !shown.contains("hunter"), "{shown}");
    }
}
