//! What a caller may do, and how the history names it.

use std::fmt;
use std::str::FromStr;

use crate::UnknownName;

/// One kind of thing that a caller may do. None implies another.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// See an account, its links and their statistics.
    Read,
    /// Make links.
    Create,
    /// Change and delete an account's links.
    Edit,
    /// All that the operator does.
    Admin,
}

/// A set of [`Scope`]s.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scopes(u8);

impl Scopes {
    /// Those of someone without a key.
    pub const KEYLESS: Self = Self::only(Scope::Create);
    /// Those of an account's key.
    pub const OWNER: Self = Self::KEYLESS.and(Scope::Read).and(Scope::Edit);
    /// Those of the operator.
    pub const ALL: Self = Self::OWNER.and(Scope::Admin);

    pub const fn only(scope: Scope) -> Self {
        Self(1 << scope as u8)
    }

    pub fn has(self, scope: Scope) -> bool {
        self.and(scope) == self
    }

    const fn and(self, scope: Scope) -> Self {
        Self(self.0 | Self::only(scope).0)
    }
}

/// Who changed a link. It is stored and exported as it displays.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Actor {
    /// Whoever runs the program: `operator`.
    Operator,
    /// An admin account, in the operator's place: `admin:NAME`.
    Admin(String),
    /// The account that owned the link then: `account:NAME`.
    Owner(String),
}

impl Actor {
    /// The account's name; empty for the operator.
    pub fn name(&self) -> &str {
        match self {
            Self::Operator => "",
            Self::Admin(name) | Self::Owner(name) => name,
        }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operator => f.write_str("operator"),
            Self::Admin(name) => write!(f, "admin:{name}"),
            Self::Owner(name) => write!(f, "account:{name}"),
        }
    }
}

impl FromStr for Actor {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, UnknownName> {
        match text.split_once(':') {
            None if text == "operator" => Ok(Self::Operator),
            Some(("admin", name)) => Ok(Self::Admin(name.to_owned())),
            Some(("account", name)) => Ok(Self::Owner(name.to_owned())),
            _ => Err(UnknownName {
                found: text.to_owned(),
                expected: "operator, admin:NAME, account:NAME".to_owned(),
            }),
        }
    }
}

impl From<Actor> for String {
    fn from(actor: Actor) -> Self {
        actor.to_string()
    }
}

impl TryFrom<String> for Actor {
    type Error = UnknownName;

    fn try_from(text: String) -> Result<Self, UnknownName> {
        text.parse()
    }
}
