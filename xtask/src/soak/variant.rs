//! The kinds of link that the honest clients make. A link's code begins with the name of its kind.

use serde_json::{Value, json};

/// The honest account's branded domain.
pub(super) const DOMAIN: &str = "go.soak.example";

/// Low, so that clients on both nodes often race for a link's last click.
pub(super) const CAP: u64 = 5;

/// Visitors who ask for it take a routed link's route.
pub(super) const LANGUAGE: &str = "de";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variant {
    Plain,
    Branded,
    Routed,
    Capped,
}

impl Variant {
    pub(crate) const ALL: [Self; 4] = [Self::Plain, Self::Branded, Self::Routed, Self::Capped];

    pub(super) fn of(code: &str) -> Self {
        Self::ALL.into_iter().find(|it| code.starts_with(it.prefix())).unwrap_or(Self::Plain)
    }

    /// No random code has a hyphen.
    pub(super) fn prefix(self) -> &'static str {
        match self {
            Self::Plain => "plain-",
            Self::Branded => "branded-",
            Self::Routed => "routed-",
            Self::Capped => "capped-",
        }
    }

    /// The body that creates one.
    pub(super) fn request(self, url: &str, alias: Option<&str>) -> Value {
        let mut body = json!({ "url": url, "alias": alias });
        match self {
            Self::Plain => {}
            Self::Branded => body["domain"] = DOMAIN.into(),
            Self::Routed => {
                body["routes"] =
                    json!([{ "url": self.leads_to(url, LANGUAGE), "languages": [LANGUAGE] }]);
            }
            Self::Capped => body["max_clicks"] = CAP.into(),
        }
        body
    }

    pub(super) fn leads_to(self, url: &str, language: &str) -> String {
        if self == Self::Routed && language == LANGUAGE {
            format!("{url}/{LANGUAGE}")
        } else {
            url.to_owned()
        }
    }

    /// The `Host` of a visit.
    pub(super) fn host(self) -> (&'static str, &'static str) {
        ("Host", if self == Self::Branded { DOMAIN } else { "localhost" })
    }

    /// What follows the code in a path of the API.
    pub(super) fn query(self) -> String {
        if self == Self::Branded { format!("?domain={DOMAIN}") } else { String::new() }
    }
}
