//! `shorthop domains`

use anyhow::ensure;
use shorthop_service::input::{self, DomainFields};
use shorthop_service::views::{Certificate, Domain};
use shorthop_service::{BaseUrl, Operator, Store};
use shorthop_storage::Domains;

use crate::output::{self, Format, counted, inert, time};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Serve links on one more domain
    Add {
        /// Its name, such as go.example.com
        host: String,
        #[command(flatten)]
        fields: Fields,
        #[command(flatten)]
        own: Box<OwnAddresses>,
    },
    /// Change a domain; its links keep their owners
    Edit {
        host: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// List the domains, with their links and certificates
    List(Format),
    /// Order a certificate now, without waiting out the last failure
    Retry { host: String },
    /// Remove a domain that has no links
    Remove { host: String },
}

#[derive(clap::Args)]
pub(crate) struct Fields {
    /// The account that may make links there, besides admins; '' for none
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
    /// Where / leads; '' for the website
    #[arg(long, value_name = "URL")]
    root: Option<String>,
    /// Where an unknown code leads; '' for a page that says so
    #[arg(long, value_name = "URL")]
    not_found: Option<String>,
}

/// The servers' other addresses, which cannot be branded. They come with `--env-file`.
#[derive(clap::Args)]
pub(crate) struct OwnAddresses {
    #[arg(long, env = "SHORTHOP_SITE_BASE", hide = true)]
    site_base: Option<BaseUrl>,
    #[arg(long, env = "SHORTHOP_BASE_URL", hide = true)]
    base_url: Option<BaseUrl>,
}

pub(crate) async fn run(
    command: Command,
    store: &Store,
    operator: Operator<'_>,
) -> anyhow::Result<()> {
    match command {
        Command::Add { host, fields, own } => {
            let own = Vec::from_iter(own.site_base.iter().chain(&own.base_url));
            Domains::of(store).reserve(&own).await?;
            let added = operator.add_domain(&host, &input::from_form(fields.pairs())?).await?;
            output::line(format_args!("Added {}. Point its DNS at this service.", added.host))
        }
        Command::Edit { host, fields } => {
            let pairs = fields.pairs();
            ensure!(
                !pairs.is_empty(),
                "say what to change, such as --root; --help lists the flags"
            );
            let fields: DomainFields = input::from_form(pairs)?;
            output::line(describe(&operator.edit_domain(&host, &fields, None).await?))
        }
        Command::List(format) => format.all(&operator.all_domains().await?, describe),
        Command::Retry { host } => output::line(if operator.retry_certificate(&host).await? {
            "A server with --acme on orders it now. `domains list` and `doctor` show the result."
        } else {
            "Nothing changed: no failed order is waiting."
        }),
        Command::Remove { host } => {
            output::line(format_args!("Removed {}.", operator.remove_domain(&host).await?))
        }
    }
}

impl Fields {
    fn pairs(self) -> Vec<(&'static str, String)> {
        let all = [("account", self.account), ("root", self.root), ("not_found", self.not_found)];
        all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

fn describe(domain: &Domain) -> String {
    let account = domain.account.as_deref().map_or("admins only".to_owned(), inert);
    let mut lines = vec![format!("{}  {}  {account}", domain.host, counted(domain.links, "link"))];
    lines.extend(domain.root.iter().map(|url| format!("/ leads to {url}")));
    lines.extend(domain.not_found.iter().map(|url| format!("Unknown codes lead to {url}")));
    lines.extend(domain.certificate.iter().map(describe_certificate));
    lines.join("\n    ")
}

fn describe_certificate(certificate: &Certificate) -> String {
    let standing = match certificate.expires_at {
        Some(at) => format!("Certificate until {}.", time(at)),
        None => "No certificate yet.".to_owned(),
    };
    match &certificate.error {
        Some(error) => {
            format!(
                "{standing} {} Next attempt: {}.",
                inert(error),
                time(certificate.next_order_at)
            )
        }
        None => standing,
    }
}
