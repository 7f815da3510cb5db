//! A server process, up to the point where it is given something to serve.

use std::sync::Arc;

use shorthop_domain::BaseUrl;
use shorthop_http::{LogSettings, Server, ServerSettings};
use shorthop_pages::{Branding, Pages};
use shorthop_storage::{Store, StoreOptions};

use crate::instance::base_or_localhost;
use crate::plain::PlainPort;
use crate::role::{API_PORT, REDIRECT_PORT, Role};
use crate::{Acme, HttpsSettings, Instance};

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
    #[doc(hidden)]
    pub server: ServerSettings,

    #[command(flatten)]
    #[doc(hidden)]
    pub https: HttpsSettings,

    #[command(flatten)]
    log: LogSettings,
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
    #[doc(hidden)]
    pub acme: Option<Acme>,
}

/// The short-link host's and the website's addresses, as set or by default.
#[doc(hidden)]
#[derive(Debug)]
pub struct Addresses {
    pub short_base: BaseUrl,
    pub site_base: BaseUrl,
    /// Says so if one is set and public, and the other is left on localhost.
    pub mismatch: Option<String>,
}

impl Node {
    /// Starts the log, binds the socket and opens the database.
    pub async fn start(
        role: Role,
        instance: &Instance,
        settings: NodeSettings,
    ) -> anyhow::Result<Self> {
        Self::start_with_api(role, instance, settings, None).await
    }

    /// [`Self::start`], for a server whose API has an address of its own.
    #[doc(hidden)]
    pub async fn start_with_api(
        role: Role,
        instance: &Instance,
        settings: NodeSettings,
        base_url: Option<&BaseUrl>,
    ) -> anyhow::Result<Self> {
        settings.log.init();
        let mut server = Server::bind(instance.listen(role), &settings.server).await?;
        settings.https.check(server.is_tls())?;
        let store = instance.open_store(StoreOptions::default()).await?;
        store.register_metrics(server.registry());
        let acme = match settings.https.acme {
            true => Some(Acme::start(&settings.https, &store, &mut server).await?),
            false => None,
        };

        let own = (server.is_tls(), server.local_addr().port());
        let Addresses { short_base, site_base, mismatch } =
            settings.addresses(role, instance, own)?;
        if let Some(address) = settings.https.http_listen {
            let mut bases = vec![site_base.clone(), short_base.clone()];
            bases.rotate_left((role == Role::Redirects).into());
            bases.extend(base_url.cloned());
            let served = acme.as_ref().map(|acme| Arc::clone(&acme.served));
            let port = PlainPort { role, store: store.clone(), served, bases };
            server.listen_plain(address, move |authority, uri| port.answer(authority, uri))?;
        }
        tracing::info!(
            listen = %server.local_addr(),
            http_listen = settings.https.http_listen.map(tracing::field::display),
            %short_base,
            %site_base,
            database = %store,
            metrics = server.metrics_addr().map(tracing::field::display),
            "starting Shorthop {}",
            env!("CARGO_PKG_VERSION"),
        );
        mismatch.inspect(|mismatch| tracing::warn!("{mismatch}"));
        let pages = Pages::new(settings.branding, site_base.clone(), short_base.clone());
        Ok(Self { server, store, pages, short_base, site_base, acme })
    }
}

impl NodeSettings {
    /// The addresses of a server whose `own` socket speaks TLS or not, and has that port.
    #[doc(hidden)]
    pub fn addresses(
        &self,
        role: Role,
        instance: &Instance,
        own: (bool, u16),
    ) -> anyhow::Result<Addresses> {
        let (tls, port) = if role == Role::Api { (false, REDIRECT_PORT) } else { own };
        let short_base = base_or_localhost(&instance.short_base, tls, port)?;
        let (tls, port) = if role == Role::Redirects { (false, API_PORT) } else { own };
        let site_base = base_or_localhost(&self.site_base, tls, port)?;
        let mismatch = match (&instance.short_base, &self.site_base) {
            (None, Some(site)) if !site.is_loopback() => Some(format!(
                "--site-base is set but --short-base is not, so short links begin with {short_base}"
            )),
            (Some(short), None) if !short.is_loopback() => Some(format!(
                "--short-base is set but --site-base is not, so pages link to {site_base}"
            )),
            _ => None,
        };
        Ok(Addresses { short_base, site_base, mismatch })
    }
}
