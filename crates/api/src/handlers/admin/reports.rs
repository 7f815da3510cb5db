//! The report queue.

use http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shorthop_service::ErrorCode::InvalidParameter;
use shorthop_service::{Decision, Effect, Error, Operator, QueuePage, QueueView, Refusal, input};

use super::{ADMIN, reply};
use crate::endpoint::{Call, Endpoint, Operation};
use crate::input::{Json, Query};
use crate::reply::Reply;

pub(crate) fn endpoints() -> Vec<Endpoint> {
    vec![
        Operation {
            id: "adminListReports",
            method: Method::GET,
            path: "/admin/reports",
            summary: "List reports",
            description: "Gives one entry for each link and reported destination, most reported \
                first. Reasons are strangers' text.",
            answers: &["One page of the queue."],
            ..ADMIN
        }
        .handled_by(list),
        Operation {
            id: "adminDisableReported",
            path: "/admin/reports/disable",
            summary: "Disable reported links",
            description: "Disables the entries' links, and refuses what each was reported for.",
            refusals: &[InvalidParameter],
            ..ADMIN
        }
        .handled_by(disable),
        Operation {
            id: "adminDismissReports",
            path: "/admin/reports/dismiss",
            summary: "Dismiss reports",
            description: "Closes the entries' reports, and none that came after they were listed.",
            refusals: &[InvalidParameter],
            ..ADMIN
        }
        .handled_by(dismiss),
        Operation {
            id: "adminReopenReports",
            path: "/admin/reports/reopen",
            summary: "Reopen reports",
            description: "Puts dismissed entries back in the queue.",
            refusals: &[InvalidParameter],
            ..ADMIN
        }
        .handled_by(reopen),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Selection {
    /// Open reports on links that work, unless given; open ones on disabled links; or dismissed ones.
    #[schemars(extend("enum" = ["open", "disabled", "dismissed"]))]
    view: String,
    /// Only reports on the link with this code.
    code: String,
    /// That link's branded domain, if it is on one.
    domain: String,
    /// The `next_cursor` of the previous page.
    cursor: String,
}

/// Some entries of the report queue.
#[derive(Deserialize, JsonSchema)]
#[schemars(example = json!({ "ids": [1] }))]
struct EntriesRequest {
    /// Their ids. One that is unknown changes nothing.
    #[schemars(with = "Vec<i64>", length(min = 1, max = QueuePage::LENGTH))]
    ids: Option<Value>,
}

/// What an action on the queue changed.
#[derive(Serialize, JsonSchema)]
struct QueueEffect {
    /// How many links were disabled, or how many reports were dismissed or reopened.
    changed: u64,
}

async fn list(call: Call, Query(sent): Query<Selection>) -> Result<Reply<QueuePage>, Error> {
    let view = match sent.view.as_str() {
        "" | "open" => QueueView::Open,
        "disabled" => QueueView::Disabled,
        "dismissed" => QueueView::Dismissed,
        _ => return Err(invalid("view", "The view must be open, disabled or dismissed.").into()),
    };
    let branded =
        (!sent.domain.is_empty()).then(|| call.shortener().link_name(&sent.code, &sent.domain));
    let link = (!sent.code.is_empty()).then(|| branded.as_deref().unwrap_or(&sent.code));
    reply(call.operator()?.queue(view, link, &sent.cursor).await?)
}

async fn disable(
    call: Call,
    Json(sent): Json<EntriesRequest>,
) -> Result<Reply<QueueEffect>, Error> {
    let operator = call.operator()?;
    let decision = operator.to_disable_reported(&sent.ids()?).await?;
    reply(QueueEffect { changed: carry_out(operator, decision).await? })
}

async fn dismiss(
    call: Call,
    Json(sent): Json<EntriesRequest>,
) -> Result<Reply<QueueEffect>, Error> {
    let operator = call.operator()?;
    let decision = operator.to_dismiss(&sent.ids()?).await?;
    reply(QueueEffect { changed: carry_out(operator, decision).await? })
}

async fn reopen(call: Call, Json(sent): Json<EntriesRequest>) -> Result<Reply<QueueEffect>, Error> {
    let (operator, mut changed) = (call.operator()?, 0);
    for id in sent.ids()? {
        changed += carry_out(operator, operator.to_reopen(id).await?).await?;
    }
    reply(QueueEffect { changed })
}

async fn carry_out(operator: Operator<'_>, decision: Decision) -> Result<u64, Error> {
    Ok(match operator.carry_out(decision).await?.effect {
        Effect::Held(links) => links.len() as u64,
        Effect::Dismissed(reports) | Effect::Reopened(reports) => reports,
        _ => 0,
    })
}

impl EntriesRequest {
    fn ids(&self) -> Result<Vec<i64>, Refusal> {
        let ids: Vec<i64> = input::typed(self.ids.as_ref(), "ids", "an array of whole numbers")?;
        if !(1..=QueuePage::LENGTH).contains(&ids.len()) {
            return Err(invalid(
                "ids",
                format!("Name 1 to {} entries at a time.", QueuePage::LENGTH),
            ));
        }
        Ok(ids)
    }
}

fn invalid(field: &'static str, message: impl Into<String>) -> Refusal {
    Refusal::new(InvalidParameter, message.into()).on(field)
}
