//! The table of endpoints. Each stands in its own file, beside its handler and its types.

mod account;
mod bulk;
mod edit;
mod expand;
mod links;
mod meta;
mod reports;

use crate::endpoint::Endpoint;

/// Endpoints that share a path stand together.
pub(crate) static ENDPOINTS: &[&Endpoint] = &[
    &links::CREATE,
    &bulk::CREATE,
    &links::LOOK_UP,
    &expand::EXPAND,
    &reports::CREATE,
    &account::SHOW,
    &account::LIST,
    &edit::EDIT,
    &edit::DELETE,
    &account::STATS,
    &meta::STATUS,
    &meta::HEALTH,
    &meta::DESCRIPTION,
];
