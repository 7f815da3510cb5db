//! The OpenAPI description.

use std::{env, fs};

use serde_json::Value;

const COPY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/openapi.json");
const SWITCH: &str = "UPDATE_OPENAPI";

fn description() -> Value {
    shorthop_api::openapi(&"http://localhost:8080/v1".parse().unwrap())
}

#[test]
fn the_copy_in_the_docs_is_current() {
    let current = format!("{:#}\n", description());
    if env::var_os(SWITCH).is_some() {
        fs::write(COPY, &current).unwrap();
    }
    assert!(
        fs::read_to_string(COPY).is_ok_and(|copy| copy.lines().eq(current.lines())),
        "docs/openapi.json is stale: run `{SWITCH}=1 cargo test -p shorthop-api description`"
    );
}

#[test]
fn every_reference_leads_somewhere_and_every_field_is_explained() {
    let description = description();
    let mut unvisited = vec![&description];
    while let Some(value) = unvisited.pop() {
        if let Some(target) = value["$ref"].as_str() {
            assert!(description.pointer(&target[1..]).is_some(), "{target}");
        }
        for (name, field) in value["properties"].as_object().into_iter().flatten() {
            assert!(field["description"].is_string() || field["$ref"].is_string(), "{name}");
        }
        unvisited.extend(value.as_array().into_iter().flatten());
        unvisited.extend(value.as_object().into_iter().flat_map(|fields| fields.values()));
    }
}
