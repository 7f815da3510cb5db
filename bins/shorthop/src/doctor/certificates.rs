//! Whether every name has a certificate that will last.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Context;
use jiff::Timestamp;
use shorthop_acme::Leaf;
use shorthop_domain::DomainName;
use shorthop_node::{HttpsSettings, Role};
use shorthop_storage::{CertificateState, Certificates, Domains};

use super::finding::Finding::{self, Fine, Note, Problem};
use super::finding::{Findings, needs_database};
use super::installation::Installation;
use crate::output::{counted, time};

const NAMES_SHOWN: usize = 10;
const WARNING_DAYS: i64 = 14;

pub(super) async fn check(it: &Installation<'_>) -> Findings {
    let (https, file) = (&it.settings.node.https, it.settings.node.server.checked_certificate());
    if let Err(conflict) = https.check(file.is_some()) {
        return Ok(vec![Problem(format!("The server will not start: {conflict}."))]);
    }
    let mut names = HttpsSettings::names_in(&it.bases());
    if let Some(store) = &it.store {
        names.extend(Domains::of(store).all().await?.into_iter().map(|domain| domain.name));
    }
    match file {
        Some(Ok(path)) => in_file(path, &names),
        Some(Err(error)) => Ok(vec![Problem(format!("The server will not start: {error}."))]),
        None if https.acme => ordered(it, &names).await,
        None => Ok(vec![Fine("The server speaks plain HTTP, and needs none.".to_owned())]),
    }
}

fn in_file(path: &Path, names: &[DomainName]) -> Findings {
    let leaf = Leaf::of(&shorthop_tls::read_certificates(path)?).context("it is not X.509")?;
    let (path, until) = (path.display(), time(leaf.not_after));
    let renew = "Renew it and send the server SIGHUP, or use --acme on.";
    let lasting = match leaf.not_after.duration_since(Timestamp::now()) {
        left if left.is_negative() => Problem(format!("{path} ran out at {until}. {renew}")),
        left if left.as_hours() < 24 * WARNING_DAYS => {
            Note(format!("{path} runs out at {until}. {renew}"))
        }
        _ => Fine(format!("{path} lasts until {until}.")),
    };
    let uncovered = names.iter().filter(|name| !leaf.covers(name)).map(|name| {
        Problem(format!("{path} is not for {name}. Get one that is, or use --acme on."))
    });
    Ok([lasting].into_iter().chain(first_few(uncovered.collect())).collect())
}

async fn ordered(it: &Installation<'_>, names: &[DomainName]) -> Findings {
    let Some(store) = &it.store else { return needs_database() };
    let mut states = HashMap::new();
    for page in names.chunks(500) {
        let found = Certificates::of(store).states(&Vec::from_iter(page)).await?;
        states.extend(found.into_iter().map(|state| (state.name.clone(), state)));
    }
    let troubles = names.iter().filter_map(|name| trouble(name, states.get(name), store.now()));
    let mut findings = first_few(troubles.collect());
    if findings.is_empty() {
        findings.push(match states.values().filter_map(|state| state.expires_at).min() {
            Some(first) => Fine(format!(
                "Every name has one: {}, the first lasting until {}.",
                counted(names.len() as u64, "name"),
                time(first)
            )),
            None => Problem(
                "There is no name to order for. Set --short-base and --site-base to https addresses."
                    .to_owned(),
            ),
        });
    }
    let plain_port = it.settings.node.https.http_listen.map(|address| address.port());
    if it.instance.listen(Role::Both).port() != 443 && plain_port != Some(80) {
        findings.push(Note(
            "The authority connects to port 443 or 80, and the server has neither. Forward one of \
             them, or set --listen [::]:443."
                .to_owned(),
        ));
    }
    Ok(findings)
}

fn trouble(name: &DomainName, state: Option<&CertificateState>, now: Timestamp) -> Option<Finding> {
    let expires_at = state.and_then(|state| state.expires_at);
    let standing = match expires_at {
        Some(at) if at > now => format!("{name} has a certificate until {}", time(at)),
        Some(at) => format!("The certificate of {name} ran out at {}", time(at)),
        None => format!("{name} has no certificate yet"),
    };
    match state.and_then(|state| state.error.as_ref()) {
        Some((_, why)) => Some(Problem(format!(
            "{standing}, and its last order failed. {why} Once that is mended, run `shorthop \
             domains retry {name}`."
        ))),
        None if expires_at.is_some_and(|at| at > now) => None,
        None => Some(Problem(format!(
            "{standing}. A running `shorthop serve` or api-server orders one within two minutes."
        ))),
    }
}

fn first_few(mut findings: Vec<Finding>) -> Vec<Finding> {
    if findings.len() > NAMES_SHOWN {
        let more = counted(findings.drain(NAMES_SHOWN..).len() as u64, "more name");
        findings.push(Problem(format!("The same holds for {more}. See `shorthop domains list`.")));
    }
    findings
}
