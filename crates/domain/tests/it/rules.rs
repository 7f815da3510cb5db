use jiff::Timestamp;
use shorthop_domain::{Destination, LinkState, Quota, RuleKind, Rules, Subject};

fn rules(all: &[(RuleKind, &str)]) -> Rules {
    all.iter().map(|(kind, text)| (*kind, text.parse::<Subject>().unwrap().key())).collect()
}

fn refuses(rules: &Rules, url: &str, listed: bool) -> bool {
    rules.refuses(&Destination::parse(url).unwrap(), listed)
}

#[test]
fn a_block_covers_subdomains_or_one_page() {
    let rules = rules(&[(RuleKind::Block, "*.Bad.example."), (RuleKind::Block, "ok.example/a#1")]);
    for url in ["bad.example", "http://x.y.bad.example.:81/z", "ok.example/a", "ok.example./a#2"] {
        assert!(refuses(&rules, url, false), "{url}");
    }
    for url in ["notbad.example", "bad.example.org", "ok.example/a?b", "ok.example"] {
        assert!(!refuses(&rules, url, false), "{url}");
    }
}

#[test]
fn an_allow_overrides_the_feeds_but_no_block() {
    let rules = rules(&[(RuleKind::Allow, "a.example"), (RuleKind::Block, "b.a.example")]);
    assert!(!refuses(&rules, "www.a.example", true));
    assert!(refuses(&rules, "b.a.example", false));
    assert!(refuses(&rules, "c.example", true));
}

#[test]
fn a_link_expires_at_its_time_and_a_hold_comes_first() {
    let [before, expiry] = [9, 10].map(|second| Timestamp::from_second(second).unwrap());
    assert_eq!(LinkState::at(before, false, Some(expiry)), LinkState::Active);
    assert_eq!(LinkState::at(expiry, false, Some(expiry)), LinkState::Expired);
    assert_eq!(LinkState::at(expiry, true, Some(expiry)), LinkState::Disabled);
}

#[test]
fn quotas_follow_the_calendar_in_utc() {
    let now = "2028-02-28T23:59:59Z".parse().unwrap();
    assert_eq!(Quota::daily(1, now).resets_at.to_string(), "2028-02-29T00:00:00Z");
    let month = Quota::monthly(1, now);
    assert_eq!(month.start.date().to_string(), "2028-02-01");
    assert_eq!(month.resets_at.to_string(), "2028-03-01T00:00:00Z");
}
