//! The part of the OpenAPI document that the reference shows.

use std::collections::HashSet;

use serde_json::Value;

use super::json::{entries, items};

const SCHEMAS: &str = "#/components/schemas/";

/// `openapi` without the operator's paths, and without the objects that only they use.
pub(super) fn without_admin(openapi: &Value) -> Value {
    let mut public = openapi.clone();
    let Some(Value::Object(paths)) = public.get_mut("paths") else { return public };
    paths.retain(|path, _| !path.starts_with("/admin/"));
    let (all, kept) = (used(openapi), used(&public));
    if let Some(Value::Object(schemas)) = public.pointer_mut("/components/schemas") {
        schemas.retain(|name, _| kept.contains(name) || !all.contains(name));
    }
    public
}

/// The names of the schemas that the paths lead to.
fn used(openapi: &Value) -> HashSet<String> {
    let (mut names, mut unvisited) = (HashSet::new(), vec![&openapi["paths"]]);
    while let Some(value) = unvisited.pop() {
        if let Some(name) = value["$ref"].as_str().and_then(|target| target.strip_prefix(SCHEMAS))
            && names.insert(name.to_owned())
        {
            unvisited.push(&openapi["components"]["schemas"][name]);
        }
        unvisited.extend(items(value).chain(entries(value).map(|(_, field)| field)));
    }
    names
}
