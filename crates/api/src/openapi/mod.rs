//! The OpenAPI description, made from the endpoint table and the types that the handlers use.

mod requests;
mod responses;
mod webhooks;

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Map, Value, json};
use shorthop_service::BaseUrl;

use crate::endpoint::{Endpoint, Key};
use crate::handlers::{ENDPOINTS, VERSION};
use crate::schema::tidy;

const INTRODUCTION: &str = "Shortens URLs, expands short links and takes abuse reports. Limits are \
    counted by key where one is sent, and otherwise by IP address. Bodies are UTF-8 and at most \
    65,536 bytes, and times are ISO 8601 in UTC. Fields and error codes may be added, so ignore those \
    that you do not know.";

const KEY_HEADER: &str = "The same key. A value that does not begin with `shk_` is ignored.";

/// The OpenAPI 3.1 description of the API at `base_url`.
pub fn openapi(base_url: &BaseUrl) -> Value {
    let mut settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(tidy));
    settings.definitions_path = "/components/schemas".into();
    let mut read = settings.clone().for_deserialize().into_generator();
    let mut written = settings.for_serialize().into_generator();

    let mut paths = json!({});
    for endpoint in ENDPOINTS.iter() {
        let method = endpoint.operation.method.as_str().to_ascii_lowercase();
        paths[endpoint.operation.path][method] = operation(endpoint, &mut read, &mut written);
    }
    let webhooks = webhooks::all(&mut written);
    let mut schemas: Map<String, Value> = written.take_definitions(true);
    schemas.extend(read.take_definitions(true));
    schemas.sort_keys();

    json!({
        "openapi": "3.1.0",
        "info": { "title": "Shorthop API", "version": VERSION, "description": INTRODUCTION },
        "servers": [{ "url": base_url.as_str() }],
        "security": [{}, { "key": [] }, { "keyHeader": [] }],
        "paths": paths,
        "webhooks": webhooks,
        "components": {
            "schemas": schemas,
            "headers": responses::header_definitions(),
            "securitySchemes": {
                "key": { "type": "http", "scheme": "bearer", "description": "An API key, from the operator or from its account. It needs the operation's `x-scope`." },
                "keyHeader": { "type": "apiKey", "in": "header", "name": "X-Api-Key", "description": KEY_HEADER },
            },
        },
    })
}

fn operation(
    endpoint: &Endpoint,
    read: &mut SchemaGenerator,
    written: &mut SchemaGenerator,
) -> Value {
    let mut operation = json!({
        "operationId": endpoint.operation.id,
        "summary": endpoint.operation.summary,
        "description": endpoint.operation.description,
        "parameters": requests::parameters(endpoint, read),
    });
    // The others take the document's, where the key is optional. openapi-python-client demands a
    // key for any operation that names one itself.
    match endpoint.operation.key {
        Key::Ignored => operation["security"] = json!([]),
        key if key.is_required() => {
            operation["security"] = json!([{ "key": [] }, { "keyHeader": [] }])
        }
        Key::Optional | Key::For(_) => {}
    }
    if let Key::For(scope) = endpoint.operation.key {
        operation["x-scope"] = scope.as_str().into();
    }
    if let Some(body) = requests::body(endpoint, read) {
        operation["requestBody"] = body;
    }
    operation["responses"] = responses::all(endpoint, written);
    operation
}
