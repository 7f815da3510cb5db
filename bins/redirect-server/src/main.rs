//! Shorthop's short-link server.

use std::process::ExitCode;

use clap::Parser;
use shorthop_http::shutdown_signal;
use shorthop_node::{EnvFiles, Instance, Node, NodeSettings, Role};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Serves Shorthop's short links: redirects, previews and QR codes
#[derive(Parser)]
#[command(name = "redirect-server", version)]
struct Arguments {
    #[command(flatten)]
    instance: Instance,
    #[command(flatten)]
    _env_files: EnvFiles,
    #[command(flatten)]
    redirects: shorthop_redirect::Options,
    #[command(flatten)]
    node: NodeSettings,
}

fn main() -> ExitCode {
    let arguments: Arguments = shorthop_node::parse();
    shorthop_node::run(async {
        let mut node = Node::start(Role::Redirects, &arguments.instance, arguments.node).await?;
        let (redirects, tasks) =
            shorthop_redirect_server::start(&mut node, arguments.redirects).await?;
        node.server.serve(redirects, shutdown_signal()?).await;
        Ok(tasks.stop().await?)
    })
}
