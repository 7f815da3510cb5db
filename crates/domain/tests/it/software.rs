//! The system and the browser in a `User-Agent`.

use proptest::prelude::*;
use shorthop_domain::{Agent, Browser, Software, System};

const WINDOWS: &str = "Windows NT 10.0; Win64; x64";
const MAC: &str = "Macintosh; Intel Mac OS X 10_15_7";
const IPHONE: &str = "iPhone; CPU iPhone OS 18_1 like Mac OS X";
const ANDROID: &str = "Linux; Android 10; K";

#[test]
fn a_browser_is_not_taken_for_those_that_it_claims_to_be_like() {
    for (platform, products, expected) in [
        (WINDOWS, "Chrome/140.0 Safari/537.36", "windows chrome"),
        (WINDOWS, "Chrome/140.0 Safari/537.36 Edg/140.0", "windows edge"),
        (WINDOWS, "Chrome/140.0 Safari/537.36 OPR/120.0", "windows opera"),
        (MAC, "Version/18.1 Safari/605.1.15", "macos safari"),
        (MAC, "CriOS/140.0 Version/11.1.1 Safari/605.1.15", "ios chrome"),
        (IPHONE, "Version/18.1 Mobile/15E148 Safari/604.1", "ios safari"),
        (IPHONE, "FxiOS/141.0 Mobile/15E148 Safari/605.1.15", "ios firefox"),
        (IPHONE, "Mobile/15E148 Instagram 350.0", "ios other"),
        (ANDROID, "SamsungBrowser/27.0 Chrome/125.0 Mobile Safari/537.36", "android samsung"),
        ("Linux; Android 14; Pixel 8; wv", "Chrome/140.0 Mobile Safari/537.36", "android other"),
        ("Linux; U; Android 4.0", "Version/4.0 Mobile Safari/534.30", "android other"),
        ("X11; Ubuntu; Linux x86_64; rv:141.0", "Firefox/141.0", "linux firefox"),
        ("X11; CrOS x86_64 14541.0.0", "Chrome/140.0 Safari/537.36", "other chrome"),
    ] {
        let header = format!("Mozilla/5.0 ({platform}) AppleWebKit/537.36 {products}");
        let Software { system, browser, .. } = Software::classify(header.as_bytes());
        assert_eq!(format!("{system} {browser}"), expected, "{header}");
    }
    assert_eq!(Software::classify(b""), Software::UNKNOWN);
}

#[test]
fn the_lists_are_in_the_order_by_which_counts_are_indexed() {
    assert_eq!(System::ALL.map(|it| it as usize), [0, 1, 2, 3, 4, 5]);
    assert_eq!(Browser::ALL.map(|it| it as usize), [0, 1, 2, 3, 4, 5, 6]);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_bytes_after_the_platform_make_a_phone_a_mac(rest in prop::collection::vec(any::<u8>(), 0..700)) {
        let header = [format!("Mozilla/5.0 ({IPHONE}) AppleWebKit/605 ").as_bytes(), &rest].concat();
        let software = Software::classify(&header);
        prop_assert_ne!(software.system, System::Macos);
        prop_assert_eq!(software.agent, Agent::classify(&header));
    }
}
