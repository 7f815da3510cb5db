//! What a visitor gets from a link. Every surface that could show a destination asks here.

use jiff::Timestamp;

use crate::{LinkOptions, LinkState, View};

/// All that decides what a link does.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    pub url: &'a str,
    /// Whether any cause holds it disabled.
    pub held: bool,
    pub options: &'a LinkOptions,
}

/// What is known of a stranger who asks for a link.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Visitor {
    view: View,
}

/// The answer. It is closed, so that a new kind of answer stops every surface from compiling.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution<'a> {
    /// Send the visitor to this URL.
    Redirect(&'a str),
    /// Show the preview, the QR code or the lookup that was asked for.
    Show,
    Disabled,
    Expired,
}

/// What `visitor` gets from `link` at `now`.
#[doc(hidden)]
pub fn resolve(link: Link<'_>, visitor: Visitor, now: Timestamp) -> Resolution<'_> {
    match (link.state(now), visitor.view) {
        (LinkState::Disabled, _) => Resolution::Disabled,
        (LinkState::Expired, _) => Resolution::Expired,
        (LinkState::Active, View::Redirect) => Resolution::Redirect(link.url),
        (LinkState::Active, View::Preview | View::Qr) => Resolution::Show,
    }
}

impl Link<'_> {
    /// Its state at `now`, as its owner is told it.
    pub fn state(self, now: Timestamp) -> LinkState {
        if self.held {
            LinkState::Disabled
        } else if self.options.expires_at.is_some_and(|expiry| expiry <= now) {
            LinkState::Expired
        } else {
            LinkState::Active
        }
    }
}

impl Visitor {
    /// Someone of whom nothing is known but what they ask for.
    pub fn asking_for(view: View) -> Self {
        Self { view }
    }
}

impl LinkState {
    /// The state at `now` of a link that is `held` by some cause, or by none.
    pub fn at(now: Timestamp, held: bool, expires_at: Option<Timestamp>) -> Self {
        Link { url: "", held, options: &LinkOptions::NONE.expiring(expires_at) }.state(now)
    }
}
