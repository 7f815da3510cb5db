//! Which sizes, colours and levels a QR code is drawn in.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shorthop_domain::Code;
use shorthop_pages::QrStyle;

use crate::pages;

fn style(query: &str) -> Result<QrStyle, &'static str> {
    let field =
        |name: &str| query.split('&').find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
    QrStyle::parse(|name| field(name).unwrap_or_default()).map_err(|it| it.field().unwrap())
}

#[test]
fn what_would_not_scan_is_refused_under_its_field() {
    for (query, expected) in [
        ("size=128&dark=F00&light=#FFFFFF&level=h", None),
        ("size= 2048px &dark=#003366&light=ffe9b0", None),
        ("size=127", Some("size")),
        ("size=2049", Some("size")),
        ("level=X", Some("level")),
        ("light=white", Some("light")),
        ("dark=\"/><", Some("dark")),
        ("dark=888888", None),
        ("dark=898989&light=fefefe", Some("dark")),
        ("dark=ffa500", Some("dark")),
        ("dark=fff&light=000", Some("dark")),
    ] {
        assert_eq!(style(query).err(), expected, "{query}");
    }
    let long = Code::parse(&"x".repeat(64)).unwrap();
    let refusal = pages().styled_png(&long, style("size=128&level=H").unwrap()).unwrap_err();
    assert_eq!(refusal.message(), "This code needs at least 183 pixels to scan.");
}

#[test]
fn a_picture_has_the_size_and_the_colours_that_were_asked_for() {
    let (code, style) =
        (Code::parse("k7m2p").unwrap(), style("size=333&dark=123456&light=ffe").unwrap());
    let png = pages().styled_png(&code, style).unwrap().into_body();
    let reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
    assert_eq!(reader.info().size(), (333, 333));
    assert_eq!(reader.info().palette.as_deref(), Some(&[0x12, 0x34, 0x56, 0xff, 0xff, 0xee][..]));
    let svg =
        String::from_utf8(pages().styled_svg(&code, style).unwrap().into_body().into()).unwrap();
    assert!(
        ["width=\"333\"", "fill=\"#123456\"", "fill=\"#ffe\""].iter().all(|it| svg.contains(it))
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_typed_colour_becomes_markup(dark in "#?([0-3]{3}|[0-3]{6}|[0-3é\"<>]{0,7})") {
        if let Ok(style) = style(&format!("dark={dark}")) {
            let svg = pages().styled_svg(&Code::parse("a").unwrap(), style).unwrap().into_body();
            prop_assert_eq!(svg.iter().filter(|byte| **byte == b'<').count(), 4);
            prop_assert!(svg.is_ascii());
        }
    }
}
