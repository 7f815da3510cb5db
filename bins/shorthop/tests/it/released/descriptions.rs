//! Every released operation and tool is still described, with all its fields and answers.

use serde_json::{Value, json};
use shorthop_testkit::{Process, Settings};

use super::recorded;

/// Keys that hold words for people, or this instance's address.
const NOT_PROMISED: [&str; 6] =
    ["description", "summary", "title", "example", "examples", "servers"];

/// The released patterns of a code and of an alias. They still hold on the instance's own domain,
/// but the same fields have a branded domain's endings too.
const WIDENED: [&str; 2] = ["^[A-Za-z0-9_-]{1,64}$", "^([A-Za-z0-9][A-Za-z0-9_-]{2,39})?$"];

#[test]
fn every_rest_operation_is_still_there() {
    let server = Process::start("shorthop", &Settings::new());
    let mut current = server.client().get("/v1/openapi.json").json();
    let inherited = current["security"].clone();
    for methods in current["paths"].as_object_mut().unwrap().values_mut() {
        for operation in methods.as_object_mut().unwrap().values_mut() {
            operation.as_object_mut().unwrap().entry("security").or_insert(inherited.clone());
        }
    }
    let mut released = read("1/openapi.json", &current);
    // A generated client has one type for an operation's reply. `format=text` works as it did, and
    // its reply is described under a path of its own.
    for status in ["200", "201"] {
        let content = &mut released["paths"]["/links"]["post"]["responses"][status]["content"];
        content.as_object_mut().unwrap().remove("text/plain");
        let moved = &current["paths"]["/links.txt"]["post"]["responses"][status]["content"];
        assert_eq!(moved["text/plain"]["schema"]["type"], "string");
    }
    // It tells a form from JSON by the name of its schema, so the form's has one of its own.
    let form =
        "/paths/~1links/post/requestBody/content/application~1x-www-form-urlencoded/schema/$ref";
    *released.pointer_mut(form).unwrap() = "#/components/schemas/LinkForm".into();
    let schemas = &mut released["components"]["schemas"];
    schemas["LinkForm"] = schemas["LinkRequest"].clone();
    assert_eq!(missing("", &released, &current), [""; 0]);

    for (path, methods) in released["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys() {
            let [then, now] = [&released, &current].map(|it| demands(it, path, method));
            assert_eq!(then, now, "{method} {path}");
        }
    }
}

#[test]
fn every_mcp_tool_is_still_there() {
    let server = Process::start("shorthop", &Settings::new());
    let mut client = server.client().with_header("Accept", "application/json, text/event-stream");
    let reply = client.post("/mcp", &json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/list" }));
    let current = &reply.json()["result"]["tools"];
    let released = read("1/mcp-tools.json", current);
    assert_eq!(missing("", &released, current), [""; 0]);

    for tool in released.as_array().unwrap() {
        let now = current.as_array().unwrap().iter().find(|it| it["name"] == tool["name"]);
        assert_eq!(tool["inputSchema"]["required"], now.unwrap()["inputSchema"]["required"]);
    }
}

#[test]
fn what_is_taken_away_is_noticed_and_what_is_added_is_not() {
    let released = json!({ "a": [{ "name": "q" }], "b": { "max": 5, "summary": "Old" }, "c": 1 });
    let grown = json!({ "a": [{}, { "name": "q", "x": 1 }], "b": { "max": 5 }, "c": 1, "d": 2 });
    let shrunk = json!({ "a": [{ "name": "search" }], "b": { "max": 4 } });
    assert_eq!(missing("", &released, &grown), [""; 0]);
    assert_eq!(missing("", &released, &shrunk), [r#"/a: {"name":"q"}"#, "/b/max: 5", "/c: 1"]);
}

fn read(file: &str, current: &Value) -> Value {
    serde_json::from_str(&recorded(file, &format!("{current:#}\n"))).unwrap()
}

/// The parts of `released` that `current` lacks.
fn missing(at: &str, released: &Value, current: &Value) -> Vec<String> {
    match (released, current) {
        (Value::Object(fields), Value::Object(_)) => fields
            .iter()
            .filter(|(key, _)| at.ends_with("/properties") || !NOT_PROMISED.contains(&key.as_str()))
            .flat_map(|(key, value)| missing(&format!("{at}/{key}"), value, &current[key]))
            .collect(),
        (Value::Array(then), Value::Array(now)) => then
            .iter()
            .filter(|item| !now.iter().any(|it| missing(at, item, it).is_empty()))
            .map(|item| format!("{at}: {item}"))
            .collect(),
        (Value::String(pattern), Value::Null) if WIDENED.contains(&pattern.as_str()) => Vec::new(),
        _ if released == current => Vec::new(),
        _ => vec![format!("{at}: {released}")],
    }
}

/// The parameters and the fields of the body that a caller must send.
fn demands<'a>(document: &'a Value, path: &str, method: &str) -> Vec<&'a Value> {
    let operation = &document["paths"][path][method];
    let parameters = operation["parameters"].as_array().unwrap().iter();
    let body = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].as_str();
    let fields = body.map(|schema| &document.pointer(&schema[1..]).unwrap()["required"]);
    parameters.filter(|it| it["required"] == true).map(|it| &it["name"]).chain(fields).collect()
}
