//! Importing a file: uploading it, seeing what would come of it, confirming, and watching.
//!
//! The file and the import's progress are kept as receipts, so any node can serve any step.

mod job;
pub(crate) mod preview;
pub(crate) mod progress;
mod summary;
pub(crate) mod upload;

use shorthop_service::{Caller, ReceiptId};

pub(crate) const PREVIEW: &str = "/account/import/preview";
pub(crate) const REJECTS: &str = "/account/import/rejects.csv";
pub(crate) const PROGRESS: &str = "/account/import/progress";

/// The receipt that holds `what` for `token`, which no other account can open.
fn receipt_id(caller: &Caller, what: &str, token: &str) -> ReceiptId {
    ReceiptId::of([what, caller.account_name().unwrap_or_default(), token])
}
