use proptest::prelude::*;
use shorthop_domain::{Code, Destination, trim_pasted};

const INVISIBLE: &str = "\u{ad}\u{61c}\u{180e}\u{200b}\u{200c}\u{200d}\u{200e}\u{200f}\u{202a}\
    \u{202b}\u{202c}\u{202d}\u{202e}\u{2060}\u{2063}\u{2066}\u{2067}\u{2068}\u{2069}\u{3164}\
    \u{feff}\u{fffc}\u{e0001}\u{e007f}";

#[test]
fn invisible_characters_around_a_value_are_trimmed() {
    for mark in INVISIBLE.chars() {
        let url = Destination::parse(&format!("{mark} https://example.org/a{mark} {mark}"));
        assert_eq!(url.unwrap().as_str(), "https://example.org/a", "{mark:?}");
        assert_eq!(Code::parse_alias(&format!("{mark}sale{mark}")), Ok(Code::parse("sale")));
    }
    assert_eq!(trim_pasted(INVISIBLE), "");
}

#[test]
fn what_shapes_the_last_character_stays() {
    let wales = "\u{1f3f4}\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}";
    for text in ["\u{2764}\u{fe0f}", wales, "അവന്\u{200d}", "a\u{200c}b"] {
        assert_eq!(trim_pasted(&format!("\u{202a}{text}\u{202c} ")), text);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn trimming_twice_changes_nothing(
        text in "[ a\u{202c}\u{200d}\u{d4d}\u{1f3f4}\u{e0067}\u{fe0f}]{0,8}"
    ) {
        let once = trim_pasted(&text);
        prop_assert_eq!(trim_pasted(once), once);
        prop_assert_eq!(once.matches('a').count(), text.matches('a').count());
    }
}
