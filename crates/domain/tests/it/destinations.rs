use proptest::prelude::*;
use shorthop_domain::{Destination, DestinationError as Error};

#[test]
fn the_stored_form_is_what_a_browser_would_request() {
    let cases = [
        ("Example.ORG", "https://example.org/"),
        ("example.org:444?q", "https://example.org:444/?q"),
        ("//example.org/a/../b", "https://example.org/b"),
        ("HTTP://example.org:80/Path", "http://example.org/Path"),
        (
            "example.org/?next=ftp://x&a[]=1+2&=%7e#Top",
            "https://example.org/?next=ftp://x&a[]=1+2&=%7e#Top",
        ),
        ("\u{feff}\u{200e} example.org/ø\t\u{200b}", "https://example.org/%C3%B8"),
        ("https://münchen.example./", "https://xn--mnchen-3ya.example./"),
        ("11.0.0.1:8080", "https://11.0.0.1:8080/"),
        ("[2a00::1]/x", "https://[2a00::1]/x"),
    ];
    for (sent, stored) in cases {
        assert_eq!(Destination::parse(sent).unwrap().as_str(), stored);
    }
}

#[test]
fn each_refusal_names_its_cause() {
    let long_label = format!("{}.example", "a".repeat(64));
    let cases = [
        (" \u{200b}", Error::Missing),
        ("example.org/two words", Error::WhiteSpace),
        ("example.org/\u{7f}", Error::ControlCharacter),
        ("file:///etc/hosts", Error::Scheme),
        ("com.example.app://open", Error::Scheme),
        ("sms:15550123", Error::Scheme),
        ("https//example.org", Error::MissingColon),
        ("https://https://example.org", Error::SchemeTwice),
        ("<https://example.org>", Error::HostCharacter),
        ("19.99", Error::Number),
        ("123456789", Error::Number),
        ("me@example.org", Error::Credentials),
        ("https://:secret@example.org", Error::Credentials),
        ("/example.org/page", Error::Malformed(url::ParseError::EmptyHost)),
        ("example.org:65536", Error::Malformed(url::ParseError::InvalidPort)),
        ("example.org../", Error::MalformedHost),
        ("a!b.example", Error::MalformedHost),
        (&long_label, Error::MalformedHost),
        ("wiki:8080", Error::DotlessHost),
        ("LocalHost:3000", Error::LocalHost),
        ("nas.home.arpa.", Error::LocalHost),
        ("tv.lan", Error::LocalHost),
        ("http://0300.0250.0.1", Error::PrivateAddress),
    ];
    for (sent, error) in cases {
        assert_eq!(Destination::parse(sent), Err(error), "{sent}");
    }
}

#[test]
fn the_length_limit_counts_characters_as_sent() {
    let url = |length| format!("  {:ß<length$}  ", "example.org/");
    let longest = Destination::parse(&url(4096)).unwrap();
    assert_eq!(Destination::parse_stored(longest.as_str()), Ok(longest));
    assert_eq!(Destination::parse(&url(4097)), Err(Error::TooLong));
}

#[test]
fn the_reuse_digest_is_stable_and_tells_owners_apart() {
    let destination = Destination::parse("example.org").unwrap();
    assert_eq!(hex::encode(&destination.reuse_digest(None, None)[..8]), "cddea2318cb49b66");
    assert_ne!(destination.reuse_digest(None, None), destination.reuse_digest(Some("a"), None));
    let expiring = destination.reuse_digest(Some("a"), "2040-01-01T00:00:00Z".parse().ok());
    assert_eq!(hex::encode(&expiring[..8]), "b5e02ab76d9db06b");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn an_accepted_url_fits_a_header_and_is_its_own_normal_form(
        sent in "(https?://|//)?[a-zA-Zé0-9._-]{1,6}\\.(org|COM\\.)(:[0-9]{1,5})?[/?#](\\PC|[/%.?#\\\\]){0,12}"
    ) {
        if let Ok(destination) = Destination::parse(&sent) {
            prop_assert!(destination.as_str().bytes().all(|b| b.is_ascii_graphic()));
            prop_assert_eq!(Destination::parse(destination.as_str()), Ok(destination));
        }
    }
}
