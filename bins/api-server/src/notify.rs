//! Posting news to `--notify-url`. That URL is often a secret, so no message repeats it.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use http::header::{CONTENT_TYPE, USER_AGENT};
use http::{Request, Uri};
use shorthop_service::{BaseUrl, Notifier};
use url::Url;

use crate::web::{self, Web};

const AGENT: &str = concat!("Shorthop/", env!("CARGO_PKG_VERSION"), " (notification)");
const DEADLINE: Duration = Duration::from_secs(10);

pub(crate) fn notifier(url: &str, site_base: &BaseUrl) -> Result<Notifier> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.context("expected an http or https URL")?;
    let has_credentials = !url.username().is_empty() || url.password().is_some();
    ensure!(
        !has_credentials,
        "a user name or password is not sent; put a token in the path or query"
    );
    let (uri, client): (Uri, _) = (url.as_str().parse()?, web::client(DEADLINE));
    Ok(Notifier::new(format!("{site_base}/admin"), move |json| {
        let posted = post(client.clone(), uri.clone(), json);
        async { posted.await.map_err(|error| format!("{error:#}")) }
    }))
}

async fn post(client: Web, uri: Uri, json: String) -> Result<()> {
    let request = Request::post(uri).header(USER_AGENT, AGENT);
    let sent = client.request(request.header(CONTENT_TYPE, "application/json").body(json)?);
    let status = tokio::time::timeout(DEADLINE, sent).await.context("no answer in time")??.status();
    ensure!(status.is_success(), "it answered {status}");
    Ok(())
}
