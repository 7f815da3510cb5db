//! Whether the database is the right one, can be written, and is whole.

use std::path::Path;

use shorthop_node::Instance;
use shorthop_storage::{Checkup, Error, Store, StoreOptions};

use super::finding::Finding::{Fine, Note, Problem};
use super::finding::Findings;
use super::installation::Installation;
use crate::commands::database::{INSTALLED_SETTINGS, advice};

pub(super) async fn open(instance: &Instance) -> anyhow::Result<Store> {
    instance.open_store(StoreOptions::default().as_it_is()).await
}

pub(super) async fn check(it: &Installation<'_>, opened: anyhow::Result<Store>) -> Findings {
    let unnamed = advice(it.instance, Path::new(INSTALLED_SETTINGS)).map(|advice| {
        Problem(format!(
            "No database is named. {}",
            Vec::from_iter(advice.split_whitespace()).join(" ")
        ))
    });
    let mut findings = Vec::from_iter(unnamed);
    let store = match opened {
        Ok(store) => store,
        Err(error) => {
            let remedy = match error.downcast_ref() {
                Some(Error::NoFile(_) | Error::NoTables(_)) => {
                    "Start the server, which makes it, or correct the setting."
                }
                Some(Error::Outdated { .. }) => {
                    "Take a backup, then start this version's server, which migrates it."
                }
                _ => "Check the setting, that the database runs, and that this user may open it.",
            };
            findings.push(Problem(format!("It cannot be opened: {error:#}. {remedy}")));
            return Ok(findings);
        }
    };
    findings.push(match Checkup::of(&store).try_writing().await {
        Ok(()) => Fine(format!("{store} can be read and written.")),
        Err(error) => Problem(format!(
            "{store} takes no write: {error}. Check its owner's rights and the free space on its disk."
        )),
    });
    if let Some(flaw) = Checkup::of(&store).damage().await? {
        findings.push(Problem(format!(
            "The file is damaged: {flaw}. Stop the server, keep a copy, and restore a backup."
        )));
    }
    let Some(file) = store.sqlite_file() else { return Ok(findings) };
    if it.instance.named_database().is_none_or(|url| !url.contains(&*file.to_string_lossy())) {
        findings.push(Note(format!(
            "A command in another folder would not find it. Set --database-url to {}.",
            file.display()
        )));
    }
    if it.settings.node.https.acme && Checkup::of(&store).is_open_to_all() {
        findings.push(Problem(format!(
            "Every user can read the certificates' private keys in it. Run: chmod o-rwx {}*",
            file.display()
        )));
    }
    Ok(findings)
}
