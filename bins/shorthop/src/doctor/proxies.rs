//! Whether the server learns its visitors' addresses, and cannot be lied to about them.

use shorthop_node::Role;

use super::finding::Finding::{self, Fine, Problem};
use super::installation::Installation;

pub(super) fn check(it: &Installation<'_>) -> Vec<Finding> {
    let trusted = it.settings.node.server.trusted_networks();
    let is_https = it.bases().iter().any(|base| base.scheme() == "https");
    let is_hidden = it.is_public() && it.instance.listen(Role::Both).ip().is_loopback();
    let finding = if let Some(all) = trusted.iter().find(|network| network.prefix_len() < 7) {
        Problem(format!(
            "--trusted-proxies has {all}, so a stranger can claim any address and escape every \
             limit. Name only your proxies."
        ))
    } else if !trusted.is_empty() {
        let names = Vec::from_iter(trusted.iter().map(ToString::to_string)).join(", ");
        Fine(format!("Proxies at {names} are believed about a visitor's address."))
    } else if it.is_public() && ((is_https && !it.has_tls) || is_hidden) {
        Problem(
            "Visitors can only arrive through a proxy, and none is trusted, so they all share one \
             rate limit. Set --trusted-proxies to its address. If there is no proxy, set --listen \
             to a public address, with --acme on for HTTPS."
                .to_owned(),
        )
    } else {
        Fine("No proxy is trusted, which is right when visitors connect directly.".to_owned())
    };
    vec![finding]
}
