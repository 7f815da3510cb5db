//! Whether a link redirects, and why not.

use crate::named::named_enum;

/// What an erased link has for a URL. No [`Destination`](crate::Destination) can be this.
#[doc(hidden)]
pub const ERASED_URL: &str = "about:blank";

named_enum! {
    /// What a visitor finds.
    LinkState {
        /// It redirects.
        Active = "active",
        /// At least one [`Cause`] holds it.
        Disabled = "disabled",
        /// Its owner's chosen time has come, or its clicks are used up.
        Expired = "expired",
        /// It has not started yet, and strangers are told that it does not exist.
        Scheduled = "scheduled",
    }
}

named_enum! {
    /// Who or what holds a link disabled. Several can at once, and each lifts only its own hold.
    Cause {
        /// The operator disabled it.
        Operator = "operator",
        /// The operator blocked its domain or URL.
        Block = "block",
        /// A feed lists its host.
        Feed = "feed",
        /// It was reported, and its redirect chain ends on a listed domain.
        Report = "report",
        /// Its owner deleted it.
        Owner = "owner",
        /// It is part of a wave of spam that is held.
        Wave = "wave",
        /// Its account is suspended.
        Suspension = "suspension",
        /// The operator erased it. Nothing lifts this.
        Erasure = "erasure",
    }
}

named_enum! {
    /// An entry in a link's history.
    Action {
        /// A cause began to hold the link.
        Held = "held",
        /// A cause let go of it.
        Released = "released",
        /// Its destination changed.
        Edited = "edited",
        /// Its expiry was set, moved or removed.
        ExpiryChanged = "expiry_changed",
        /// Its other options changed.
        OptionsChanged = "options_changed",
        /// Its title or its tags changed.
        Relabelled = "relabelled",
        /// It was given to an account.
        Transferred = "transferred",
        /// The operator wrote a note on it.
        Noted = "noted",
    }
}
