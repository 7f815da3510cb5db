//! Branded domains.

use http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shorthop_service::ErrorCode::{
    AlreadyShort, InvalidParameter, InvalidUrl, NotFound, UnsafeDestination, UrlTooLong,
};
use shorthop_service::input::{self, DomainFields};
use shorthop_service::views::{Domain, DomainPage};
use shorthop_service::{Error, ErrorCode};

use super::{ADMIN, reply};
use crate::endpoint::{Call, Endpoint, Operation};
use crate::input::{DomainHost, Json, Query};
use crate::reply::{NoContent, Reply};

const ON_SETTING: &[ErrorCode] =
    &[NotFound, InvalidParameter, InvalidUrl, AlreadyShort, UrlTooLong, UnsafeDestination];

pub(crate) fn endpoints() -> Vec<Endpoint> {
    vec![
        Operation {
            id: "adminListDomains",
            method: Method::GET,
            path: "/admin/domains",
            summary: "List branded domains",
            description: "Gives each with its links and the state of its certificate.",
            answers: &["One page of domains."],
            refusals: &[],
            ..ADMIN
        }
        .handled_by(list),
        Operation {
            id: "adminAddDomain",
            path: "/admin/domains",
            summary: "Add a branded domain",
            description: "Every server answers for it within a second. Its URLs pass every check \
                that a link's destination does.",
            answers: &["The domain."],
            refusals: ON_SETTING.split_at(1).1,
            ..ADMIN
        }
        .handled_by(add),
        Operation {
            id: "adminShowDomain",
            method: Method::GET,
            path: "/admin/domains/{host}",
            summary: "Show a branded domain",
            description: "Gives it with its links and the state of its certificate.",
            answers: &["The domain."],
            refusals: &[NotFound],
            ..ADMIN
        }
        .handled_by(show),
        Operation {
            id: "adminEditDomain",
            method: Method::PATCH,
            path: "/admin/domains/{host}",
            summary: "Change a branded domain",
            description: "A field that is left out stays as it is. Links keep their owners.",
            answers: &["The domain as it is now."],
            refusals: ON_SETTING,
            ..ADMIN
        }
        .handled_by(edit),
        Operation {
            id: "adminRemoveDomain",
            method: Method::DELETE,
            path: "/admin/domains/{host}",
            summary: "Remove a branded domain",
            description: "Refused while it has links in any state.",
            answers: &["The domain is gone."],
            ..ADMIN
        }
        .handled_by(remove),
        Operation {
            id: "adminRetryDomain",
            path: "/admin/domains/{host}/retry",
            summary: "Order a certificate again",
            description: "Ends the wait that follows a failed order, as after its DNS was mended.",
            refusals: &[NotFound],
            ..ADMIN
        }
        .handled_by(retry),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Search {
    /// Only domains whose name contains this.
    q: String,
    /// The `next_cursor` of the previous page.
    cursor: String,
}

/// A branded domain to add.
#[derive(Deserialize, JsonSchema)]
#[schemars(example = json!({ "host": "go.example.com", "root": "https://example.com/" }))]
struct NewDomain {
    /// Its name.
    #[schemars(with = "String", length(min = 1))]
    host: Option<Value>,
    #[serde(flatten)]
    fields: DomainFields,
}

/// What came of asking for another order.
#[derive(Serialize, JsonSchema)]
struct Retried {
    /// False if the last order had not failed.
    changed: bool,
}

async fn list(call: Call, Query(sent): Query<Search>) -> Result<Reply<DomainPage>, Error> {
    reply(call.operator()?.domain_page(&sent.q, &sent.cursor).await?)
}

async fn add(call: Call, Json(sent): Json<NewDomain>) -> Result<Reply<Domain, 201>, Error> {
    let host = input::text(sent.host.as_ref(), "host", InvalidParameter)?;
    Ok(Reply(call.operator()?.add_domain(host, &sent.fields).await?, None))
}

async fn show(call: Call, DomainHost(host): DomainHost) -> Result<Reply<Domain>, Error> {
    reply(call.operator()?.domain(&host).await?.0)
}

async fn edit(
    call: Call,
    (DomainHost(host), Json(fields)): (DomainHost, Json<DomainFields>),
) -> Result<Reply<Domain>, Error> {
    reply(call.operator()?.edit_domain(&host, &fields, None).await?)
}

async fn remove(call: Call, DomainHost(host): DomainHost) -> Result<NoContent, Error> {
    call.operator()?.remove_domain(&host).await?;
    Ok(NoContent(None))
}

async fn retry(call: Call, DomainHost(host): DomainHost) -> Result<Reply<Retried>, Error> {
    reply(Retried { changed: call.operator()?.retry_certificate(&host).await? })
}
