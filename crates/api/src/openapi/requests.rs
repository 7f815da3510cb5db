//! Describing what an endpoint takes.

use schemars::SchemaGenerator;
use schemars::transform::transform_subschemas;
use serde_json::{Value, json};

use crate::decode::Encoding;
use crate::endpoint::Endpoint;
use crate::schema::tidy;

pub(super) fn parameters(endpoint: &Endpoint, generator: &mut SchemaGenerator) -> Vec<Value> {
    let mut parameters = endpoint.takes.path.clone();
    let Some(describe) = endpoint.takes.query else { return parameters };
    let mut query = describe(generator);
    transform_subschemas(&mut tidy, &mut query);
    let query = query.to_value();
    for (name, schema) in query["properties"].as_object().into_iter().flatten() {
        let mut schema = schema.as_object().cloned().unwrap_or_default();
        parameters.push(json!({
            "name": name,
            "in": "query",
            "required": query["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name)),
            "description": schema.shift_remove("description"),
            "schema": schema,
        }));
    }
    parameters
}

pub(super) fn body(endpoint: &Endpoint, generator: &mut SchemaGenerator) -> Option<Value> {
    let (describe, encoding) = endpoint.takes.body?;
    let schema = describe(generator).to_value();
    let definition = generator.definitions().get(schema["$ref"].as_str()?.rsplit('/').next()?)?;
    let (definition, mut content) = (definition.clone(), json!({}));
    let media = |schema| json!({ "schema": schema, "example": definition["examples"][0] });
    content["application/json"] = media(schema);
    if encoding == Encoding::JsonOrForm {
        content["application/x-www-form-urlencoded"] =
            media(link_form(definition.clone(), generator));
    }
    // An empty body is read as an empty object.
    Some(json!({ "required": definition.get("required").is_some(), "content": content }))
}

/// The schema of the one body that is described as a form too: a new link, with its routes as text.
///
/// It has a name of its own. If both bodies shared one, openapi-python-client would always send a form.
fn link_form(mut request: Value, generator: &mut SchemaGenerator) -> Value {
    request["description"] = "A link to create, as a form.".into();
    request["properties"]["routes"] = json!({
        "description": "Up to 20 routes, each like `example.com/app systems=ios percent=50`.",
        "type": "array",
        "items": { "type": "string" },
    });
    generator.definitions_mut().insert("LinkForm".to_owned(), request);
    json!({ "$ref": "#/components/schemas/LinkForm" })
}
