//! Branded domains' names, and the codes on them.

use proptest::prelude::*;
use shorthop_domain::{
    AliasError, BaseUrl, Code, Destination, DomainName, DomainNameError, LinkOptions, ShortPath,
    View,
};

fn brand() -> DomainName {
    DomainName::parse("go.example.com").unwrap()
}

fn alias(text: &str) -> Result<Option<Code>, AliasError> {
    Code::parse_alias_on(Some(&brand()), text)
}

#[test]
fn a_name_is_read_however_it_is_typed() {
    for typed in [
        "go.example.com",
        " GO.Example.com. ",
        "https://go.example.com/",
        "\u{feff}go.example.com\r\n",
    ] {
        assert_eq!(DomainName::parse(typed), Ok(brand()), "{typed}");
    }
    assert_eq!(DomainName::parse("bücher.example").unwrap().as_str(), "xn--bcher-kva.example");
    for (typed, error) in [
        ("", DomainNameError::Malformed),
        ("localhost", DomainNameError::Malformed),
        ("a..example", DomainNameError::Malformed),
        ("me@example.com", DomainNameError::Malformed),
        ("192.0.2.1", DomainNameError::Address),
        ("[2001:db8::1]", DomainNameError::Address),
        ("example.com:8080", DomainNameError::MoreThanHost),
        ("example.com/go", DomainNameError::MoreThanHost),
        ("*.example.com", DomainNameError::Wildcard),
    ] {
        assert_eq!(DomainName::parse(typed), Err(error), "{typed}");
    }
}

#[test]
fn an_ending_may_be_any_word_or_path_that_the_host_can_serve() {
    let longest = "é".repeat(128);
    for text in [
        "a",
        "admin",
        "qr",
        "-a",
        "catalog.pdf",
        "2026/spring",
        "qr/a",
        "促销",
        "हिन्दी",
        "ไม้",
        &longest,
    ] {
        let code = alias(text).unwrap().unwrap();
        assert!(code.as_str() == text && !code.is_reserved(), "{text}");
    }
    for (texts, error) in [
        (
            &[
                "a b",
                "a+",
                "a?b",
                "a%2Fb",
                "a\\b",
                "a\u{202e}b",
                "🙂",
                "sale\u{fe0f}",
                "sa\u{3164}le",
                "İ\u{301}y",
            ][..],
            AliasError::BrandedCharacter,
        ),
        (&[&format!("{longest}a")], AliasError::BrandedLength),
        (&["/a", "a/", ".a", "a.", "a//b", "a/../b", "a/./b"], AliasError::BrandedSeparator),
        (&["-", "-/a", "a/qr", "a/b/QR", "Robots.txt"], AliasError::BrandedPath),
    ] {
        texts.iter().for_each(|text| assert_eq!(alias(text), Err(error), "{text}"));
    }
    assert_eq!(alias(" "), Ok(None));
    assert_eq!(alias("cafe\u{301}"), alias("café"));
}

#[test]
fn a_path_is_read_through_what_prose_leaves_after_it() {
    for (path, code, view) in [
        ("/Catalog.PDF).", "catalog.pdf", View::Redirect),
        ("/2026/spring/", "2026/spring", View::Redirect),
        ("/2026%2Fspring+", "2026/spring", View::Preview),
        ("/qr/QR", "qr", View::Qr),
        ("/促销。请看", "促销", View::Redirect),
        ("/ไม้", "ไม้", View::Redirect),
    ] {
        let read = ShortPath::parse_on(Some(&brand()), path).unwrap();
        assert_eq!((read.key(), read.view()), (&*format!("go.example.com/{code}"), view));
    }
    for path in ["/", "/robots.txt", "/-/ready", "/-/assets/a.css", "/.well-known/a", "/%ff"] {
        assert_eq!(ShortPath::parse_on(Some(&brand()), path), None, "{path}");
    }
}

#[test]
fn each_domain_hands_out_a_link_of_its_own() {
    let (page, other) = (Destination::parse("example.com").unwrap(), "b.example".parse().unwrap());
    let [usual, one, two] = [None, Some(&brand()), Some(&other)]
        .map(|domain| LinkOptions::NONE.reuse_digest(Some("a"), domain, &page));
    assert!(usual != one && one != two);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_view_of_a_short_url_and_the_link_s_name_lead_to_its_key(
        text in "(\\pL|\\pN|\\pM|[a-cQR_./ßİǰΐ-]){1,128}|[a-cqr_./-]{1,6}|[iIİıjß\u{301}\u{307}\u{323}\u{345}]{1,4}",
    ) {
        let Ok(Some(code)) = alias(&text) else { return Ok(()) };
        let short_url = code.short_url(&"https://sho.example.org/s".parse::<BaseUrl>().unwrap());
        let views = [("", View::Redirect), ("+", View::Preview), ("/qr", View::Qr)];
        for (link, (ending, view)) in [short_url, code.name()].iter().flat_map(|it| views.map(|view| (it, view))) {
            let url = shorthop_domain::parse_web_url(&format!("{link}{ending}")).unwrap();
            let path = ShortPath::parse_on(DomainName::of(&url).as_ref(), url.path()).unwrap();
            prop_assert_eq!((path.key(), path.view()), (&*code.key(), view));
            prop_assert_eq!(path.code().key(), code.key());
        }
    }

    #[test]
    fn a_name_that_was_read_reads_the_same_again(text in "(https://)?(\\PC|[a.:/]){0,12}(\\.example)?") {
        if let Ok(name) = DomainName::parse(&text) {
            prop_assert_eq!(DomainName::parse(name.as_str()), Ok(name.clone()));
            prop_assert_eq!(DomainName::in_authority(name.as_str()), name.as_str());
        }
    }
}
