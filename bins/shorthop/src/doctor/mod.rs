//! `shorthop doctor`: what is wrong with an installation, and how to mend it.

mod addresses;
mod backups;
mod certificates;
mod clock;
mod database;
mod feeds;
mod finding;
mod installation;
mod proxies;
mod sign_in;
mod web;

use anyhow::ensure;
use shorthop_node::{Instance, Role};

use self::finding::{Finding, Findings};
use self::installation::Installation;
use crate::output::{self, counted, inert};
use crate::serve::Settings;

pub(crate) async fn run(instance: &Instance, settings: &Settings) -> anyhow::Result<()> {
    let has_tls = settings.node.https.acme || settings.node.server.checked_certificate().is_some();
    let own = (has_tls, instance.listen(Role::Both).port());
    let addresses = settings.node.addresses(Role::Both, instance, own)?;
    let base_url = settings.api.base_url(&addresses.site_base)?;
    let opened = database::open(instance).await;
    let store = opened.as_ref().ok().cloned();
    let it = &Installation { instance, settings, addresses, base_url, has_tls, store };

    let problems = report("Database", database::check(it, opened).await)?
        + report("Addresses", addresses::check(it).await)?
        + report("Proxy trust", Ok(proxies::check(it)))?
        + report("Certificates", certificates::check(it).await)?
        + report("Feeds", feeds::check(it).await)?
        + report("Signing in", sign_in::check(it).await)?
        + report("Backups", backups::check(it))?
        + report("Clock", clock::check(it).await)?;
    ensure!(problems == 0, "found {}", counted(problems, "problem"));
    output::line("Found no problem.")
}

/// Prints one topic, and says how many problems it has. A check that breaks off is one.
fn report(topic: &str, findings: Findings) -> anyhow::Result<u64> {
    let broke_off =
        |error| vec![Finding::Problem(format!("This could not be checked: {error:#}."))];
    let mut problems = 0;
    output::line(topic)?;
    for finding in findings.unwrap_or_else(broke_off) {
        problems += u64::from(matches!(finding, Finding::Problem(_)));
        let (label, text) = match finding {
            Finding::Fine(text) => ("ok", text),
            Finding::Note(text) => ("note", text),
            Finding::Problem(text) => ("PROBLEM", text),
        };
        output::line(format_args!("  {label:<8} {}", inert(&text)))?;
    }
    Ok(problems)
}
