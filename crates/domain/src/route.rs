//! Sending some of a link's visitors to another URL.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Agent, Country, Destination, System, Visitor, language, trim_pasted};

/// Where those visitors go whom all its lists hold. An empty list holds everyone.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Route {
    pub url: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub systems: Vec<System>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub devices: Vec<Agent>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub countries: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub languages: Vec<String>,
    /// How many in a hundred of them; all if `None`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub percent: Option<u8>,
}

/// Why routes are refused. The message is meant for whoever wrote them.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RouteError {
    #[error("A link has at most {} routes.", Route::MAX_PER_LINK)]
    TooMany,
    #[error("A route has url, systems, devices, countries, languages and percent, but no {0:?}.")]
    Field(String),
    #[error("{0:?} is not one of the systems ios, android, windows, macos, linux and other.")]
    System(String),
    #[error("{0:?} is not one of the devices desktop, mobile and tablet.")]
    Device(String),
    #[error("{0:?} is not a country's two-letter code, such as CH or GB.")]
    Country(String),
    #[error("{0:?} is not a language tag, such as fr or pt-BR.")]
    Language(String),
    #[error("A route names at most {} languages.", Route::MAX_LANGUAGES)]
    TooManyLanguages,
    #[error("The percent must be a whole number from 1 to 100.")]
    Percent,
    #[error("The percentages of routes for the same visitors add up to more than 100.")]
    Overbooked,
}

impl Route {
    pub const MAX_PER_LINK: usize = 20;
    pub const MAX_LANGUAGES: usize = 50;
    pub const LISTS: [&str; 4] = ["systems", "devices", "countries", "languages"];
    pub const DEVICES: [Agent; 3] = [Agent::Desktop, Agent::Mobile, Agent::Tablet];

    /// One that takes everyone.
    pub fn to(destination: &Destination) -> Self {
        Self { url: destination.to_string(), ..Self::default() }
    }

    /// Adds a value, as someone typed it, to one of [`Self::LISTS`].
    pub fn add(&mut self, list: &str, value: &str) -> Result<(), RouteError> {
        fn push<T: PartialEq>(list: &mut Vec<T>, value: Option<T>) -> Option<()> {
            value.map(|value| list.extend((!list.contains(&value)).then_some(value)))
        }
        let value = trim_pasted(value);
        let (added, error): (_, fn(String) -> RouteError) = match list {
            "systems" => (push(&mut self.systems, value.parse().ok()), RouteError::System),
            "devices" => {
                let device = value.parse().ok().filter(|it| Self::DEVICES.contains(it));
                (push(&mut self.devices, device), RouteError::Device)
            }
            "countries" => {
                // People write UK for GB, and no visitor would ever match it.
                let code = Country::parse(value.as_bytes()).filter(|it| it.as_str() != "UK");
                (push(&mut self.countries, code.map(|it| it.to_string())), RouteError::Country)
            }
            "languages" => {
                (push(&mut self.languages, language::canonical(value)), RouteError::Language)
            }
            _ => return Err(RouteError::field(list)),
        };
        if self.languages.len() > Self::MAX_LANGUAGES {
            return Err(RouteError::TooManyLanguages);
        }
        added.ok_or_else(|| error(shortened(value)))
    }

    /// Each of [`Self::LISTS`], with its values.
    pub fn lists(&self) -> [(&'static str, Vec<&str>); 4] {
        let [systems, devices, countries, languages] = Self::LISTS;
        [
            (systems, self.systems.iter().map(|it| it.as_str()).collect()),
            (devices, self.devices.iter().map(|it| it.as_str()).collect()),
            (countries, self.countries.iter().map(String::as_str).collect()),
            (languages, self.languages.iter().map(String::as_str).collect()),
        ]
    }

    /// Checks what holds for a link's routes together.
    pub fn check_all(routes: &[Self]) -> Result<(), RouteError> {
        if routes.len() > Self::MAX_PER_LINK {
            return Err(RouteError::TooMany);
        }
        if routes.iter().any(|route| route.percent.is_some_and(|it| !(1..=100).contains(&it))) {
            return Err(RouteError::Percent);
        }
        // Those who fit a route also fit every wider one before it, and get one draw for them all.
        let is_overbooked = |(index, route): (usize, &Self)| {
            let wider = routes[..=index].iter().filter(|other| other.holds_all_of(route));
            wider.filter_map(|other| other.percent).map(u32::from).sum::<u32>() > 100
        };
        if routes.iter().enumerate().any(is_overbooked) {
            return Err(RouteError::Overbooked);
        }
        Ok(())
    }

    /// Which of `routes` takes `visitor`, if any does.
    pub(crate) fn choose(routes: &[Self], visitor: &Visitor<'_>) -> Option<usize> {
        let mut booked = 0_u8;
        routes.iter().position(|route| {
            route.holds(visitor)
                && route.percent.is_none_or(|percent| {
                    booked = booked.saturating_add(percent);
                    visitor.draw < booked
                })
        })
    }

    /// Whether its lists are as [`Self::add`] would have left them.
    pub(crate) fn is_canonical(&self) -> bool {
        let mut again = Self { url: self.url.clone(), percent: self.percent, ..Self::default() };
        let mut lists = self.lists().into_iter();
        lists.all(|(list, values)| values.iter().all(|value| again.add(list, value).is_ok()))
            && again == *self
    }

    fn holds(&self, visitor: &Visitor<'_>) -> bool {
        fn any<T>(list: &[T], fits: impl Fn(&T) -> bool) -> bool {
            list.is_empty() || list.iter().any(fits)
        }
        any(&self.systems, |it| Some(*it) == visitor.system)
            && any(&self.devices, |it| *it == visitor.device)
            && any(&self.countries, |it| visitor.country.is_some_and(|own| own.as_str() == it))
            && any(&self.languages, |it| language::covers(it, visitor.language))
    }

    /// Whether it holds every visitor that `other` does.
    fn holds_all_of(&self, other: &Self) -> bool {
        self.lists().iter().zip(other.lists()).all(|((_, ours), (_, theirs))| {
            ours.is_empty() || (!theirs.is_empty() && theirs.iter().all(|it| ours.contains(it)))
        })
    }
}

impl RouteError {
    /// For a name that is none of a route's fields.
    pub fn field(name: &str) -> Self {
        Self::Field(shortened(name))
    }
}

/// As a command takes it: `https://example.com/app systems=ios,android percent=50`.
impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url)?;
        for (list, values) in self.lists().iter().filter(|(_, values)| !values.is_empty()) {
            write!(f, " {list}={}", values.join(","))?;
        }
        self.percent.map_or(Ok(()), |percent| write!(f, " percent={percent}"))
    }
}

fn shortened(text: &str) -> String {
    text.chars().take(40).collect()
}
