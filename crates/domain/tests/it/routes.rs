//! Which visitors a route holds, and which routes are refused.

use jiff::Timestamp;
use proptest::prelude::*;
use shorthop_domain::{
    Agent, Country, Link, LinkOptions, Resolution, Route, RouteError, System, View, Visitor,
    preferred_language, resolve,
};

fn route(values: &[(&str, &str)]) -> Result<Route, RouteError> {
    let mut route = Route::default();
    values.iter().try_for_each(|(list, value)| route.add(list, value)).map(|()| route)
}

#[test]
fn a_route_takes_a_visitor_whom_all_its_lists_hold() {
    let visitor = Visitor {
        device: Agent::Mobile,
        system: Some(System::Ios),
        country: Country::parse(b"CH"),
        language: "fr-ch",
        ..Visitor::asking_for(View::Redirect)
    };
    for (values, expected) in [
        (&[][..], [true, true]),
        (&[("systems", "android"), ("systems", "iOS")], [true, false]),
        (&[("systems", "other")], [false, false]),
        (&[("devices", "mobile"), ("countries", " ch ")], [true, false]),
        (&[("devices", "tablet"), ("countries", "CH")], [false, false]),
        (&[("languages", "fr")], [true, false]),
        (&[("languages", "FR_ch")], [true, false]),
        (&[("languages", "fr-CA"), ("languages", "fry"), ("languages", "fr-C")], [false, false]),
    ] {
        let options = LinkOptions { routes: vec![route(values).unwrap()], ..LinkOptions::NONE };
        let link = Link { url: "", held: false, clicks: 0, options: &options };
        let is_taken = [visitor, Visitor::asking_for(View::Redirect)].map(|visitor| {
            let answer = resolve(link, visitor, Timestamp::UNIX_EPOCH);
            matches!(answer, Resolution::Redirect { route: Some(0), .. })
        });
        assert_eq!(is_taken, expected, "{values:?}");
    }
}

#[test]
fn a_value_that_would_never_match_is_named() {
    for (list, value) in [
        ("systems", "iphone"),
        ("devices", "bot"),
        ("countries", "UK"),
        ("countries", "CHE"),
        ("languages", "french"),
        ("languages", "fr-"),
        ("languages", "*"),
    ] {
        let message = route(&[(list, value)]).unwrap_err().to_string();
        assert!(message.starts_with(&format!("{value:?} is not")), "{message}");
    }
    let tags = Vec::from_iter((0..51).map(|number| format!("es-{number:03}")));
    let tags = Vec::from_iter(tags.iter().map(|tag| ("languages", tag.as_str())));
    assert!(route(&tags[..50]).is_ok());
    assert_eq!(route(&tags), Err(RouteError::TooManyLanguages));
}

#[test]
fn percentages_add_up_only_over_the_same_visitors() {
    let share = |system: &str, percent| {
        let values = Vec::from_iter(system.split_terminator(',').map(|it| ("systems", it)));
        Route { percent: Some(percent), ..route(&values).unwrap() }
    };
    for (routes, expected) in [
        ([share("", 50), share("", 50)], Ok(())),
        ([share("", 50), share("", 51)], Err(RouteError::Overbooked)),
        ([share("ios", 60), share("android", 60)], Ok(())),
        ([share("ios,android", 60), share("ios", 60)], Err(RouteError::Overbooked)),
        ([share("ios", 100), share("", 60)], Ok(())),
        ([share("", 0), share("", 1)], Err(RouteError::Percent)),
    ] {
        assert_eq!(Route::check_all(&routes), expected, "{routes:?}");
    }
}

#[test]
fn the_most_preferred_language_is_the_heaviest_and_then_the_first() {
    for (header, expected) in [
        ("fr-CH,fr;q=0.9,en;q=0.8", Some("fr-CH")),
        ("de;q=0.5, fr-CH", Some("fr-CH")),
        ("de ; Q=0.8 , it;q=0.8", Some("de")),
        ("*, nl;q=0.1", Some("nl")),
        ("de;q=0, fr;q=NaN, it;q=7, es;x=1", None),
        ("", None),
    ] {
        assert_eq!(preferred_language(header), expected, "{header}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_preferred_language_is_one_of_the_header_s(header in "([a-zé*,;= .0-9-]|;q=0\\.[0-9]){0,30}") {
        if let Some(tag) = preferred_language(&header) {
            prop_assert!(header.contains(tag) && !tag.is_empty() && !tag.contains([',', ';']));
        }
    }

    #[test]
    fn an_accepted_value_is_accepted_again_as_it_is_stored(list in 0..4_usize, value in "[a-zA-Zé]{1,3}([-_][a-zA-Z0-9é]{0,5}){0,2}|\\PC{0,9}") {
        if let Ok(first) = route(&[(Route::LISTS[list], &value)]) {
            let (name, stored) = &first.lists()[list];
            prop_assert_eq!(&route(&[(name, stored[0]), (name, &value)]).unwrap(), &first);
        }
    }
}
