//! Whether anyone can open the console, and whether the provider answers.

use shorthop_storage::Teams;

use super::finding::Finding::{Fine, Note, Problem};
use super::finding::{Findings, needs_database};
use super::installation::Installation;

pub(super) async fn check(it: &Installation<'_>) -> Findings {
    let mut findings = match &it.store {
        Some(store) if Teams::of(store).has_admin().await? => {
            vec![Fine("There is an admin.".to_owned())]
        }
        Some(_) => {
            let remedy = "shorthop keys create --name admin --tier admin";
            vec![Note(format!("Nobody can open the console. `{remedy}` makes an admin."))]
        }
        None => needs_database()?,
    };
    if let Some(provider) = it.settings.api.provider(&it.addresses.site_base)? {
        findings.push(match provider.begin().await {
            Ok(_) => Fine(format!("The provider {} answers.", provider.issuer())),
            Err(error) => Problem(format!("Check --oidc-issuer: {error}.")),
        });
    }
    Ok(findings)
}
