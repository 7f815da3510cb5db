//! Titles and tags.

use schemars::JsonSchema;
use serde::Serialize;
use shorthop_domain::LinkLabels;

/// What a link's owner calls it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Labels {
    /// Its title; null for none. Only its owner is shown this.
    #[schemars(example = &"Spring sale")]
    pub title: Option<String>,
    /// Its tags, in the order given. Only its owner is shown this.
    #[schemars(example = ["print"])]
    pub tags: Vec<String>,
}

/// Some of an account's tags, by name.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct TagPage {
    /// Up to 1,000 tags.
    pub tags: Vec<TagCount>,
    /// The `cursor` of the next page; null on the last.
    pub next_cursor: Option<String>,
}

/// A tag.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "Tag")]
pub struct TagCount {
    /// Its name, as it was first spelled or last renamed.
    #[schemars(example = &"print")]
    pub name: String,
    /// How many links have it, without deleted ones.
    #[schemars(example = 12)]
    pub links: u64,
}

impl Labels {
    pub(crate) fn new(labels: LinkLabels) -> Self {
        Self { title: labels.title, tags: labels.tags.iter().map(ToString::to_string).collect() }
    }
}
