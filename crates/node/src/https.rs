//! The settings for automatic certificates, and for the plain port beside the secure one.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::ensure;
use clap::ArgAction;
use clap::builder::BoolishValueParser;
use shorthop_acme::{Authority, CHALLENGE_PROTOCOL, Issuer, Served};
use shorthop_domain::{BaseUrl, DomainName, trim_pasted};
use shorthop_http::Server;
use shorthop_pages::Contact;
use shorthop_storage::{Checkup, Store};
use tokio_util::task::AbortOnDropHandle;

use crate::instance::socket_address;

const LETS_ENCRYPT: &str = "https://acme-v02.api.letsencrypt.org/directory";

#[doc(hidden)]
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct HttpsSettings {
    /// Whether to serve HTTPS with certificates that are ordered and renewed by themselves; on agrees to the authority's terms
    #[arg(long, env = "SHORTHOP_ACME", value_name = "on|off", default_value = "off")]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub acme: bool,

    /// The ACME directory of the authority
    #[arg(long, env = "SHORTHOP_ACME_DIRECTORY", value_name = "URL")]
    #[arg(default_value = LETS_ENCRYPT, value_parser = directory)]
    pub acme_directory: String,

    /// An email address at which the authority can reach you
    #[arg(long, env = "SHORTHOP_ACME_CONTACT", value_name = "EMAIL", value_parser = contact)]
    acme_contact: Option<String>,

    /// Also answer short links over plain HTTP on this address, and send all else to HTTPS
    #[arg(long, env = "SHORTHOP_HTTP_LISTEN", value_name = "ADDRESS", value_parser = socket_address)]
    pub http_listen: Option<SocketAddr>,
}

/// The certificates of a server with `--acme on`, which stay current while this lives.
#[doc(hidden)]
#[derive(Debug)]
pub struct Acme {
    pub(crate) served: Arc<Served>,
    settings: HttpsSettings,
    _follower: AbortOnDropHandle<()>,
}

impl HttpsSettings {
    /// Refuses settings that contradict one another.
    pub fn check(&self, has_certificate_file: bool) -> anyhow::Result<()> {
        ensure!(
            !(self.acme && has_certificate_file),
            "--acme on gets certificates itself, so leave out --tls-cert and --tls-key"
        );
        ensure!(
            self.http_listen.is_none() || self.acme || has_certificate_file,
            "--http-listen sends visitors to HTTPS, so it needs --acme on or --tls-cert"
        );
        Ok(())
    }

    /// The hosts of those `bases` that a certificate can be ordered for, each once.
    pub fn names_in(bases: &[&BaseUrl]) -> Vec<DomainName> {
        let secure = bases.iter().filter(|base| base.scheme() == "https");
        let mut names = Vec::from_iter(secure.filter_map(|base| base.domain_name()));
        names.sort_unstable();
        names.dedup();
        names
    }
}

impl Acme {
    /// Has `server` present the certificates in the database.
    pub(crate) async fn start(
        settings: &HttpsSettings,
        store: &Store,
        server: &mut Server,
    ) -> anyhow::Result<Self> {
        if Checkup::of(store).is_open_to_all() {
            tracing::warn!(
                "every user can read the private keys in {store}; run chmod o-rwx on its folder"
            );
        }
        let (served, _follower) = Served::follow(store.clone()).await?;
        server.resolve_certificates(Arc::clone(&served) as _, CHALLENGE_PROTOCOL);
        Ok(Self { served, settings: settings.clone(), _follower })
    }

    /// What orders certificates for `bases` and the branded domains.
    pub fn issuer(&self, store: &Store, bases: &[&BaseUrl]) -> Issuer {
        let HttpsSettings { acme_directory, acme_contact, http_listen, .. } = self.settings.clone();
        let own_names = HttpsSettings::names_in(bases);
        if own_names.is_empty() {
            tracing::warn!(
                "no base address is https with a domain name, so none gets a certificate"
            );
        }
        Issuer {
            store: store.clone(),
            served: Arc::clone(&self.served),
            authority: Authority {
                directory: acme_directory,
                contact: acme_contact.unwrap_or_default(),
            },
            own_names,
            has_http: http_listen.is_some(),
        }
    }
}

fn directory(text: &str) -> Result<String, &'static str> {
    let url = shorthop_domain::parse_web_url(text).ok().filter(|url| url.scheme() == "https");
    url.map(String::from).ok_or("expected an https URL")
}

fn contact(text: &str) -> Result<String, &'static str> {
    match text.parse::<Contact>() {
        _ if trim_pasted(text).is_empty() => Ok(String::new()),
        Ok(contact) if contact.href().starts_with("mailto:") => Ok(contact.href().to_owned()),
        _ => Err("expected an email address"),
    }
}
