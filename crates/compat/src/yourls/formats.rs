//! An answer as JSON, XML or plain text.

use serde_json::Value;
use shorthop_http::{Response, status};

use crate::call::reply;

/// What an action says, before it is given a format.
pub(super) struct Answer {
    pub(super) status: u16,
    pub(super) fields: Value,
    /// All that the format `simple` has of it.
    pub(super) simple: String,
}

pub(super) fn write(answer: &Answer, format: &str) -> Response {
    let (media_type, body) = match format {
        "json" | "jsonp" => ("application/json; charset=utf-8", answer.fields.to_string()),
        "xml" | "" => {
            let declaration = r#"<?xml version="1.0" encoding="UTF-8"?>"#;
            (
                "application/xml; charset=utf-8",
                declaration.to_owned() + &element("root", &answer.fields),
            )
        }
        _ => ("text/plain; charset=utf-8", answer.simple.clone()),
    };
    reply(status(answer.status), media_type, body)
}

/// Every name is one of ours, so only texts need care.
fn element(name: &str, value: &Value) -> String {
    let contents = match value {
        Value::Object(fields) => fields.iter().map(|(name, value)| element(name, value)).collect(),
        Value::String(text) => {
            let is_outside_xml = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
            text.replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('>', "&gt;")
                .replace(is_outside_xml, " ")
        }
        other => other.to_string(),
    };
    format!("<{name}>{contents}</{name}>")
}
