use proptest::prelude::*;
use rand::SeedableRng;
use shorthop_domain::{
    AliasError, ApiKey, BaseUrl, BaseUrlError, Code, ShortPath, View, parse_web_url,
};

#[test]
fn aliases() {
    for alias in ["abc", "9_Lives-", &"x".repeat(40)] {
        assert_eq!(Code::parse_alias(&format!(" {alias}\n")).unwrap().unwrap().as_str(), alias);
    }
    assert_eq!(Code::parse_alias(" "), Ok(None));
    let refused = [
        ("QR", AliasError::Reserved),
        ("Pricing", AliasError::Reserved),
        ("xy", AliasError::Length),
        (&"x".repeat(41), AliasError::Length),
        ("_abc", AliasError::Start),
        ("über", AliasError::Character),
        ("a.b.c", AliasError::Character),
    ];
    for (alias, error) in refused {
        assert_eq!(Code::parse_alias(alias), Err(error), "{alias}");
    }
}

#[test]
fn lookups_take_the_codes_of_other_shorteners() {
    for (code, possible) in [("1", true), ("_", true), ("-", false), ("", false), ("a/b", false)] {
        assert_eq!(Code::parse(code).is_some(), possible, "{code}");
    }
    assert!(Code::parse(&"x".repeat(64)).is_some());
    assert!(Code::parse(&"x".repeat(65)).is_none());
}

#[test]
fn a_random_code_grows_only_after_thirty_collisions() {
    let mut rng = rand::rngs::StdRng::seed_from_u64(1);
    for _ in 0..2000 {
        let code = Code::random(&mut rng, 29);
        assert_eq!(code.as_str().len(), 5);
        assert!(!code.as_str().contains(['0', 'o', '1', 'l', 'i']), "{code}");
    }
    assert_eq!(Code::random(&mut rng, 30).as_str().len(), 6);
}

#[test]
fn paths_as_they_arrive_from_sentences() {
    let cases = [
        (View::Redirect, "/Sale /sale/ /sale. /sale). /sale/, /sale%20%20 /sale%E2%80%9D /s%61le"),
        (View::Preview, "/sale+ /sale%2B /sale%2b/ /sale+."),
        (View::Qr, "/sale/qr /SALE/QR/ /sale/qr!"),
    ];
    for (view, paths) in cases {
        for path in paths.split(' ') {
            let parsed = ShortPath::parse(path).unwrap();
            assert_eq!((parsed.key(), parsed.view()), ("sale", view), "{path}");
        }
    }
    assert_eq!(ShortPath::parse("/sale-_").unwrap().key(), "sale-_");
    for path in
        ["", "/", "/-", "/-/qr", "/sale//", "/sale++", "/sale/x", "/a.b", "/%ff", "/sale%00"]
    {
        assert_eq!(ShortPath::parse(path), None, "{path}");
    }
}

#[test]
fn prose_without_spaces_ends_a_code() {
    let cases = [
        (
            View::Redirect,
            "/sale，请查看 /sale请查看 /sale,请看 /sale…请看 /sale/。见example.org/a/b",
        ),
        (View::Redirect, "/saleをご覧ください /sale에서 /saleครับ /sale（new） /sale%EF%BC%8Cok"),
        (View::Preview, "/sale+，请查看"),
        (View::Qr, "/sale/qr」です"),
    ];
    for (view, paths) in cases {
        for path in paths.split(' ') {
            let parsed = ShortPath::parse(path).unwrap();
            assert_eq!((parsed.key(), parsed.view()), ("sale", view), "{path}");
        }
    }
    // Cut short, each of these would open someone else's link.
    for path in ["/café", "/summer–sale", "/sale２", "/sale－x", "/sa\u{ad}le", "/请查看", "/a/b请"]
    {
        assert_eq!(ShortPath::parse(path), None, "{path}");
    }
}

#[test]
fn www_may_be_added_to_our_host_or_left_out() {
    let ours = |base: &str, text| {
        let url = parse_web_url(text).unwrap();
        base.parse::<BaseUrl>().unwrap().short_path_ignoring_www(&url).is_some()
    };
    for base in ["go.example", "www.go.example"] {
        for text in ["go.example/abc", "http://WWW.go.example./abc+"] {
            assert!(ours(base, text), "{text} under {base}");
        }
        for text in
            ["www.go.example", "www.go.example/docs", "wwwgo.example/abc", "a.go.example/abc"]
        {
            assert!(!ours(base, text), "{text} under {base}");
        }
    }
}

#[test]
fn a_base_is_one_address_that_could_work() {
    let refused = [
        ("https://a.example,https://b.example", BaseUrlError::Several),
        ("https://a.example/ https://b.example", BaseUrlError::Several),
        ("a.example;b.example", BaseUrlError::Several),
        ("https://*.example.org", BaseUrlError::Character('*')),
        ("https://${HOST}", BaseUrlError::Character('$')),
        ("https://a.example/{code}", BaseUrlError::Character('{')),
        ("'a.example'", BaseUrlError::Character('\'')),
        ("https://a..example", shorthop_domain::DestinationError::MalformedHost.into()),
        ("base=a.example", shorthop_domain::DestinationError::MalformedHost.into()),
    ];
    for (text, error) in refused {
        assert_eq!(text.parse::<BaseUrl>(), Err(error), "{text}");
    }
    for text in [
        "http://api_1:8080",
        "http://[::1]:80",
        "bücher.example./go/",
        "10.0.0.1",
        "a.example/s;v=1,$",
    ] {
        assert!(text.parse::<BaseUrl>().is_ok(), "{text}");
    }
}

#[test]
fn our_own_links_are_recognised_in_any_spelling() {
    let ours = |base: &str, text| {
        let url = parse_web_url(text).unwrap();
        base.parse::<BaseUrl>().unwrap().short_path(&url).is_some()
    };
    for text in ["GO.example/abc", "http://go.example./abc+", "go.example:80/abc/qr?x"] {
        assert!(ours("https://go.example/", text), "{text}");
    }
    for text in ["go.example", "go.example/docs", "go.example:81/abc", "a.go.example/abc"] {
        assert!(!ours("https://go.example/", text), "{text}");
    }
    assert!(ours("http://localhost:8080", "localhost:8080/abc"));
    assert!(ours("example.com/go/", "example.com/go/abc"));
    assert!(!ours("example.com/go/", "example.com/goabc"));
}

#[test]
fn a_key_is_read_back_and_never_printed() {
    let key = ApiKey::random(&mut rand::rng());
    assert_eq!(ApiKey::parse(&format!("{}\n", key.reveal())).unwrap().digest(), key.digest());
    assert!(ApiKey::parse(&key.reveal()[..51]).is_none());
    assert!(!format!("{key:?}").contains(&key.reveal()[4..]));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_alias_is_reached_by_its_path(text in "[A-Za-z0-9_-]{1,41}", stray in "[.,)!]{0,3}") {
        if let Ok(Some(alias)) = Code::parse_alias(&text) {
            let path = format!("/{alias}{stray}");
            prop_assert_eq!(ShortPath::parse(&path).unwrap().code().key(), alias.key());
        }
    }

    #[test]
    fn a_path_yields_only_possible_codes(path in "/([aZ9_+/.-]|%[0-9a-f]{2}|\\PC){0,8}") {
        if let Some(parsed) = ShortPath::parse(&path) {
            prop_assert_eq!(Code::parse(parsed.key()).unwrap().key(), parsed.key());
        }
    }
}
