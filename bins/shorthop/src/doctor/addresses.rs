//! Whether the addresses fit together, and answer.

use shorthop_node::Role;
use shorthop_storage::Domains;

use super::finding::Finding::{self, Fine, Note, Problem};
use super::finding::Findings;
use super::installation::Installation;
use super::web;

pub(super) async fn check(it: &Installation<'_>) -> Findings {
    let (listen, [short_base, site_base, base_url]) = (it.instance.listen(Role::Both), it.bases());
    let mismatch = it.addresses.mismatch.iter();
    let mut findings = Vec::from_iter(mismatch.map(|what| Problem(format!("{what}. Set both."))));
    if !it.is_public() && !listen.ip().is_loopback() {
        findings.push(Problem(format!(
            "The server listens on {listen}, but its links begin with {short_base}, which only this \
             machine can open. Set --short-base and --site-base."
        )));
    }
    if let Some(plain) =
        it.bases().into_iter().find(|it| !it.is_loopback() && it.scheme() == "http")
    {
        findings.push(match it.has_tls {
            true => {
                Problem(format!("The server speaks HTTPS, but {plain} does not. Make it https."))
            }
            false => {
                Note(format!("{plain} is plain HTTP, so keys travel unencrypted. See --acme."))
            }
        });
    }
    if let Some(store) = &it.store {
        let own = it.bases().map(|base| base.domain_name());
        let branded = Domains::of(store).all().await?.into_iter().map(|domain| domain.name);
        findings
            .extend(branded.filter(|name| own.iter().flatten().any(|it| it == name)).map(|name| {
            Problem(format!(
                "{name} is both a branded domain and one of the instance's own addresses, so its \
                 branded links are not served. Change the address, or remove the domain."
            ))
        }));
    }
    // That setting says that this machine cannot reach its own public addresses.
    let urls = match &it.settings.api.status_probe_url {
        Some(near) => vec![format!("{near}/-/ready")],
        None => vec![
            format!("{short_base}/-/ready"),
            format!("{site_base}/robots.txt"),
            format!("{base_url}/health"),
        ],
    };
    findings.extend(futures_util::future::join_all(urls.into_iter().map(probe)).await);
    Ok(findings)
}

async fn probe(url: String) -> Finding {
    match web::get(&url).await {
        Ok(head) if head.status == 200 && head.headers.contains_key("x-request-id") => {
            Fine(format!("{url} answers."))
        }
        Ok(head) if head.headers.contains_key("x-request-id") => Problem(format!(
            "{url} answers {}. Read the server's log, and check that the address is that part's.",
            head.status
        )),
        Ok(head) => Problem(format!(
            "{url} answers {}, and not as Shorthop does. Check the name's DNS, and any proxy.",
            head.status
        )),
        Err(error) => Problem(format!(
            "{url} cannot be reached: {error:#}. Check that the server runs, the name's DNS, the \
             firewall, and the certificates below."
        )),
    }
}
