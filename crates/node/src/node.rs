//! A server process, up to the point where it is given something to serve.

use std::net::Ipv4Addr;

use shorthop_domain::BaseUrl;
use shorthop_http::{LogSettings, Server, ServerSettings};
use shorthop_pages::{Branding, Pages};
use shorthop_storage::{Store, StoreOptions};

use crate::Instance;
use crate::instance::{API_PORT, REDIRECT_PORT, base_or_localhost};

/// The settings that every server takes.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct NodeSettings {
    /// The website's address (default: the API server's port on localhost)
    #[arg(long, env = "SHORTHOP_SITE_BASE", value_name = "URL")]
    site_base: Option<BaseUrl>,

    #[command(flatten)]
    branding: Branding,

    #[command(flatten, next_help_heading = "Server")]
    server: ServerSettings,

    #[command(flatten)]
    log: LogSettings,
}

/// What a process serves, from which its default port and addresses follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The API, MCP and the website.
    Api,
    /// Short links.
    Redirects,
    /// All of it, on one port.
    Both,
}

/// A bound socket, an open database, and the addresses in effect.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field's type says it all")]
pub struct Node {
    pub server: Server,
    pub store: Store,
    pub pages: Pages,
    pub short_base: BaseUrl,
    pub site_base: BaseUrl,
}

impl Node {
    /// Starts the log, binds the socket and opens the database.
    pub async fn start(
        role: Role,
        instance: &Instance,
        settings: NodeSettings,
    ) -> anyhow::Result<Self> {
        settings.log.init();
        let default_port = if role == Role::Redirects { REDIRECT_PORT } else { API_PORT };
        let listen = instance.listen.unwrap_or((Ipv4Addr::LOCALHOST, default_port).into());
        let mut server = Server::bind(listen, &settings.server).await?;
        let store = instance.open_store(StoreOptions::default()).await?;
        store.register_metrics(server.registry());

        let own = (server.is_tls(), server.local_addr().port());
        let (tls, port) = if role == Role::Api { (false, REDIRECT_PORT) } else { own };
        let short_base = base_or_localhost(&instance.short_base, tls, port)?;
        let (tls, port) = if role == Role::Redirects { (false, API_PORT) } else { own };
        let site_base = base_or_localhost(&settings.site_base, tls, port)?;
        tracing::info!(
            listen = %server.local_addr(),
            %short_base,
            %site_base,
            database = %store,
            metrics = server.metrics_addr().map(tracing::field::display),
            "starting Shorthop {}",
            env!("CARGO_PKG_VERSION"),
        );
        match (&instance.short_base, &settings.site_base) {
            (None, Some(site)) if !is_loopback(site) => {
                tracing::warn!(
                    "--site-base is set but --short-base is not, so short links begin with {short_base}"
                );
            }
            (Some(short), None) if !is_loopback(short) => {
                tracing::warn!(
                    "--short-base is set but --site-base is not, so pages link to {site_base}"
                );
            }
            _ => {}
        }
        let pages = Pages::new(settings.branding, site_base.clone(), short_base.clone());
        Ok(Self { server, store, pages, short_base, site_base })
    }
}

fn is_loopback(base: &BaseUrl) -> bool {
    let is_on = |host| {
        let port = base.authority().strip_prefix(host);
        port.is_some_and(|port: &str| port.is_empty() || port.starts_with(':'))
    };
    ["localhost", "127.0.0.1", "[::1]"].into_iter().any(is_on)
}
