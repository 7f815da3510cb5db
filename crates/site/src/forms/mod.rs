//! How every form that changes something is carried out: once, and then with a redirect.
//!
//! A form holds a random token. With the rest of its fields that names a receipt, which is claimed
//! before the form's handler runs. A repeat finds the receipt and gets the same redirect, and the page
//! that this leads to reads its notice and its result from there, as often as it is loaded.

pub(crate) mod receipts;
pub(crate) mod unsent;

use futures_util::future::BoxFuture;
use jiff::SignedDuration;
use shorthop_domain::Token;
use shorthop_service::ReceiptId;

use crate::cookie::CookieValue;
use crate::problem::Problem;
use crate::receipt::{Done, Receipt};
use crate::request::{Handler, Outcome, PageRequest};
use crate::{link_options, place};

/// A later repeat may be meant, as after Back, so its sender is told that it did nothing.
const DOUBLE_CLICK: SignedDuration = SignedDuration::from_secs(2);

pub(crate) type FormHandler =
    for<'a> fn(&'a PageRequest<'a>) -> BoxFuture<'a, Result<Done, Problem>>;

/// Carries a form out. If it is refused, `show` gives its page again, with what was typed.
pub(crate) async fn submit(req: &PageRequest<'_>, handler: FormHandler, show: Handler) -> Outcome {
    // A trial changes nothing, and gives the page again with what was typed.
    if link_options::is_trial(req) {
        return show(req).await.or_else(|problem| Ok(unsent::refuse(req, problem)));
    }
    match once(req, handler).await {
        Ok(next) => Ok(req.redirect(&next)),
        Err(problem) => {
            req.refuse(problem);
            Ok(show(req).await.unwrap_or_else(|_| unsent::page(req)))
        }
    }
}

/// Runs `handler` unless this form has been sent before, and returns the path to redirect to.
async fn once(req: &PageRequest<'_>, handler: FormHandler) -> Result<String, Problem> {
    // A post without a token gets a new one, so it never counts as a repeat.
    let token = req.form.find("token").unwrap_or(&req.token);
    let sender = req.acting_account().and(req.sender()).unwrap_or_default();
    let fields = req.form.pairs().filter(|(name, _)| *name != "key");
    let parts = [token, &sender, req.target()];
    let parts = Vec::from_iter(parts.into_iter().chain(fields.flat_map(<[&str; 2]>::from)));
    let (bytes, id) = (parts.iter().map(|part| part.len()).sum(), ReceiptId::of(parts));

    let shortener = req.shortener();
    let earlier = shortener.claim_receipt(&req.caller, id, bytes).await?;
    let earlier = earlier.and_then(|contents| Receipt::read(&contents));
    let is_late = earlier.as_ref().is_some_and(|it| it.age(shortener.store().now()) > DOUBLE_CLICK);
    let receipt = match earlier {
        Some(receipt) => receipt,
        None => match handler(req).await {
            Ok(done) => {
                let receipt = receipts::new(req, done);
                receipts::keep(req, id, &receipt).await?;
                receipt
            }
            Err(problem) => {
                // If this fails, the page that follows still has a new token.
                shortener.drop_receipt(id).await.ok();
                return Err(problem);
            }
        },
    };
    if let Some(token) = receipt.done.session.as_deref().and_then(Token::parse) {
        req.set_cookie(CookieValue::Session(token));
    }
    let mut next = receipt.done.next.clone();
    if receipt.done.has_something_to_show() {
        next = place::with(&next, place::DONE, &id.to_string());
    }
    let warns_of_repeat = is_late && !receipt.done.notice.is_empty();
    Ok(if warns_of_repeat { place::with(&next, place::AGAIN, "1") } else { next })
}
