//! What callers send to make or change a link. REST, MCP, the website's forms and the commands all
//! fill these types, and a field's doc comment is what API users read.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};
use shorthop_domain::{Code, DomainName, ErrorCode, LinkLabels, Refusal, Tag};
use shorthop_storage::Revision;

use crate::Shortener;
use crate::error::invalid;
pub use crate::time::parse_expiry;

/// A link to create.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[schemars(example = json!({ "url": "https://example.com/a/long/path" }), extend("required" = ["url"]))]
#[serde(default)]
pub struct LinkRequest {
    /// An http or https destination. Without a scheme it is https.
    #[schemars(with = "String", length(min = 1, max = 4096))]
    pub(crate) url: Sent,
    /// A custom ending of 3 to 40 letters, digits, `-` or `_` that begins with a letter or a digit,
    /// unique in any letter case. Empty or null is none.
    #[schemars(with = "Option<String>", length(max = 128))]
    pub(crate) alias: Sent,
    /// One of the account's branded domains; empty or null for the usual one. There a custom ending
    /// has 1 to 128 characters, with letters of any script, and `.` or `/` inside. Read only with a
    /// key.
    #[schemars(with = "Option<String>")]
    pub(crate) domain: Sent,
    #[serde(flatten)]
    pub(crate) fields: LinkFields,
}

/// What to change. A field that is left out stays as it is.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[schemars(example = json!({ "url": "https://example.com/moved", "expires_at": "2030-01-31T18:00:00Z", "tags": ["print"] }))]
#[serde(default)]
pub struct EditRequest {
    /// The new destination.
    #[schemars(with = "String", length(min = 1, max = 4096))]
    pub(crate) url: Sent,
    #[serde(flatten)]
    pub(crate) fields: LinkFields,
}

// What can be set on creating and changed later. It is not read without a key.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LinkFields {
    /// When the link stops redirecting; null for never. Read only with a key.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub(crate) expires_at: Sent,
    /// A title of up to 200 characters, which only its owner sees; null for none. Read only with a
    /// key.
    #[schemars(with = "Option<String>", length(max = LinkLabels::MAX_TITLE_CHARS))]
    pub(crate) title: Sent,
    /// All its tags, which only its owner sees: up to 20, of 1 to 50 characters, matching in any
    /// case. Read only with a key.
    #[schemars(with = "Option<Vec<String>>", length(max = LinkLabels::MAX_TAGS))]
    #[schemars(inner(length(min = 1, max = Tag::MAX_CHARS)))]
    pub(crate) tags: Sent,
}

// What can be set on a branded domain. A field that is left out stays as it is.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[schemars(description = "What to change.", example = json!({ "root": "https://example.com/" }))]
#[serde(default)]
pub struct DomainFields {
    /// The account that may make links there, besides admins; null for none.
    #[schemars(with = "Option<String>", length(max = 64))]
    pub(crate) account: Sent,
    /// Where `/` leads; null for the website.
    #[schemars(with = "Option<String>", length(max = 4096))]
    pub(crate) root: Sent,
    /// Where an unknown code leads; null for a page that says so.
    #[schemars(with = "Option<String>", length(max = 4096))]
    pub(crate) not_found: Sent,
}

impl LinkFields {
    /// Sets the fields that were sent.
    pub(crate) fn apply(&self, link: &mut Revision) -> Result<(), Refusal> {
        let code = ErrorCode::InvalidParameter;
        if let Some(text) = self.expires_at.text("expires_at", code)? {
            link.options.expires_at = parse_expiry(text)?;
        }
        if let Some(text) = self.title.text("title", code)? {
            link.labels.set_title(text).map_err(|error| error.on("title"))?;
        }
        if let Some(names) = self.tags.texts("tags")? {
            link.labels.set_tags(names).map_err(|error| error.on("tags"))?;
        }
        Ok(())
    }
}

impl LinkRequest {
    pub(crate) fn url(&self) -> Result<&str, Refusal> {
        Ok(self.url.text("url", ErrorCode::InvalidUrl)?.unwrap_or_default())
    }

