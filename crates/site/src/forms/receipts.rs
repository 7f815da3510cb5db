//! Storing a form's receipt, and loading it for the page that follows.

use shorthop_service::{ErrorCode, ReceiptId, Refusal};

use crate::place::DONE;
use crate::problem::Problem;
use crate::receipt::{Done, Receipt};
use crate::request::PageRequest;

/// The receipt that the query names, if it is still kept and is for this visitor.
pub(crate) async fn named_in_query(req: &PageRequest<'_>) -> Result<Option<Receipt>, Problem> {
    let Some(id) = ReceiptId::parse(req.query.get(DONE)) else { return Ok(None) };
    let contents = req.shortener().receipt(&req.caller, id).await?;
    Ok(contents.and_then(|contents| Receipt::read(&contents)).filter(|it| {
        (it.account.is_none() || it.account == req.sender()) && it.section == req.section
    }))
}

/// Keeps Back from offering an undo that has been used.
pub(crate) async fn mark_undone(req: &PageRequest<'_>) -> Result<(), Problem> {
    let Some((earlier, id)) = req.receipt.clone().zip(ReceiptId::parse(req.query.get(DONE))) else {
        return Ok(());
    };
    let done =
        Done::to(earlier.done.next).warning(format!("Since undone: {}", earlier.done.notice));
    keep(req, id, &Receipt { done, ..earlier }).await
}

pub(super) fn new(req: &PageRequest<'_>, done: Done) -> Receipt {
    let (account, at) = (req.acting_account().and(req.sender()), req.shortener().store().now());
    Receipt { account, section: req.section.to_owned(), at, done }
}

pub(super) async fn keep(
    req: &PageRequest<'_>,
    id: ReceiptId,
    receipt: &Receipt,
) -> Result<(), Problem> {
    let contents = serde_json::json!(receipt).to_string().into_bytes();
    req.shortener().fill_receipt(id, contents).await.map_err(|error| {
        tracing::warn!(cause = error.cause(), "a form's receipt could not be kept");
        let message = "The form was carried out, but its result could not be kept to show you.";
        Refusal::new(ErrorCode::Internal, message).into()
    })
}
