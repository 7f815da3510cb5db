//! What all requests to the site share.

use shorthop_oidc::Provider;
use shorthop_pages::Pages;
use shorthop_service::Shortener;
use shorthop_status::Monitor;

use crate::router::Router;

#[derive(Debug)]
pub(crate) struct State {
    pub(crate) shortener: Shortener,
    pub(crate) monitor: Monitor,
    pub(crate) pages: Pages,
    /// The HTML of the API reference, rendered once.
    pub(crate) reference: String,
    /// The API's public address.
    pub(crate) api_base: String,
    pub(crate) has_mcp: bool,
    pub(crate) provider: Option<Provider>,
    /// For each route, whether it is a page that a visitor can be sent back to.
    pub(crate) return_pages: Router<bool>,
}
