//! What a form did, as it is kept for the page that follows.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use shorthop_service::SignedIn;

/// What a form's handler did, and where the visitor goes next.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Done {
    pub(crate) next: String,
    pub(crate) notice: String,
    /// Whether the outcome may not be what the visitor expects.
    pub(crate) is_warning: bool,
    /// Whether the notice has a button that posts `action=undo` to its page.
    pub(crate) can_undo: bool,
    pub(crate) result: Value,
    /// The token of a session that it began. A repeat gets it too, since a double click loses the
    /// first response.
    pub(crate) session: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Receipt {
    /// The only sender that is shown it, if the form acted for an account.
    pub(crate) account: Option<String>,
    /// The only part of the site that shows it.
    pub(crate) section: String,
    pub(crate) at: Timestamp,
    pub(crate) done: Done,
}

impl Done {
    pub(crate) fn to(next: impl Into<String>) -> Self {
        Self { next: next.into(), ..Self::default() }
    }

    pub(crate) fn saying(self, notice: impl Into<String>) -> Self {
        Self { notice: notice.into(), ..self }
    }

    pub(crate) fn warning(self, notice: impl Into<String>) -> Self {
        Self { is_warning: true, ..self.saying(notice) }
    }

    /// Something for the next page to read with `PageRequest::result`.
    pub(crate) fn with(self, result: impl Serialize) -> Self {
        Self { result: serde_json::json!(result), ..self }
    }

    pub(crate) fn signing_in(self, session: &SignedIn) -> Self {
        Self { session: Some(session.token.reveal().to_owned()), ..self }
    }

    pub(crate) fn with_undo(self, undo: Option<impl Serialize>) -> Self {
        Self { can_undo: undo.is_some(), ..self.with(undo) }
    }

    pub(crate) fn has_something_to_show(&self) -> bool {
        !self.notice.is_empty() || !self.result.is_null()
    }
}

impl Receipt {
    pub(crate) fn read(contents: &[u8]) -> Option<Self> {
        serde_json::from_slice(contents).ok()
    }

    pub(crate) fn age(&self, now: Timestamp) -> SignedDuration {
        now.duration_since(self.at)
    }
}
