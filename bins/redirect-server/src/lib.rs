//! The wiring of Shorthop's short-link server, which `shorthop serve` composes too.

use shorthop_node::Node;
use shorthop_redirect::{GeoIp, Options, Redirects, Tasks};
use tokio::signal::unix::{Signal, SignalKind, signal};

/// Starts the short-link host on `node`.
pub async fn start(node: &mut Node, options: Options) -> anyhow::Result<(Redirects, Tasks)> {
    if let Some(geoip) = options.geoip.clone() {
        tokio::spawn(reload_on_hangup(signal(SignalKind::hangup())?, geoip));
    }
    let (redirects, tasks) =
        Redirects::start(node.store.clone(), node.pages.clone(), options).await?;
    redirects.register_metrics(node.server.registry());
    Ok((redirects, tasks))
}

async fn reload_on_hangup(mut hangups: Signal, geoip: GeoIp) {
    while hangups.recv().await.is_some() {
        let geoip = geoip.clone();
        let reload = move || {
            let file = geoip.path().display();
            match geoip.reload() {
                Ok(()) => tracing::info!(%file, "read the GeoIP database again"),
                Err(error) => tracing::error!(%file, %error, "keeping the former GeoIP database"),
            }
        };
        tokio::task::spawn_blocking(reload).await.ok();
    }
}
