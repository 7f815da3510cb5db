use proptest::prelude::*;
use shorthop_domain::{Agent, Country, Referrer};

const WEBKIT: &str = "AppleWebKit/537.36 (KHTML, like Gecko)";

#[test]
fn people_are_sorted_by_device() {
    let cases = [
        (
            Agent::Mobile,
            format!("(iPhone) {WEBKIT} Mobile/21F79 (com.example.ios@4.2; Asia/Seoul)"),
        ),
        (
            Agent::Desktop,
            format!("(X11; CrOS x86_64 16002.44.0) {WEBKIT} Chrome/131.0 Safari/537.36"),
        ),
        (
            Agent::Desktop,
            "(Macintosh; Intel Mac OS X 14.7; rv:133.0) Gecko/20100101 Firefox/133.0".into(),
        ),
        (Agent::Desktop, format!("(SMART-TV; Linux; Tizen 6.0) {WEBKIT} TV Safari/537.36")),
        (Agent::Mobile, "(Android 14; Mobile; rv:133.0) Gecko/133.0 Firefox/133.0".into()),
        (
            Agent::Mobile,
            format!("(Linux; Android 11; CUBOT_X50) {WEBKIT} Chrome/131.0 Mobile Safari/537.36"),
        ),
        (
            Agent::Mobile,
            format!(
                "(iPhone; CPU iPhone OS 17_5 like Mac OS X) {WEBKIT} Mobile/21F79 [LinkedInApp]/9.30"
            ),
        ),
        (
            Agent::Mobile,
            format!(
                "(Linux; Android 14; wv) {WEBKIT} Mobile Instagram 341.0 (Google/google; Pixel 7)"
            ),
        ),
        (
            Agent::Tablet,
            format!("(iPad; CPU OS 17_5 like Mac OS X) {WEBKIT} Version/17.5 Mobile/15E148"),
        ),
        (
            Agent::Tablet,
            format!("(Linux; Android 14; SM-X710) {WEBKIT} Chrome/131.0 Safari/537.36"),
        ),
    ];
    for (expected, rest) in cases {
        assert_eq!(Agent::classify(format!("Mozilla/5.0 {rest}").as_bytes()), expected, "{rest}");
    }
}

#[test]
fn programs_are_not_people() {
    let browser = format!("Mozilla/5.0 (X11; Linux x86_64) {WEBKIT} Chrome/131.0 Safari/537.36");
    let shapeless =
        ["", "Mozilla/5.0", "HTTPie/3.2.4", "Signal", "Mozilla/5.0 (Windows NT) PowerShell/5"];
    let announced = [
        "NewsBot/3",
        "CUBOT crawler",
        "HeadlessChrome/131",
        "(+https://a.example/why)",
        "me@a.example",
    ];
    let announced = announced.map(|tail| format!("{browser} {tail}"));
    for agent in shapeless.into_iter().chain(announced.iter().map(String::as_str)) {
        assert_eq!(Agent::classify(agent.as_bytes()), Agent::Bot, "{agent}");
    }
    assert_eq!(Agent::classify(format!("{browser:x<1024}").as_bytes()), Agent::Desktop);
    assert_eq!(Agent::classify(format!("{browser:x<1025}").as_bytes()), Agent::Bot);
}

#[test]
fn on_a_phone_a_word_inside_an_apps_name_or_a_locale_says_nothing() {
    let phone = format!("Mozilla/5.0 (Linux; Android 14; wv) {WEBKIT} Mobile Safari/537.36");
    let classify = |tail| Agent::classify(format!("{phone} {tail}").as_bytes());
    for app in [
        "CamScanner/4.8.0",
        "Skyscanner 7.1",
        "Adobe Scan/24.1",
        "Feedly/90",
        "Inoreader",
        "Speedtest/5.4",
        "Thumbtack/300",
        "Botim/3.9",
        "Booking.com/45.1",
        "App/1 (en_GB@calendar=gregorian)",
        "App/1 (en_US@rg=dezzzz;numbers=latn)",
        "App/1 (sr_RS@latin; 2.0)",
    ] {
        assert_eq!(classify(app), Agent::Mobile, "{app}");
    }
    for program in [
        "CamScanner/4.8.0 NewsBot/3",
        "(Site Monitor)",
        "Page-Speed-Agent",
        "LinkPreview/1.0",
        "PageCrawler/2",
        "example.com/policy",
        "Scanner/1 (ops@mail-2.example)",
    ] {
        assert_eq!(classify(program), Agent::Bot, "{program}");
    }
    let desktop = format!("Mozilla/5.0 (X11; Linux x86_64) {WEBKIT} Safari/537.36 PortScanner/2");
    assert_eq!(Agent::classify(desktop.as_bytes()), Agent::Bot);
}

#[test]
fn only_the_host_of_a_referrer_is_kept() {
    let cases = [
        ("", "direct"),
        ("https://News.Example.org:8443/item?id=1#c", "news.example.org"),
        ("android-app://org.example.chat/", "org.example.chat"),
        ("https://example.org./", "example.org"),
        ("http://192.0.2.4/", "other"),
        ("https://first.last:secret@example.org/", "other"),
        ("https://<b>.example.org/", "other"),
        ("https://direct/", "other"),
        ("nonsense", "other"),
    ];
    for (header, expected) in cases {
        assert_eq!(Referrer::parse(header.as_bytes()).as_str(), expected, "{header}");
    }
}

#[test]
fn a_country_is_two_letters() {
    assert_eq!(Country::parse(b" de ").unwrap().as_str(), "DE");
    for header in ["", "XX", "T1", "DEU", "é"] {
        assert_eq!(Country::parse(header.as_bytes()), None, "{header}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_referrer_never_holds_markup(tail: Vec<u8>, host in "[a-zA-Z<>\"=.@:/]{0,12}") {
        let referrer = Referrer::parse(&[b"https://", host.as_bytes(), &tail].concat());
        let plain = |b: u8| b.is_ascii_lowercase() || b.is_ascii_digit() || b".-_".contains(&b);
        prop_assert!(referrer.as_str().bytes().all(plain));
    }

    #[test]
    fn a_bot_stays_one_whatever_follows(tail: Vec<u8>) {
        let agent = format!("Mozilla/5.0 (X11) {WEBKIT} SomeBot/1 ");
        prop_assert_eq!(Agent::classify(&[agent.as_bytes(), &tail].concat()), Agent::Bot);
    }
}
