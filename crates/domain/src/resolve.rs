//! What a visitor gets from a link. Every surface that could show a destination asks here.

use std::borrow::Cow;

use jiff::Timestamp;

use crate::{Agent, Country, LinkOptions, LinkState, Route, System, View, query};

/// All that decides what a link does.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    pub url: &'a str,
    /// Whether any cause holds it disabled.
    pub held: bool,
    /// How many people it has redirected.
    pub clicks: u64,
    pub options: &'a LinkOptions,
}

/// What is known of a stranger who asks for a link.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Visitor<'a> {
    pub view: View,
    pub device: Agent,
    pub system: Option<System>,
    pub country: Option<Country>,
    /// The one that they prefer most, or empty.
    pub language: &'a str,
    /// The query of the short URL, as it was sent.
    pub query: &'a str,
    /// A random number below [`Self::DRAWS`], for routes that take a percentage.
    pub draw: u8,
}

/// The answer. It is closed, so that a new kind of answer stops every surface from compiling.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolution<'a> {
    /// Send the visitor to this URL, which is that route's or else the link's own.
    Redirect {
        url: Cow<'a, str>,
        route: Option<usize>,
    },
    /// Show the preview, the QR code or the lookup that was asked for.
    Show,
    /// It has expired, and now leads here alone. A visit is no click.
    Fallback(Cow<'a, str>),
    /// Answer as for a code that no link has.
    Unknown,
    Disabled,
    Expired,
}

/// What `visitor` gets from `link` at `now`.
#[doc(hidden)]
#[inline]
pub fn resolve<'a>(link: Link<'a>, visitor: Visitor<'_>, now: Timestamp) -> Resolution<'a> {
    let options = link.options;
    let forwarded = |url: &'a str| match options.forward_query && visitor.view == View::Redirect {
        true => query::forward(url, visitor.query),
        false => url.into(),
    };
    match (link.state(now), visitor.view) {
        (LinkState::Disabled, _) => Resolution::Disabled,
        // The picture holds only the short URL, and is printed ahead.
        (LinkState::Scheduled, View::Qr) => Resolution::Show,
        (LinkState::Scheduled, _) => Resolution::Unknown,
        (LinkState::Expired, _) => match &options.fallback_url {
            Some(url) => Resolution::Fallback(forwarded(url)),
            None => Resolution::Expired,
        },
        (LinkState::Active, View::Preview | View::Qr) => Resolution::Show,
        (LinkState::Active, View::Redirect) => {
            let route = Route::choose(&options.routes, &visitor);
            let url = route.map_or(link.url, |index| &options.routes[index].url);
            Resolution::Redirect { url: forwarded(url), route }
        }
    }
}

impl Link<'_> {
    /// Its state at `now`, as its owner is told it.
    #[inline]
    pub fn state(self, now: Timestamp) -> LinkState {
        let LinkOptions { starts_at, expires_at, max_clicks, .. } = self.options;
        if self.held {
            LinkState::Disabled
        } else if starts_at.is_some_and(|start| now < start) {
            LinkState::Scheduled
        } else if expires_at.is_some_and(|expiry| expiry <= now)
            || max_clicks.is_some_and(|cap| self.clicks >= cap.into())
        {
            LinkState::Expired
        } else {
            LinkState::Active
        }
    }
}

impl Visitor<'_> {
    pub const DRAWS: u8 = 100;

    /// Someone of whom nothing is known but what they ask for. They get what the percentages leave.
    #[inline]
    pub fn asking_for(view: View) -> Self {
        let (device, draw) = (Agent::Bot, Self::DRAWS - 1);
        Self { view, device, system: None, country: None, language: "", query: "", draw }
    }
}

impl LinkState {
    /// The state at `now` of a link that is `held` by some cause, or by none.
    pub fn at(now: Timestamp, held: bool, expires_at: Option<Timestamp>) -> Self {
        let options = &LinkOptions::NONE.expiring(expires_at);
        Link { url: "", held, clicks: 0, options }.state(now)
    }
}
