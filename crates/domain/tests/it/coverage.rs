//! Prefixes and top-level domains.

use proptest::prelude::*;
use shorthop_domain::{Coverage, Destination, RuleKind, Rules};

fn covers(prefix: &str, url: &str) -> bool {
    let rules = Rules::from_iter([(RuleKind::Block, Coverage::prefix(prefix).unwrap().key())]);
    rules.refuses(&Destination::parse(url).unwrap(), false)
}

#[test]
fn a_prefix_covers_what_begins_so_however_that_is_spelled() {
    for prefix in ["https://sites.example/view/evil", " www.Sites.example./view/%65vil* "] {
        for url in [
            "sites.example/view/evil",
            "sites.example/view/evil-twin/2?a#b",
            "http://www.sites.example.:8080/view/e%76il",
            "sites.example/view/fine/../evil",
        ] {
            assert!(covers(prefix, url), "{prefix} {url}");
        }
        for url in
            ["sites.example/view/evi", "sites.example/view/Evil", "a.sites.example/view/evil"]
        {
            assert!(!covers(prefix, url), "{prefix} {url}");
        }
    }
    assert!(covers("files.example/#!abc", "files.example/#!abc!key"));
    assert!(!covers("files.example/#!abc", "files.example/#!other"));
    assert!(!covers("example.com", "example.com.au/"));
}

#[test]
fn a_top_level_domain_is_one_label() {
    let read = |text| Coverage::top_level_domain(text).map(|it| it.to_string());
    for text in ["top", ".TOP", " *.top. "] {
        assert_eq!(read(text).as_deref(), Some("top"), "{text}");
    }
    assert_eq!(read("рф").as_deref(), Some("xn--p1ai"));
    for text in ["", "*", "a.top", "top/", "t p", "12", "localhost"] {
        assert_eq!(read(text), None, "{text}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_prefix_is_stored_whole_and_covers_its_continuations(path in "([a-z/?#=ä]|%[0-9a-f]{2}){0,12}", more in "[g-z]{0,4}") {
        let text = format!("example.com/x{path}x");
        let prefix = Coverage::prefix(&text).unwrap();
        prop_assert!(prefix.key().bytes().all(|byte| byte.is_ascii_graphic()));
        prop_assert_eq!(Coverage::from_stored(&prefix.to_string(), true), Some(prefix));
        prop_assert!(covers(&text, &(text.clone() + &more)));
    }

    #[test]
    fn any_top_level_domain_is_stored_whole(text in "[*. ]{0,2}\\PC{0,5}") {
        if let Some(domain) = Coverage::top_level_domain(&text) {
            prop_assert_eq!(Coverage::from_stored(&domain.to_string(), false), Some(domain));
        }
    }
}
