//! Asking an address that the settings name.

use std::time::Duration;

use anyhow::Context;
use http::response::Parts;

const DEADLINE: Duration = Duration::from_secs(5);

/// The head of the answer to a GET.
pub(super) async fn get(url: &str) -> anyhow::Result<Parts> {
    let request = http::Request::get(url).header(
        http::header::USER_AGENT,
        concat!("Shorthop/", env!("CARGO_PKG_VERSION"), " (doctor)"),
    );
    let sent = shorthop_api_server::web::client(DEADLINE).request(request.body(String::new())?);
    let response =
        tokio::time::timeout(2 * DEADLINE, sent).await.context("no answer in time")??;
    Ok(response.into_parts().0)
}
