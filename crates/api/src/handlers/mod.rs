//! The table of endpoints. Each stands in its own file, beside its handler and its types.

mod account;
mod admin;
mod bulk;
mod edit;
mod expand;
mod keys;
mod links;
mod members;
mod meta;
mod reports;
mod stats;
mod tags;
mod webhooks;

use std::sync::LazyLock;

pub(crate) use self::meta::VERSION;
use crate::endpoint::Endpoint;

/// Endpoints that share a path stand together.
pub(crate) static ENDPOINTS: LazyLock<Vec<Endpoint>> = LazyLock::new(|| {
    let mut all = vec![
        links::create(),
        links::create_as_text(),
        bulk::create(),
        links::look_up(),
        expand::expand(),
        reports::create(),
        account::show(),
        account::list(),
        account::show_one(),
        edit::edit(),
        edit::delete(),
        account::history(),
        stats::of_link(),
        stats::of_account(),
        stats::report(),
        tags::list(),
        tags::rename(),
        tags::remove(),
        keys::list(),
        keys::create(),
        keys::delete(),
        members::list(),
        members::invite(),
        members::change(),
        members::remove(),
        webhooks::list(),
        webhooks::create(),
        webhooks::test(),
        webhooks::deliveries(),
        webhooks::retry(),
        webhooks::switch(),
        webhooks::delete(),
        meta::status(),
        meta::health(),
        meta::description(),
    ];
    all.extend(admin::waves::endpoints());
    all.extend(admin::reports::endpoints());
    all.extend(admin::links::endpoints());
    all.extend(admin::rules::endpoints());
    all.extend(admin::accounts::endpoints());
    all.extend(admin::members::endpoints());
    all.extend(admin::signups::endpoints());
    all.extend(admin::domains::endpoints());
    all
});
