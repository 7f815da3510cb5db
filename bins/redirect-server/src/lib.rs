//! The wiring of Shorthop's short-link server, which `shorthop serve` composes too.

use shorthop_node::Node;
use shorthop_redirect::{Options, Redirects, Tasks};

/// Starts the short-link host on `node`.
pub async fn start(node: &mut Node, options: Options) -> anyhow::Result<(Redirects, Tasks)> {
    let (redirects, tasks) =
        Redirects::start(node.store.clone(), node.pages.clone(), options).await?;
    redirects.register_metrics(node.server.registry());
    Ok((redirects, tasks))
}
