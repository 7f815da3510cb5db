//! The wiring of Shorthop's API server, which `shorthop serve` composes too.

mod notify;
mod probes;
mod settings;
mod surfaces;
mod web;

use anyhow::Context;
use shorthop_api::Api;
use shorthop_mcp::Mcp;
use shorthop_node::Node;
use shorthop_service::{Jobs, Shortener, StartError};
use shorthop_site::Site;
use shorthop_status::Monitor;
use tokio_util::task::AbortOnDropHandle;

pub use self::settings::Settings;
pub use self::surfaces::Surfaces;

/// The jobs and the status monitor.
#[derive(Debug)]
#[must_use]
pub struct Background {
    jobs: Jobs,
    checks: AbortOnDropHandle<()>,
}

/// Starts the API, the MCP server, the website and the work behind them on `node`.
pub async fn start(node: &mut Node, settings: &Settings) -> anyhow::Result<(Surfaces, Background)> {
    let base_url = settings.base_url(&node.site_base)?;
    let shortener = Shortener::builder(node.store.clone(), node.short_base.clone())
        .limits(settings.limits())
        .limiter(settings.limiter().context("--redis-url")?)
        .anonymous(settings.anonymous)
        .build()
        .await?;
    shortener.register_metrics(node.server.registry());
    node.server.decorate_refusals(shorthop_api::add_cors_headers);

    let options = settings.job_options(&node.site_base)?;
    let has_feeds = !options.feeds.is_empty();
    let jobs = shortener.start_jobs(options).await.map_err(|error| match error {
        StartError::Feed(..) => anyhow::Error::from(error).context("--blocklist"),
        other => other.into(),
    })?;

    let monitor = Monitor::new(node.store.clone());
    let api = Api::new(shortener.clone(), monitor.clone(), &base_url);
    let addresses = [node.site_base.clone(), base_url.clone(), node.short_base.clone()];
    let mcp = settings.mcp.then(|| Mcp::new(shortener.clone(), &addresses));
    let probed = settings.status_probe_url.as_ref().unwrap_or(&node.short_base);
    let probes = probes::all(&shortener, &api, mcp.as_ref(), probed, has_feeds);
    let checks = AbortOnDropHandle::new(tokio::spawn(monitor.clone().run(probes)));
    let description = shorthop_api::openapi(&base_url);
    let site =
        Site::with_mcp(shortener.clone(), monitor, node.pages.clone(), &description, settings.mcp);
    tracing::info!(%base_url, %probed, "the API is ready");
    Ok((Surfaces::new(shortener, api, mcp, site), Background { jobs, checks }))
}

impl Background {
    /// Stops it all, and hands the jobs over to another node.
    pub async fn stop(self) {
        self.checks.abort();
        self.jobs.stop().await;
    }
}
