//! What holds for any feed.

use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shorthop_blocklist::{Feed, Source};
use shorthop_domain::Destination;

use crate::{blocklist, stored};

const LINE: &str =
    r"(\|\||\*\.|0\.0\.0\.0 |https?://)?(bit\.ly|[a-cé]{1,3}\.net|11\.2\.3\.4)[ -~é]{0,6}";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(7),
        ..ProptestConfig::default()
    })]

    #[test]
    fn noise_is_never_taken_for_a_feed(bytes in vec(any::<u8>(), 0..200)) {
        prop_assert!(Feed::parse(&bytes).is_err());
    }

    #[test]
    fn stored_text_is_ascii_and_parses_to_itself(lines in vec(LINE, 1..8)) {
        let feed = Feed::parse(("a.net\n".repeat(8) + &lines.join("\n")).as_bytes()).unwrap();
        let (len, text) = (feed.len(), feed.into_text());
        prop_assert!(text.bytes().all(|byte| byte.is_ascii_graphic() || byte == b'\n'));
        prop_assert_eq!(text.lines().count(), len);
        prop_assert_eq!(stored(&text), text);
    }

    #[test]
    fn a_blocklist_agrees_with_a_plain_set(listed in btree_set(0..100_u8, 0..100)) {
        let text: String = listed.iter().map(|n| format!("h{n}.example.net\n")).collect();
        let blocklist = blocklist(&[&text]);
        prop_assert_eq!(blocklist.len(), listed.len());
        for n in 0..100 {
            let host = format!("www.h{n}.example.net");
            prop_assert_eq!(blocklist.lists_host(&host), listed.contains(&n));
        }
    }

    #[test]
    fn a_url_in_a_feed_is_listed_as_a_page_that_is_listed_too(
        url in "https?://(www\\.)?(bit\\.ly|a\\.net)\\.?(:81)?/[a%2/?&=#.é]{0,12}",
    ) {
        let blocklist = blocklist(&[&stored(&url)]);
        let page = Destination::parse(&url).unwrap();
        prop_assert!(blocklist.lists(&page));
        if let Some(named) = blocklist.listed_page(&page) {
            prop_assert!(blocklist.lists(&Destination::parse(&named).unwrap()));
        }
    }

    #[test]
    fn a_key_is_never_printed(start in "(https?|HTTP|ftp):/{0,3}[a-z]{1,5}\\.org[/?#][ -~]{0,8}") {
        prop_assume!(start.contains("://") || !start.starts_with("ftp"));
        let printed = match format!("{start}s3cret").parse::<Source>() {
            Ok(source) => format!("{source} {source:?}"),
            Err(error) => format!("{error} {error:?}"),
        };
        prop_assert!(!printed.contains("s3cret"), "{printed}");
    }
}
