//! Titles, tags and searches.

use proptest::prelude::*;
use shorthop_domain::{Destination, LabelError, LinkLabels, Search, Tag, fold_case};

fn title(text: &str) -> Result<Option<String>, LabelError> {
    let mut labels = LinkLabels::default();
    labels.set_title(text).map(|()| labels.title)
}

fn tags(names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<String, LabelError> {
    let mut labels = LinkLabels::default();
    labels.set_tags(names).map(|()| Tag::join_list(labels.tags))
}

#[test]
fn a_title_is_trimmed_and_counted_in_characters() {
    assert_eq!(title("\u{feff} Frühjahr <b>\n"), Ok(Some("Frühjahr <b>".into())));
    assert_eq!(title(" \u{a0}"), Ok(None));
    assert_eq!(title(&format!(" {} ", "🦊".repeat(200))), Ok(Some("🦊".repeat(200))));
    assert_eq!(title(&"x".repeat(201)), Err(LabelError::TitleLength));
    assert_eq!(title("a\0b"), Err(LabelError::TitleNul));
}

#[test]
fn tags_keep_their_order_and_first_spelling() {
    let sent = ["Print", " q1 ", "print", "Straße", "STRASSE", "Café", "CAFE\u{301}", "cafe"];
    assert_eq!(tags(sent).unwrap(), "Print, q1, Straße, Café, cafe");

    let numbered = |count| (0..count).map(|number| format!("t{number}"));
    assert!(tags(numbered(20).chain(["T0".into()])).is_ok());
    assert_eq!(tags(numbered(21)), Err(LabelError::TooManyTags));
    assert_eq!(tags(["é".repeat(50)]), Ok("é".repeat(50)));
    assert_eq!(tags(["é".repeat(51)]), Err(LabelError::TagLength));
    assert_eq!(tags([" "]), Err(LabelError::TagLength));
    assert_eq!(tags(["a\nb"]), Err(LabelError::TagControl));
}

#[test]
fn a_typed_list_is_split_at_commas_outside_quotes() {
    let cases: [(&str, &[&str]); 6] = [
        (" , ,", &[]),
        ("print,q1 , spring sale,", &["print", "q1", "spring sale"]),
        (r#"a, "Smith, Jones" ,"say ""hi""""#, &["a", "Smith, Jones", r#"say "hi""#]),
        (r#"27" screen, "open, "big" one"#, &[r#"27" screen"#, r#""open"#, r#""big" one"#]),
        ("春，夏、秋", &["春", "夏", "秋"]),
        ("a;b", &["a;b"]),
    ];
    for (text, expected) in cases {
        assert_eq!(Tag::split_list(text), expected, "{text}");
    }
}

#[test]
fn stored_keys_keep_their_form() {
    let texts = ["ПОЧТА", "ΟΔΟΣ", "οδός", "Maße", "İzmir", "E\u{301}te\u{301}"];
    assert_eq!(texts.map(fold_case), ["почта", "οδοσ", "οδόσ", "masse", "izmir", "été"]);
}

#[test]
fn a_url_matches_as_it_is_read_and_as_it_is_stored() {
    let url = Destination::parse("bücher.example:8443/wiki/Почта%20A?who=O'Neil&off=5%25").unwrap();
    let matches = |text| Search::new(text).matches("Flyer", url.as_str(), Some("Éditions"));
    let found = "BÜCHER|xn--bcher|почта a|%d0%9f|o'neil|off=5%|LYE|éDIT|\
        HTTPS://Bücher.example:8443/wiki/%D0%9Fочта";
    for text in found.split('|') {
        assert!(matches(text), "{text}");
    }
    for text in ["bucher", "editions", "почта  a", "https://bücher.example/wiki"] {
        assert!(!matches(text), "{text}");
    }
}

#[test]
fn a_final_slash_counts_only_where_it_was_typed() {
    let matches = |text, url| Search::new(text).matches("-", url, None);
    assert!(matches("https://example.com/blog/", "https://example.com/blog/1"));
    assert!(!matches("https://example.com/blog/", "https://example.com/blogger"));
    assert!(matches("https://xn--bcher-kva.example", "https://xn--bcher-kva.example:8443/"));
    assert!(matches("https://example.com:443", "https://example.com.au/"));
    assert!(!matches("https://example.com/", "https://example.com.au/"));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_written_list_reads_back(names in prop::collection::vec("[a\" ,，]{1,5}", 0..5)) {
        let tags: Vec<Tag> = names.iter().filter_map(|name| Tag::parse(name).ok()).collect();
        let names: Vec<&str> = tags.iter().map(Tag::as_str).collect();
        prop_assert_eq!(Tag::split_list(&Tag::join_list(&tags)), names);
    }

    #[test]
    fn any_text_splits_into_trimmed_names(text in "[a\" ,、é]{0,12}") {
        for name in Tag::split_list(&text) {
            prop_assert!(!name.is_empty() && name == name.trim());
        }
    }

    #[test]
    fn a_word_in_a_path_is_found_in_upper_case(word in "[a-zà-öа-яα-ω]{1,8}") {
        let url = Destination::parse(&format!("example.com/1{word}2")).unwrap();
        prop_assert!(Search::new(&word.to_uppercase()).matches("-", url.as_str(), None));
    }
}
