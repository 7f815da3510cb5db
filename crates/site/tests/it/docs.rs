//! The API reference.

use serde_json::json;
use shorthop_testkit::TestDatabase;

use crate::app::{App, SITE};

#[tokio::test(flavor = "multi_thread")]
async fn the_reference_follows_the_description_and_carries_this_instance_s_addresses() {
    let note = json!({ "$ref": "#/components/schemas/Note" });
    let openapi = json!({
        "servers": [{ "url": "https://api.example.org/v1" }],
        "paths": { "/notes/{id}": {
            "parameters": [{ "name": "id", "in": "path", "required": true, "example": "n1" }],
            "get": {
                "summary": "Read a note",
                "description": "Takes `<b>` as text.",
                "security": [{}, { "key": [] }],
                "parameters": [{ "name": "q", "in": "query", "required": true, "example": "a b" }],
            },
            "patch": {
                "security": [{ "key": [] }],
                "requestBody": { "content": { "application/json": {
                    "schema": note, "example": { "text": "it's" },
                } } },
                "responses": { "404": { "description": "`not_found`" } },
            },
        } },
        "components": { "schemas": { "Note": {
            "allOf": [note],
            "properties": { "replies": { "type": "array", "items": note } },
        } } },
    });
    let page = App::new().await.describing(openapi).stranger().get("/docs").await;
    page.is(200).has("href=\"#get-notes-id\">Read a note").has("<code>&#60;b&#62;</code>");
    page.has("<code>not_found</code>").has("array of <a href=\"#object-Note\">");

    let copied = page.values_after("data-copy=\"").into_iter();
    let copied: Vec<_> = copied.map(|it| it.replace("&#39;", "'").replace("&#34;", "\"")).collect();
    let url = "https://api.example.org/v1/notes/n1";
    assert_eq!(copied[1], format!("curl {url} \\\n  -G --data-urlencode 'q=a b'"));
    let patch = [
        &format!("curl -X PATCH {url}"),
        r#"-H "Authorization: Bearer $API_KEY""#,
        "-H 'Content-Type: application/json'",
        r#"-d '{"text":"it'\''s"}'"#,
    ];
    assert_eq!(copied[2], patch.join(" \\\n  "));
    assert_eq!(copied[3], "https://example.org/mcp");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_reference_gives_this_instance_s_limits_and_says_who_needs_a_key() {
    let open = App::new().await.stranger().get("/docs").await;
    open.has("No key is needed")
        .has("Keys come from")
        .has("<td>New links</td><td>20 a minute, 300 a day");
    let closed = App::at(SITE, TestDatabase::sqlite(), |it| it.anonymous(false).limits(None)).await;
    let page = closed.stranger().get("/docs").await;
    page.lacks("No key is needed").has("Making links here needs a key").has("has no rate limits");
}
