//! Changing and deleting an account's links.

use http::Method;
use shorthop_service::ErrorCode::*;
use shorthop_service::input::EditRequest;
use shorthop_service::views::Link;
use shorthop_service::{Error, Scope};

use crate::endpoint::{Call, Endpoint, Key, Operation};
use crate::input::{Json, LinkCode};
use crate::reply::{NoContent, Reply};

pub(super) fn edit() -> Endpoint {
    Operation {
        id: "editLink",
        method: Method::PATCH,
        path: "/account/links/{code}",
        summary: "Change a link",
        description: "Each new URL passes every check that a new link does. An expired link can be \
            changed, but not a disabled one. Every server follows within a second.",
        key: Key::For(Scope::Edit),
        answers: &["The link as it is now."],
        refusals: &[
            NotFound,
            MissingUrl,
            InvalidUrl,
            AlreadyShort,
            UrlTooLong,
            UnsafeDestination,
            InvalidParameter,
            Forbidden,
        ],
    }
    .handled_by(edit_link)
}

pub(super) fn delete() -> Endpoint {
    Operation {
        id: "deleteLink",
        method: Method::DELETE,
        path: "/account/links/{code}",
        summary: "Delete a link",
        description: "Disables the link, and keeps its statistics. Its code is never given to another.",
        key: Key::For(Scope::Edit),
        answers: &["The link is disabled."],
        refusals: &[NotFound],
    }
    .handled_by(delete_link)
}

async fn edit_link(
    call: Call,
    (LinkCode(code), Json(request)): (LinkCode, Json<EditRequest>),
) -> Result<Reply<Link>, Error> {
    Ok(call.shortener().edit_own_link(&call.caller, &code, request).await?.into())
}

async fn delete_link(call: Call, LinkCode(code): LinkCode) -> Result<NoContent, Error> {
    Ok(NoContent(call.shortener().delete_link(&call.caller, &code).await?.allowance))
}
