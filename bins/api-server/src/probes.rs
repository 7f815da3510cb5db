//! What the status monitor tries every minute. No probe is a click or spends an allowance.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http::{Request, StatusCode};
use http_body_util::BodyExt;
use serde_json::{Value, json};
use shorthop_api::Api;
use shorthop_http::Response;
use shorthop_mcp::Mcp;
use shorthop_service::{BaseUrl, Shortener};
use shorthop_status::{Finding, Probe};
use tokio::time::{Instant, sleep};
use tower::{Service, ServiceExt};

use crate::web::{self, Web};

const AGENT: &str = concat!("Shorthop/", env!("CARGO_PKG_VERSION"), " (status probe)");

/// How long the first check keeps trying a short-link host that may itself be starting.
const STARTING_GRACE: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// Shared between the addresses of a name, so that a silent one leaves time for the next.
const CONNECT_DEADLINE: Duration = Probe::DEADLINE.saturating_sub(Duration::from_secs(1));

/// The four components. `short_host` is where this node reaches the short-link host.
pub(crate) fn all(
    shortener: &Shortener,
    api: &Api,
    mcp: Option<&Mcp>,
    short_host: &BaseUrl,
    has_feeds: bool,
) -> Vec<Probe> {
    vec![redirects(short_host), rest(shortener, api), tools(mcp), safety(shortener, has_feeds)]
}

fn redirects(short_host: &BaseUrl) -> Probe {
    let (client, url) = (web::client(CONNECT_DEADLINE), format!("{}/-/ready", short_host.as_str()));
    let is_first = AtomicBool::new(true);
    Probe::new("redirects", "Short links", move || {
        let (client, url) = (client.clone(), url.clone());
        let grace = is_first.swap(false, Ordering::Relaxed).then_some(STARTING_GRACE);
        let last_try = Instant::now() + grace.unwrap_or_default();
        async move {
            loop {
                match get(&client, &url).await {
                    Err(_) if Instant::now() < last_try => sleep(RETRY_PAUSE).await,
                    result => break finding(result.with_context(|| format!("GET {url}"))),
                }
            }
        }
    })
}

fn rest(shortener: &Shortener, api: &Api) -> Probe {
    let (shortener, api) = (shortener.clone(), api.clone());
    Probe::new("api", "REST API", move || {
        let (shortener, api) = (shortener.clone(), api.clone());
        async move { finding(try_rest(shortener, api).await) }
    })
}

fn tools(mcp: Option<&Mcp>) -> Probe {
    let (id, name) = ("mcp", "MCP server");
    let Some(mcp) = mcp.cloned() else {
        return Probe::new(id, name, async || Finding::up()).off(true);
    };
    Probe::new(id, name, move || {
        let mcp = mcp.clone();
        async move { finding(list_tools(mcp).await) }
    })
}

/// The jobs count here, since without them no link is swept and no report is checked.
fn safety(shortener: &Shortener, has_feeds: bool) -> Probe {
    let shortener = shortener.clone();
    let probe = Probe::new("safety", "Phishing and malware blocklist", move || {
        let list = shortener.safety();
        let finding = match shortener.stalled_job() {
            Some(job) => Finding::down(format_args!("a job has stalled: {job}")),
            None if list.fresh || !has_feeds => Finding::up(),
            None => Finding::down("a feed has never loaded, or is over 48 hours old"),
        };
        async move { finding.listing(list.domains, list.updated_at) }
    });
    probe.advisory().off(!has_feeds)
}

async fn get(client: &Web, url: &str) -> Result<()> {
    let request = Request::get(url).header(USER_AGENT, AGENT).body(String::new())?;
    expect_ok(client.request(request).await?.status())
}

async fn try_rest(shortener: Shortener, api: Api) -> Result<()> {
    let health = ask(api, Request::get("/v1/health").body(String::new())?).await?;
    ensure!(health["ok"] == true, "/v1/health answered {health}");
    let ready = shortener.check_ready().await;
    ready.map_err(|error| anyhow!(error.cause().unwrap_or_else(|| error.to_string())))
}

async fn list_tools(mcp: Mcp) -> Result<()> {
    let request = Request::post("http://localhost/mcp")
        .header(ACCEPT, "application/json, text/event-stream")
        .header(CONTENT_TYPE, "application/json")
        .body(json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/list" }).to_string())?;
    let reply = ask(mcp, request).await?;
    ensure!(reply["result"]["tools"][0].is_object(), "tools/list answered {reply}");
    Ok(())
}

async fn ask<S>(service: S, request: Request<String>) -> Result<Value>
where
    S: Service<Request<String>, Response = Response, Error = Infallible>,
{
    let Ok(response) = service.oneshot(request).await;
    expect_ok(response.status())?;
    let Ok(body) = response.into_body().collect().await;
    Ok(serde_json::from_slice(&body.to_bytes())?)
}

fn expect_ok(status: StatusCode) -> Result<()> {
    ensure!(status == StatusCode::OK, "the answer was {status}");
    Ok(())
}

fn finding(result: Result<()>) -> Finding {
    result.map_or_else(|error| Finding::down(format_args!("{error:#}")), |()| Finding::up())
}

#[cfg(test)]
mod tests {
    use std::net::SocketAddr;

    use shorthop_service::{JobOptions, Store};
    use shorthop_status::{Health, Monitor};
    use shorthop_testkit::{Port, TestDatabase};
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    use super::*;

    /// Starts a moment late, answers one request with each status, and stops.
    async fn late_host(address: SocketAddr, statuses: &[u16]) {
        sleep(RETRY_PAUSE * 2).await;
        let listener = TcpListener::bind(address).await.unwrap();
        for status in statuses {
            let (mut socket, _) = listener.accept().await.unwrap();
            let mut head = Vec::new();
            while !head.ends_with(b"\r\n\r\n") {
                head.push(socket.read_u8().await.unwrap());
            }
            assert!(head.starts_with(b"GET /-/ready HTTP/1.1\r\n"));
            let reply = format!("HTTP/1.1 {status} X\r\ncontent-length: 0\r\n\r\n");
            socket.write_all(reply.as_bytes()).await.unwrap();
        }
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn only_the_first_check_waits_for_the_short_link_host() {
        let (database, port) = (TestDatabase::sqlite(), Port::reserve());
        let monitor = Monitor::new(Store::open(database.url()).await.unwrap());
        let probes = [redirects(&format!("http://localhost:{port}").parse().unwrap())];
        let host = tokio::spawn(late_host(port.address(), &[503, 200, 503, 302, 200]));

        use Health::{Degraded, Operational};
        for expected in [Operational, Degraded, Degraded, Operational, Degraded] {
            monitor.check(&probes).await;
            assert_eq!(monitor.status().await.components[0].status, expected);
        }
        host.await.unwrap();
    }

    #[tokio::test]
    async fn jobs_that_nobody_runs_degrade_the_status() {
        let database = TestDatabase::sqlite();
        let store = Store::open(database.url()).await.unwrap();
        let base = "http://localhost".parse().unwrap();
        let shortener = Shortener::builder(store.clone(), base).build().await.unwrap();
        let (monitor, probes) = (Monitor::new(store), [safety(&shortener, false)]);
        shortener.start_jobs(JobOptions::default()).await.unwrap().stop().await;

        for expected in [Health::Operational, Health::Degraded] {
            monitor.check(&probes).await;
            assert_eq!(monitor.status().await.components[0].status, expected);
            tokio::time::pause();
            tokio::time::advance(Duration::from_secs(31)).await;
            tokio::time::resume();
        }
    }
}