    pub(crate) fn domain(&self) -> Result<&str, Refusal> {
        Ok(self.domain.text("domain", ErrorCode::InvalidParameter)?.unwrap_or_default())
    }

    pub(crate) fn alias(&self, domain: Option<&DomainName>) -> Result<Option<Code>, Refusal> {
        let text = self.alias.text("alias", ErrorCode::InvalidAlias)?;
        Ok(Code::parse_alias_on(domain, text.unwrap_or_default())?)
    }
}

impl EditRequest {
    pub(crate) fn apply(&self, link: &mut Revision, shortener: &Shortener) -> Result<(), Refusal> {
        let url = self.url.text("url", ErrorCode::InvalidUrl)?;
        link.destination = url.map(|url| shortener.destination(url)).transpose()?;
        self.fields.apply(link)
    }
}

/// A field as it arrived. It takes any JSON value, so that one of the wrong type is refused under
/// the field's own name and code, and it tells null from a field that was left out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sent(Option<Value>);

impl Sent {
    /// Its text, in which null is empty. `None` if it was left out.
    pub(crate) fn text(
        &self,
        field: &'static str,
        code: ErrorCode,
    ) -> Result<Option<&str>, Refusal> {
        self.0.as_ref().map(|value| text(Some(value), field, code)).transpose()
    }

    /// Its list of texts, in which null is empty. `None` if it was left out.
    fn texts(&self, field: &'static str) -> Result<Option<Vec<&str>>, Refusal> {
        let texts = match &self.0 {
            None => return Ok(None),
            Some(Value::Null) => Some(Vec::new()),
            Some(Value::Array(items)) => items.iter().map(Value::as_str).collect(),
            Some(_) => None,
        };
        texts
            .map(Some)
            .ok_or_else(|| invalid(field, format!("The {field} must be an array of strings.")))
    }

    pub(crate) fn of(value: Option<impl Into<Value>>) -> Self {
        Self(value.map(Into::into))
    }
}

impl<'de> Deserialize<'de> for Sent {
    fn deserialize<D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
        Value::deserialize(field).map(|value| Self(Some(value)))
    }
}

/// The text of a field, in which null is empty and any other type is refused with `code`.
pub fn text<'a>(
    value: Option<&'a Value>,
    field: &'static str,
    code: ErrorCode,
) -> Result<&'a str, Refusal> {
    match value {
        None | Some(Value::Null) => Ok(""),
        Some(Value::String(text)) => Ok(text),
        Some(_) => Err(Refusal::new(code, format!("The {field} must be a string.")).on(field)),
    }
}

/// A field of any other type. Null is as if it had been left out.
pub fn typed<T: DeserializeOwned + Default>(
    value: Option<&Value>,
    field: &'static str,
    kind: &str,
) -> Result<T, Refusal> {
    let read = value.filter(|value| !value.is_null()).map_or(Ok(T::default()), T::deserialize);
    read.map_err(|_| invalid(field, format!("The {field} must be {kind}.")))
}

/// Reads a request from the fields of a JSON object.
pub fn from_json<T: DeserializeOwned>(fields: Map<String, Value>) -> Result<T, Refusal> {
    T::deserialize(fields).map_err(|error| Refusal::new(ErrorCode::InvalidJson, error.to_string()))
}

/// Reads a request from a form, a query or a command line, where every value is text.
pub fn from_form<T: DeserializeOwned>(
    pairs: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
) -> Result<T, Refusal> {
    let (mut fields, mut tags) = (Map::new(), None::<Vec<String>>);
    for (name, text) in pairs.into_iter().map(|(name, text)| (name.into(), text.into())) {
        match name.as_str() {
            // The field may be repeated, and each may hold several.
            "tags" => tags.get_or_insert_default().extend(Tag::split_list(&text)),
            _ => drop(fields.insert(name, text.into())),
        }
    }
    fields.extend(tags.map(|tags| ("tags".to_owned(), tags.into())));
    from_json(fields)
}
