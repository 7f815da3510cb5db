//! What an owner calls a link: its title and its tags.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{ErrorCode, Refusal, fold_case, trim_pasted};

/// A link's labels. They change nothing that a visitor gets, and are no part of its identity.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct LinkLabels {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// In the order given, each once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<Tag>,
}

/// A tag. It keeps its spelling, and matches in any case.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Tag(String);

/// Why a label cannot be used. The message is meant for whoever typed it.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LabelError {
    #[error("A title has at most {} characters.", LinkLabels::MAX_TITLE_CHARS)]
    TitleLength,
    #[error("A title cannot hold a NUL character.")]
    TitleNul,
    #[error("A tag has 1 to {} characters.", Tag::MAX_CHARS)]
    TagLength,
    #[error("A tag cannot hold a line break or another control character.")]
    TagControl,
    #[error("A link has at most {} tags.", LinkLabels::MAX_TAGS)]
    TooManyTags,
}

impl LinkLabels {
    pub const MAX_TITLE_CHARS: usize = 200;
    pub const MAX_TAGS: usize = 20;

    pub fn is_empty(&self) -> bool {
        self.title.is_none() && self.tags.is_empty()
    }

    /// A blank title is none.
    pub fn set_title(&mut self, text: &str) -> Result<(), LabelError> {
        match trim_pasted(text) {
            title if title.chars().nth(Self::MAX_TITLE_CHARS).is_some() => {
                return Err(LabelError::TitleLength);
            }
            title if title.contains('\0') => return Err(LabelError::TitleNul),
            title => self.title = (!title.is_empty()).then(|| title.to_owned()),
        }
        Ok(())
    }

    /// Of names that differ only in case, the first is kept.
    pub fn set_tags(
        &mut self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<(), LabelError> {
        let (mut tags, mut keys) = (Vec::new(), Vec::new());
        for name in names {
            let tag = Tag::parse(name.as_ref())?;
            let key = tag.key();
            if !keys.contains(&key) {
                keys.push(key);
                tags.push(tag);
            }
            if tags.len() > Self::MAX_TAGS {
                return Err(LabelError::TooManyTags);
            }
        }
        self.tags = tags;
        Ok(())
    }
}

impl Tag {
    pub const MAX_CHARS: usize = 50;

    pub fn parse(text: &str) -> Result<Self, LabelError> {
        match trim_pasted(text) {
            name if name.is_empty() || name.chars().nth(Self::MAX_CHARS).is_some() => {
                Err(LabelError::TagLength)
            }
            name if name.contains(char::is_control) => Err(LabelError::TagControl),
            name => Ok(Self(name.to_owned())),
        }
    }

    /// A tag that was accepted before.
    pub fn from_stored(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What tags are told apart by. It is stored.
    pub fn key(&self) -> String {
        fold_case(&self.0)
    }

    /// Reads names as people type them on one line: `print, q1, "Smith, Jones"`.
    pub fn split_list(mut text: &str) -> Vec<String> {
        let mut names = Vec::new();
        while !text.is_empty() {
            let (name, rest) = quoted(text.trim_start()).unwrap_or_else(|| {
                let (name, rest) = text.split_once(COMMAS).unwrap_or((text, ""));
                (name.to_owned(), rest)
            });
            names.extend(Some(trim_pasted(&name).to_owned()).filter(|name| !name.is_empty()));
            text = rest;
        }
        names
    }

    /// Writes names so that [`Self::split_list`] reads them back.
    pub fn join_list(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let cell = |name: &str| match name.contains(COMMAS) || name.starts_with('"') {
            true => format!("\"{}\"", name.replace('"', "\"\"")),
            false => name.to_owned(),
        };
        Vec::from_iter(names.into_iter().map(|name| cell(name.as_ref()))).join(", ")
    }
}

/// The comma keys of Latin, Chinese, Japanese and Arabic keyboards.
const COMMAS: [char; 4] = [',', '，', '、', '،'];

/// A name in quotes that ends where its item does, and what follows that item.
fn quoted(text: &str) -> Option<(String, &str)> {
    let (mut name, mut rest) = (String::new(), text.strip_prefix('"')?);
    loop {
        let (part, after) = rest.split_once('"')?;
        name += part;
        let Some(more) = after.strip_prefix('"') else {
            let after = after.trim_start();
            return after
                .strip_prefix(COMMAS)
                .or(after.is_empty().then_some(""))
                .map(|it| (name, it));
        };
        name.push('"');
        rest = more;
    }
}

impl AsRef<str> for Tag {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl LabelError {
    /// As a refusal that blames `field`.
    pub fn on(self, field: &'static str) -> Refusal {
        Refusal::new(ErrorCode::InvalidParameter, self.to_string()).on(field)
    }
}

/// Labels in an export, which someone may have edited.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Unchecked {
    title: Option<String>,
    tags: Vec<String>,
}

impl TryFrom<Unchecked> for LinkLabels {
    type Error = LabelError;

    fn try_from(read: Unchecked) -> Result<Self, LabelError> {
        let mut labels = Self::default();
        labels.set_title(&read.title.unwrap_or_default())?;
        labels.set_tags(read.tags)?;
        Ok(labels)
    }
}
