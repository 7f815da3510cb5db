//! The form that edits a link. Only what was changed in it is saved, so a tab that has been open
//! for a while leaves the other fields as they now are.

use sha2::{Digest, Sha256};
use shorthop_domain::Tag;
use shorthop_service::views::Link;

use crate::fields::Fields;

pub(super) struct EditForm<'a> {
    /// Each field, with its value for the link as it is now.
    stored: Vec<(&'static str, String)>,
    posted: &'a Fields,
}

impl<'a> EditForm<'a> {
    pub(super) fn new(link: &Link, posted: &'a Fields) -> Self {
        let labels = link.labels.clone().unwrap_or_default();
        // As a `datetime-local` input takes it, in UTC.
        let expiry = link.standing.and_then(|standing| standing.expires_at);
        let expiry = expiry.map(|time| time.strftime("%Y-%m-%dT%H:%M").to_string());
        let stored = vec![
            ("url", link.url.clone()),
            ("expires_at", expiry.unwrap_or_default()),
            // An input holds one line.
            ("title", labels.title.unwrap_or_default().replace(char::is_control, " ")),
            ("tags", Tag::join_list(labels.tags)),
        ];
        Self { stored, posted }
    }

    /// What was typed into `field`, or else what the link has.
    pub(super) fn value(&self, field: &str) -> &str {
        let stored = || self.stored.iter().find(|(name, _)| *name == field).map(|it| &*it.1);
        self.posted.find(field).or_else(stored).unwrap_or_default()
    }

    /// A digest of what each field held when the form was first shown, to be posted back with it.
    pub(super) fn shown(&self) -> String {
        let current =
            || Vec::from_iter(self.stored.iter().map(|(name, it)| digest(name, it))).join(" ");
        self.posted.find("shown").map_or_else(current, Into::into)
    }

    /// The fields that no longer hold what they were shown with.
    pub(super) fn changes(&self) -> Vec<(&'static str, String)> {
        let shown = self.shown();
        let posted =
            self.stored.iter().filter_map(|(name, _)| Some((*name, self.posted.find(name)?)));
        let changed = posted.filter(|(name, value)| !shown.contains(&digest(name, value)));
        changed.map(|(name, value)| (name, value.to_owned())).collect()
    }
}

/// The value itself may be a URL that takes most of the room in a form.
fn digest(name: &str, value: &str) -> String {
    hex::encode(&Sha256::digest(format!("{name}={value}"))[..8])
}
