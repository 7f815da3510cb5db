//! The API reference, rendered from the OpenAPI document so that it cannot drift from the server.

mod curl;
mod examples;
mod json;
mod limits;
mod operation;
mod public;
mod schema;

use askama::Template;
use serde_json::{Value, json};
use shorthop_pages::Pages;
use shorthop_service::Shortener;

use self::examples::{Examples, SUFFIX};
use self::json::{entries, text};
use self::operation::Operation;
use self::schema::{Document, Field};
use crate::request::{Outcome, PageRequest};

#[derive(Template)]
#[template(path = "docs.html")]
struct Reference<'a> {
    pages: &'a Pages,
    has_mcp: bool,
    allows_anonymous: bool,
    /// What is limited, with its limit without a key and with one.
    limits: Vec<[String; 3]>,
    base_url: &'a str,
    introduction: &'a str,
    operations: Vec<Operation<'a>>,
    objects: Vec<(&'a str, &'a str, Vec<Field<'a>>)>,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let suffix = format!("{:08x}", rand::random::<u32>());
    Ok(req.page("API reference", &req.site.reference.replace(SUFFIX, &suffix)))
}

/// The HTML of the reference, with [`SUFFIX`] still to be replaced for each reader.
pub(crate) fn render(
    openapi: &Value,
    base_url: &str,
    pages: &Pages,
    shortener: &Shortener,
    has_mcp: bool,
) -> String {
    let openapi = &public::without_admin(openapi);
    let document = Document(openapi);
    let objects = entries(&openapi["components"]["schemas"])
        .map(|(name, schema)| (name, text(&schema["description"]), document.fields(schema)));
    let reference = Reference {
        pages,
        has_mcp,
        allows_anonymous: shortener.allows_anonymous(),
        limits: limits::table(shortener),
        base_url,
        introduction: text(&openapi["info"]["description"]),
        operations: Operation::all(document, base_url, Examples(shortener)),
        objects: objects.collect(),
    };
    reference.to_string()
}

fn mcp_settings(url: &str) -> String {
    format!("{:#}", json!({ "mcpServers": { "shorthop": { "type": "http", "url": url } } }))
}
