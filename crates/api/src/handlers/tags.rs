//! An account's tags as a whole.

use http::Method;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use shorthop_domain::Tag;
use shorthop_service::ErrorCode::{InvalidParameter, NotFound};
use shorthop_service::views::{TagCount, TagPage};
use shorthop_service::{Error, Scope, input};

use crate::endpoint::{Call, Endpoint, Key, Operation};
use crate::input::{Json, Query, TagName};
use crate::reply::{NoContent, Reply};

pub(super) fn list() -> Endpoint {
    Operation {
        id: "listTags",
        method: Method::GET,
        path: "/account/tags",
        summary: "List your tags",
        description: "Gives the account's tags by name, each with the number of its links.",
        key: Key::For(Scope::Read),
        answers: &["One page of tags."],
        refusals: &[InvalidParameter],
    }
    .handled_by(list_tags)
}

pub(super) fn rename() -> Endpoint {
    Operation {
        id: "renameTag",
        method: Method::PATCH,
        path: "/account/tags/{name}",
        summary: "Rename a tag",
        description: "Renames it on all your links. Under another tag's name, the two become one.",
        key: Key::For(Scope::Edit),
        answers: &["The tag as it is now."],
        refusals: &[NotFound, InvalidParameter],
    }
    .handled_by(rename_tag)
}

pub(super) fn remove() -> Endpoint {
    Operation {
        id: "removeTag",
        method: Method::DELETE,
        path: "/account/tags/{name}",
        summary: "Remove a tag",
        description: "Takes it off all your links. The links stay.",
        key: Key::For(Scope::Edit),
        answers: &["No link has the tag any more."],
        refusals: &[NotFound],
    }
    .handled_by(remove_tag)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Page {
    /// The `next_cursor` of the previous page.
    cursor: String,
}

/// A tag's new name.
#[derive(Deserialize, JsonSchema)]
#[schemars(example = json!({ "name": "Print" }))]
struct RenameRequest {
    /// 1 to 50 characters.
    #[schemars(with = "String", length(min = 1, max = Tag::MAX_CHARS))]
    name: Option<Value>,
}

async fn list_tags(call: Call, Query(page): Query<Page>) -> Result<Reply<TagPage>, Error> {
    Ok(call.shortener().tags(&call.caller, &page.cursor).await?.into())
}

async fn rename_tag(
    call: Call,
    (TagName(tag), Json(request)): (TagName, Json<RenameRequest>),
) -> Result<Reply<TagCount>, Error> {
    let name = input::text(request.name.as_ref(), "name", InvalidParameter)?;
    Ok(call.shortener().rename_tag(&call.caller, &tag, name).await?.into())
}

async fn remove_tag(call: Call, TagName(tag): TagName) -> Result<NoContent, Error> {
    Ok(NoContent(call.shortener().remove_tag(&call.caller, &tag).await?.allowance))
}
