//! What callers send to make or change a link. REST, MCP, the website's forms and the commands all
//! fill these types, and a field's doc comment is what API users read.

mod routes;

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};
use shorthop_domain::{
    Code, Day, DomainName, ErrorCode, LinkLabels, LinkOptions, Refusal, Route, Tag, trim_pasted,
};
use shorthop_storage::Revision;

pub(crate) use self::routes::RouteSchema;
use crate::Shortener;
use crate::error::invalid;
pub use crate::time::parse_expiry;
use crate::time::{parse_days, parse_start};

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
    /// Whether a visitor's query parameters are appended to the destination, but for those whose
    /// name it has already. Read only with a key.
    #[schemars(with = "Option<bool>")]
    pub(crate) forward_query: Sent,
    /// When the link begins to redirect; null for at once. Until then strangers get 404, except
    /// for its QR code. Read only with a key.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub(crate) starts_at: Sent,
    /// How many people it redirects in all before it expires; null for no cap. Read only with a
    /// key, which must be of the team or the admin tier.
    #[schemars(with = "Option<u32>", range(min = 1, max = LinkOptions::MOST_CLICKS))]
    pub(crate) max_clicks: Sent,
    /// Where it sends people once it has expired, uncounted; null for a page that says so. Read
    /// only with a key.
    #[schemars(with = "Option<String>", length(max = 4096))]
    pub(crate) fallback_url: Sent,
    /// Up to 20 other destinations. A visitor gets the first that holds them, or else `url`. Read
    /// only with a key, which must be of the team or the admin tier.
    #[schemars(with = "Option<Vec<RouteSchema>>", length(max = Route::MAX_PER_LINK))]
    pub(crate) routes: Sent,
}

// Which clicks a report covers. An empty field is no filter.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReportFilter {
    /// The first day, in UTC.
    #[schemars(extend("format" = "date"))]
    pub from: String,
    /// The last day, in UTC.
    #[schemars(extend("format" = "date"))]
    pub to: String,
    /// Only links that have this tag now, in any letter case.
    #[schemars(length(max = 50))]
    pub tag: String,
    /// Only links on this short domain.
    pub domain: String,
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
    pub(crate) fn apply(&self, link: &mut Revision, shortener: &Shortener) -> Result<(), Refusal> {
        let code = ErrorCode::InvalidParameter;
        self.set_times(&mut link.options, shortener)?;
        self.set_other_options(&mut link.options, shortener)?;
        if let Some(text) = self.title.text("title", code)? {
            link.labels.set_title(text).map_err(|error| error.on("title"))?;
        }
        if let Some(names) = self.tags.texts("tags")? {
            link.labels.set_tags(names).map_err(|error| error.on("tags"))?;
        }
        Ok(())
    }

    fn set_times(&self, options: &mut LinkOptions, shortener: &Shortener) -> Result<(), Refusal> {
        let (code, mut last_sent) = (ErrorCode::InvalidParameter, None);
        if let Some(text) = self.expires_at.text("expires_at", code)? {
            (options.expires_at, last_sent) = (parse_expiry(text)?, Some("expires_at"));
        }
        if let Some(text) = self.starts_at.text("starts_at", code)? {
            (options.starts_at, last_sent) = (parse_start(text)?, Some("starts_at"));
        }
        match (last_sent, options.starts_at, options.expires_at) {
            (Some(field), Some(start), Some(end))
                if end <= start && shortener.store().now() < start =>
            {
                Err(invalid(field, "The link must start before it expires."))
            }
            _ => Ok(()),
        }
    }

    fn set_other_options(
        &self,
        options: &mut LinkOptions,
        shortener: &Shortener,
    ) -> Result<(), Refusal> {
        if let Some(value) = &self.forward_query.0 {
            options.forward_query = typed(Some(value), "forward_query", "true or false")?;
        }
        if let Some(value) = &self.max_clicks.0 {
            let message = "The cap on clicks must be a whole number from 1 to 1,000,000,000.";
            let cap = || {
                whole_number(value, LinkOptions::MOST_CLICKS)
                    .ok_or_else(|| invalid("max_clicks", message))
            };
            options.max_clicks = (!value.is_null()).then(cap).transpose()?;
        }
        if let Some(text) = self.fallback_url.text("fallback_url", ErrorCode::InvalidUrl)? {
            let url = (!trim_pasted(text).is_empty()).then(|| shortener.destination(text));
            let url = url.transpose().map_err(|refusal| refusal.on("fallback_url"))?;
            options.fallback_url = url.map(|url| url.to_string());
        }
        if let Some(value) = &self.routes.0 {
            options.routes = routes::read(value, shortener)?;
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

impl ReportFilter {
    /// `None` for all time.
    pub fn days(&self) -> Result<Option<RangeInclusive<Day>>, Refusal> {
        parse_days(&self.from, &self.to)
    }
}

impl EditRequest {
    pub(crate) fn apply(&self, link: &mut Revision, shortener: &Shortener) -> Result<(), Refusal> {
        let url = self.url.text("url", ErrorCode::InvalidUrl)?;
        link.destination = url.map(|url| shortener.destination(url)).transpose()?;
        self.fields.apply(link, shortener)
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
        let wrong = || invalid(field, format!("The {field} must be an array of strings."));
        self.0.as_ref().map(|value| texts(value).ok_or_else(wrong)).transpose()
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

fn texts(value: &Value) -> Option<Vec<&str>> {
    match value {
        Value::Null => Some(Vec::new()),
        Value::Array(items) => items.iter().map(Value::as_str).collect(),
        _ => None,
    }
}

/// A number from 1 to `most`. JSON does not tell `5.0` from `5`.
fn whole_number(value: &Value, most: u32) -> Option<u32> {
    let is_fit = |number: &f64| number.fract() == 0.0 && (1.0..=most.into()).contains(number);
    value.as_f64().filter(is_fit).map(|number| number as u32)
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
    let mut fields = Map::new();
    for (name, text) in pairs.into_iter().map(|(name, text)| (name.into(), text.into())) {
        let value = match name.as_str() {
            "tags" => Tag::split_list(&text).into_iter().collect(),
            "routes" => routes::from_text(&text).into(),
            "forward_query" => switch_in(&text),
            "max_clicks" => number_in(&text),
            _ => text.into(),
        };
        // The field of a list may be repeated, and each may hold several.
        match (fields.get_mut(&name), value) {
            (Some(Value::Array(list)), Value::Array(more)) => list.extend(more),
            (_, value) => drop(fields.insert(name, value)),
        }
    }
    from_json(fields)
}

/// Any other text stays text, and is refused under its field's name.
fn switch_in(text: &str) -> Value {
    match &*trim_pasted(text).to_ascii_lowercase() {
        "true" | "on" | "yes" | "1" => true.into(),
        "false" | "off" | "no" | "0" | "" => false.into(),
        _ => text.into(),
    }
}

/// Likewise, with blank as null.
#[doc(hidden)]
pub fn number_in(text: &str) -> Value {
    match trim_pasted(text) {
        "" => Value::Null,
        text => text.parse::<u64>().map_or_else(|_| text.into(), Value::from),
    }
}
