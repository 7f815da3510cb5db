//! The form that edits a link. Only what was changed in it is saved, so a tab that has been open for
//! a while leaves the other fields as they now are. A field that was also changed elsewhere is refused.

use sha2::{Digest, Sha256};
use shorthop_domain::Tag;
use shorthop_service::views::Link;

use crate::fields::Fields;
use crate::link_options::{time_input, values_of};

pub(super) struct EditForm<'a> {
    /// Each field, with its value for the link as it is now.
    stored: Vec<(&'static str, String)>,
    posted: &'a Fields,
    /// Whether it was saved with nothing changed. That restores the values that it showed.
    is_unchanged: bool,
}

impl<'a> EditForm<'a> {
    pub(super) fn new(link: &Link, posted: &'a Fields) -> Self {
        let labels = link.labels.clone().unwrap_or_default();
        let expiry = link.standing.and_then(|standing| standing.expires_at);
        let mut stored = vec![
            ("url", link.url.clone()),
            ("expires_at", time_input(expiry)),
            // An input holds one line.
            ("title", labels.title.unwrap_or_default().replace(char::is_control, " ")),
            ("tags", Tag::join_list(labels.tags)),
        ];
        stored.extend(values_of(&link.link_options()));
        let form = Self { stored, posted, is_unchanged: false };
        let is_saved = ["expire", "try"].iter().all(|button| posted.find(button).is_none());
        Self { is_unchanged: is_saved && form.changes().is_empty(), ..form }
    }

    /// What `field` was changed to, or else what the link has.
    pub(super) fn value(&self, field: &str) -> &str {
        self.change(field).unwrap_or_else(|| self.stored(field))
    }

    /// A digest of what each field holds, to be posted back with the form.
    pub(super) fn shown(&self) -> String {
        Vec::from_iter(self.stored.iter().map(|(name, value)| digest(name, value))).join(" ")
    }

    /// One digest of all the fields.
    pub(super) fn version(&self) -> String {
        digest("version", &self.shown())
    }

    /// Whether a field that was left as it was shown has since been changed on the link.
    pub(super) fn has_outdated_field(&self) -> bool {
        let differs = |name, value| self.posted.find(name).is_some_and(|typed| typed != value);
        self.stored.iter().any(|(name, value)| differs(name, value) && self.change(name).is_none())
    }

    /// The fields that hold neither what they were shown with nor what the link has.
    pub(super) fn changes(&self) -> Vec<(&'static str, String)> {
        let changed = |&(name, _): &(&'static str, _)| Some((name, self.change(name)?.to_owned()));
        self.stored.iter().filter_map(changed).collect()
    }

    /// Whether `field` was changed both in the form and, since that was shown, on the link.
    pub(super) fn is_in_conflict(&self, field: &str) -> bool {
        let was_shown = self.was_shown(field, self.stored(field));
        self.change(field).is_some() && was_shown == Some(false)
    }

    pub(super) fn stored(&self, field: &str) -> &str {
        self.stored.iter().find(|(name, _)| *name == field).map_or("", |(_, value)| value)
    }

    fn change(&self, field: &str) -> Option<&str> {
        let typed = self.posted.find(field)?;
        let is_meant = self.is_unchanged || self.was_shown(field, typed) != Some(true);
        (is_meant && typed != self.stored(field)).then_some(typed)
    }

    /// `None` if the form does not say what it showed.
    fn was_shown(&self, field: &str, value: &str) -> Option<bool> {
        Some(self.posted.find("shown")?.contains(&digest(field, value)))
    }
}

/// Forms carry this in place of the value, which may be a URL that fills most of the body's limit.
pub(super) fn digest(name: &str, value: &str) -> String {
    hex::encode(&Sha256::digest(format!("{name}={value}"))[..8])
}
