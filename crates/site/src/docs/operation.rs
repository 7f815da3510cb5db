//! Reading the operations of an OpenAPI document.

use serde_json::Value;

use super::curl::Curl;
use super::examples::{Example, Examples};
use super::json::{entries, items, text};
use super::schema::{Document, Field, Word, kind_of};

const METHODS: [&str; 5] = ["get", "post", "put", "patch", "delete"];

pub(super) struct Operation<'a> {
    pub(super) method: String,
    pub(super) path: &'a str,
    pub(super) summary: &'a str,
    pub(super) description: &'a str,
    pub(super) needs_key: bool,
    pub(super) parameters: Vec<Field<'a>>,
    pub(super) body: Vec<Field<'a>>,
    pub(super) answers: Vec<Answer<'a>>,
    /// Each with its caption, which may be empty.
    pub(super) commands: Vec<(&'static str, String)>,
}

pub(super) struct Answer<'a> {
    pub(super) status: &'a str,
    pub(super) description: &'a str,
    pub(super) kind: Vec<Word<'a>>,
}

impl<'a> Operation<'a> {
    pub(super) fn all(document: Document<'a>, base_url: &str, examples: Examples<'_>) -> Vec<Self> {
        let of_path = |(path, item)| {
            let methods = entries(item).filter(|(method, _)| METHODS.contains(method));
            methods.map(move |(method, _)| {
                Self::read(document, base_url, examples, path, item, method)
            })
        };
        entries(&document.0["paths"]).flat_map(of_path).collect()
    }

    /// What a link to its section ends in.
    pub(super) fn anchor(&self) -> String {
        let words = self.path.split(|c: char| !c.is_ascii_alphanumeric());
        let words = [self.method.as_str()].into_iter().chain(words.filter(|word| !word.is_empty()));
        Vec::from_iter(words).join("-").to_lowercase()
    }

    fn read(
        document: Document<'a>,
        base_url: &str,
        examples: Examples<'_>,
        path: &'a str,
        item: &'a Value,
        method: &str,
    ) -> Self {
        let (operation, method) = (&item[method], method.to_uppercase());
        let parameters = items(&item["parameters"]).chain(items(&operation["parameters"]));
        let parameters: Vec<_> = parameters.map(|parameter| document.resolve(parameter)).collect();
        let body = json_of(document.resolve(&operation["requestBody"]));
        // An empty requirement among them makes the key optional.
        let mut security = items(operation.get("security").unwrap_or(&document.0["security"]));
        let needs_key =
            security.clone().next().is_some() && security.all(|it| entries(it).next().is_some());
        let id = text(&operation["operationId"]);
        let needs_key = needs_key || examples.needs_key(id);
        let curl = Curl { method: &method, needs_key, parameters: &parameters, body };
        let answers = entries(&operation["responses"]).map(|(status, answer)| {
            let answer = document.resolve(answer);
            let kind = kind_of(&json_of(answer)["schema"]);
            Answer { status, description: text(&answer["description"]), kind }
        });
        let command = |it: &Example| (it.caption, curl.line(&format!("{base_url}{path}"), it));
        Self {
            commands: examples.of(id).iter().map(command).collect(),
            method,
            path,
            summary: text(&operation["summary"]),
            description: text(&operation["description"]),
            needs_key,
            parameters: parameters.into_iter().map(parameter).collect(),
            body: document.fields(&body["schema"]),
            answers: answers.collect(),
        }
    }
}

fn json_of(message: &Value) -> &Value {
    &message["content"]["application/json"]
}

fn parameter(parameter: &Value) -> Field<'_> {
    let (own, schema) = (parameter.get("description"), &parameter["schema"]);
    Field {
        name: text(&parameter["name"]),
        kind: kind_of(schema),
        required: parameter["required"] == true,
        description: text(own.unwrap_or(&schema["description"])),
    }
}
