//! Anyone's links.

use http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shorthop_service::ErrorCode::{InvalidParameter, NotFound};
use shorthop_service::views::{Erasure, Link, LinkDetail};
use shorthop_service::{Error, LinkSearch, MAX_NOTE_CHARS, Refusal, input};

use super::{ADMIN, flag, reply};
use crate::endpoint::{Call, Endpoint, Operation};
use crate::input::{Json, LinkCode, Query};
use crate::reply::Reply;

const AS_IT_IS_NOW: &[&str] = &["The link as it is now."];

pub(crate) fn endpoints() -> Vec<Endpoint> {
    vec![
        Operation {
            id: "adminListLinks",
            method: Method::GET,
            path: "/admin/links",
            summary: "List everyone's links",
            description: "Gives links in every state, newest first, 50 a page. Filters combine.",
            answers: &["One page of links."],
            ..ADMIN
        }
        .handled_by(list),
        Operation {
            id: "adminShowLink",
            method: Method::GET,
            path: "/admin/links/{code}",
            summary: "Show any link",
            description: "Gives it with its owner, its holds, and its history with the notes.",
            answers: &["The link."],
            refusals: &[NotFound],
            ..ADMIN
        }
        .handled_by(show),
        Operation {
            id: "adminDisableLink",
            path: "/admin/links/{code}/disable",
            summary: "Disable a link",
            description: "It answers 410 within a second, and its destination is refused.",
            answers: AS_IT_IS_NOW,
            ..ADMIN
        }
        .handled_by(disable),
        Operation {
            id: "adminEnableLink",
            path: "/admin/links/{code}/enable",
            summary: "Enable a link",
            description: "Lifts the holds of the operator, a report and a wave. Others stay.",
            answers: AS_IT_IS_NOW,
            ..ADMIN
        }
        .handled_by(enable),
        Operation {
            id: "adminNoteLink",
            path: "/admin/links/{code}/notes",
            summary: "Write a note on a link",
            description: "Adds it to the link's history, which only the operator sees.",
            answers: AS_IT_IS_NOW,
            ..ADMIN
        }
        .handled_by(note),
        Operation {
            id: "adminEraseLink",
            path: "/admin/links/{code}/erase",
            summary: "Erase a link",
            description: "Removes its destinations, labels, history, notes, reports and click \
                detail for good. Its code stays taken, and answers 410.",
            answers: &["What else still names its destination."],
            ..ADMIN
        }
        .handled_by(erase),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Search {
    /// Only links whose code, title or destination contains this, or whose account has this name.
    #[schemars(length(max = 4096))]
    q: String,
    /// Only the links of the account with this name.
    account: String,
    /// Only links with this tag, in any letter case.
    #[schemars(length(max = 50))]
    tag: String,
    /// Only links in this state.
    #[schemars(extend("enum" = ["active", "disabled", "expired", "scheduled"]))]
    state: String,
    /// Only links made since this time, or within an age such as `2h`.
    since: String,
    /// The `next_cursor` of the previous page.
    cursor: String,
}

/// One page of everyone's links.
#[derive(Serialize, JsonSchema)]
struct AnyLinkPage {
    /// The links on this page.
    links: Vec<AnyLink>,
    /// The `cursor` of the next page; null on the last.
    next_cursor: Option<String>,
}

/// A link with its owner.
#[derive(Serialize, JsonSchema)]
struct AnyLink {
    #[serde(flatten)]
    link: Link,
    /// The name of the account that owns it.
    owner: Option<String>,
}

/// How to disable a link.
#[derive(Default, Deserialize, JsonSchema)]
#[schemars(example = json!({ "note": "Asks for a bank's password." }))]
#[serde(default)]
struct DisableRequest {
    /// For its history.
    #[schemars(with = "Option<String>", length(max = MAX_NOTE_CHARS))]
    note: Option<Value>,
    /// True lets its destination be shortened again.
    #[schemars(with = "Option<bool>")]
    only: Option<Value>,
}

/// How to enable a link.
#[derive(Default, Deserialize, JsonSchema)]
#[schemars(example = json!({ "deleted": false }))]
#[serde(default)]
struct EnableRequest {
    /// True takes back its owner's deletion too.
    #[schemars(with = "Option<bool>")]
    deleted: Option<Value>,
}

/// A note on a link.
#[derive(Deserialize, JsonSchema)]
#[schemars(example = json!({ "note": "The owner has been told." }))]
struct NoteRequest {
    /// Its text.
    #[schemars(with = "String", length(min = 1, max = MAX_NOTE_CHARS))]
    note: Option<Value>,
}

/// Whether to erase a link.
#[derive(Deserialize, JsonSchema)]
#[schemars(example = json!({ "confirm": false }))]
struct EraseRequest {
    /// True erases it. False changes nothing, and says what would remain.
    #[schemars(with = "bool")]
    confirm: Option<Value>,
}

async fn list(call: Call, Query(sent): Query<Search>) -> Result<Reply<AnyLinkPage>, Error> {
    let mut search = LinkSearch::default();
    (search.text, search.account, search.tag) = (sent.q, sent.account, sent.tag);
    (search.state, search.since, search.cursor) = (sent.state, sent.since, sent.cursor);
    let page = call.operator()?.links(&search).await?;
    let links = page.links.into_iter().map(|link| AnyLink { owner: link.owner.clone(), link });
    reply(AnyLinkPage { links: links.collect(), next_cursor: page.next_cursor })
}

async fn show(call: Call, LinkCode(code): LinkCode) -> Result<Reply<LinkDetail>, Error> {
    reply(call.operator()?.link(&code).await?)
}

async fn disable(
    call: Call,
    (LinkCode(code), Json(sent)): (LinkCode, Json<DisableRequest>),
) -> Result<Reply<LinkDetail>, Error> {
    let note = input::text(sent.note.as_ref(), "note", InvalidParameter)?;
    let only = flag(sent.only.as_ref(), "only")?;
    reply(call.operator()?.disable_all(&[&code], only, note).await?.remove(0))
}

async fn enable(
    call: Call,
    (LinkCode(code), Json(sent)): (LinkCode, Json<EnableRequest>),
) -> Result<Reply<LinkDetail>, Error> {
    if flag(sent.deleted.as_ref(), "deleted")? {
        call.operator()?.undelete(&code).await?;
    }
    reply(call.operator()?.enable(&code).await?)
}

async fn note(
    call: Call,
    (LinkCode(code), Json(sent)): (LinkCode, Json<NoteRequest>),
) -> Result<Reply<LinkDetail>, Error> {
    let note = input::text(sent.note.as_ref(), "note", InvalidParameter)?;
    reply(call.operator()?.note(&code, note).await?)
}

async fn erase(
    call: Call,
    (LinkCode(code), Json(sent)): (LinkCode, Json<EraseRequest>),
) -> Result<Reply<Erasure>, Error> {
    let operator = call.operator()?;
    match sent.confirm.as_ref().and_then(Value::as_bool) {
        Some(true) => reply(operator.erase(&code, None).await?),
        Some(false) => reply(operator.preview_erasure(&code).await?),
        None => {
            let message =
                "Erasing cannot be undone, so confirm must be true, or false to preview it.";
            Err(Refusal::new(InvalidParameter, message).on("confirm").into())
        }
    }
}
