//! The settings that say which instance a program belongs to.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;

use anyhow::Context;
use shorthop_domain::BaseUrl;
use shorthop_storage::{Store, StoreOptions};

use crate::role::{API_PORT, REDIRECT_PORT, Role};

/// The database and the short links' address, which servers and commands alike need.
#[derive(Clone, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Instance {
    // The default is not clap's, so that it can be told from the same name given on purpose.
    #[arg(
        help = "An SQLite path or a postgres:// URL; it is created and migrated as needed [default: shorthop.db]"
    )]
    #[arg(long, global = true, env = "SHORTHOP_DATABASE_URL", hide_env_values = true)]
    #[arg(value_name = "URL")]
    database_url: Option<String>,

    /// The most connections to the database
    #[arg(long, global = true, env = "SHORTHOP_POOL_SIZE", value_name = "COUNT")]
    #[arg(default_value = "10")]
    pool_size: NonZeroUsize,

    /// The address to serve on (default: 127.0.0.1:8080, but port 8081 for redirect-server)
    #[arg(long, global = true, env = "SHORTHOP_LISTEN", value_name = "ADDRESS")]
    #[arg(value_parser = socket_address)]
    listen: Option<SocketAddr>,

    /// What short links begin with (default: the short-link host's port on localhost)
    #[arg(long, global = true, env = "SHORTHOP_SHORT_BASE", value_name = "URL")]
    pub(crate) short_base: Option<BaseUrl>,
}

impl Instance {
    #[doc(hidden)]
    pub const DEFAULT_DATABASE: &str = "shorthop.db";

    /// Opens the database, with `options` for what the settings leave open.
    pub async fn open_store(&self, options: StoreOptions) -> anyhow::Result<Store> {
        let options = options.pool_size(self.pool_size);
        let url = self.database_url.as_deref().unwrap_or(Self::DEFAULT_DATABASE);
        options.open(url).await.context("--database-url")
    }

    /// The database's address, if any setting gives one. It may hold a password.
    #[doc(hidden)]
    pub fn named_database(&self) -> Option<&str> {
        self.database_url.as_deref()
    }

    /// The address that a server in this role listens on.
    #[doc(hidden)]
    pub fn listen(&self, role: Role) -> SocketAddr {
        let default_port = if role == Role::Redirects { REDIRECT_PORT } else { API_PORT };
        self.listen.unwrap_or((Ipv4Addr::LOCALHOST, default_port).into())
    }

    /// What short links begin with, as `shorthop serve` would have it.
    pub fn short_base(&self) -> anyhow::Result<BaseUrl> {
        base_or_localhost(&self.short_base, false, self.listen(Role::Both).port())
    }
}

pub(crate) fn base_or_localhost(
    base: &Option<BaseUrl>,
    tls: bool,
    port: u16,
) -> anyhow::Result<BaseUrl> {
    let scheme = if tls { "https" } else { "http" };
    base.clone().map_or_else(|| Ok(format!("{scheme}://localhost:{port}").parse()?), Ok)
}

pub(crate) fn socket_address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.trim();
    match text.strip_prefix("localhost:").unwrap_or(text).parse::<u16>() {
        Ok(port) => Ok((Ipv4Addr::LOCALHOST, port).into()),
        Err(_) => text
            .parse()
            .map_err(|_| "give an address and a port, such as 0.0.0.0:8080 or [::]:8080"),
    }
}

/// The database's URL may hold a password.
impl std::fmt::Debug for Instance {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Instance").field("short_base", &self.short_base).finish_non_exhaustive()
    }
}
