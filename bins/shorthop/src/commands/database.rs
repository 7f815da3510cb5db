//! Opening the database for a command, which may have been run in the wrong folder.

use std::path::Path;

use anyhow::bail;
use shorthop_node::Instance;
use shorthop_storage::{Error, Store, StoreOptions};
use tempfile::TempDir;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Where the manual puts the settings of a server.
pub(crate) const INSTALLED_SETTINGS: &str = "/etc/shorthop/shorthop.env";

/// What a command does where there is no database yet.
#[derive(Clone, Copy)]
pub(super) enum IfAbsent {
    /// An empty copy would pass for a good one.
    Fail,
    /// It has something to add.
    Create,
    /// It makes tables in an empty database, but works on a scratch one in place of a missing file.
    MakeNoFile,
    /// It works on a scratch database.
    MakeNothing,
}

/// The store, and the folder that holds it if it is a scratch one.
pub(super) async fn open(
    instance: &Instance,
    if_absent: IfAbsent,
    installed_settings: &Path,
) -> anyhow::Result<(Store, Option<TempDir>)> {
    show_warnings();
    let advice = advice(instance, installed_settings);
    let error = match instance.open_store(StoreOptions::default().must_exist(true)).await {
        Ok(store) => {
            if let Some(advice) = advice {
                eprintln!("note: using {store} in this folder. {advice}");
            }
            return Ok((store, None));
        }
        Err(error) => error,
    };
    if let Some(advice) = advice.filter(|_| matches!(error.downcast_ref(), Some(Error::NoFile(_))))
    {
        bail!("no database is named, so none was made. {advice}");
    }
    match (error.downcast_ref(), if_absent) {
        (Some(why @ Error::NoFile(_)), IfAbsent::Create)
        | (Some(why @ Error::NoTables(_)), IfAbsent::Create | IfAbsent::MakeNoFile) => {
            eprintln!("note: {why}, so a new database is made (see --database-url)");
            Ok((instance.open_store(StoreOptions::default()).await?, None))
        }
        (
            Some(why @ (Error::NoFile(_) | Error::NoTables(_))),
            IfAbsent::MakeNoFile | IfAbsent::MakeNothing,
        ) => {
            eprintln!("note: {why}, so the database counts as empty (see --database-url)");
            let folder = tempfile::tempdir()?;
            let store = Store::open(&folder.path().join("empty.db").to_string_lossy()).await?;
            Ok((store, Some(folder)))
        }
        _ => Err(error),
    }
}

/// What to run instead, if the command may have been meant for this machine's server.
pub(crate) fn advice(instance: &Instance, settings: &Path) -> Option<String> {
    // A folder that only the server's user can open is a sign of it too.
    let is_installed = settings.try_exists().unwrap_or(true);
    (is_installed && instance.named_database().is_none()).then(|| {
        format!(
            "This machine has a server's settings. For its database, run:\n\n    \
             sudo -u shorthop shorthop --env-file {} COMMAND\n\n\
             That file must set SHORTHOP_DATABASE_URL. For another database, give --database-url.",
            settings.display()
        )
    })
}

/// A command keeps no log, but must say if the database is not reached as its operator may think.
fn show_warnings() {
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    let lines = lines.without_time().with_target(false).log_internal_errors(false);
    let storage = Targets::new().with_target("shorthop_storage", Level::WARN);
    tracing_subscriber::registry().with(lines).with(storage).try_init().ok();
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[tokio::test]
    async fn beside_an_installed_server_only_a_database_that_is_named_is_made() {
        let folder = tempfile::tempdir().unwrap();
        let (settings, named) = (folder.path().join("shorthop.env"), folder.path().join("a.db"));
        let instance = |flags: &[&str]| {
            crate::Arguments::parse_from(["shorthop", "keys", "list"].iter().chain(flags)).instance
        };
        assert_eq!(advice(&instance(&[]), &settings), None);
        std::fs::write(&settings, "").unwrap();
        for if_absent in [IfAbsent::Create, IfAbsent::MakeNoFile] {
            let said = open(&instance(&[]), if_absent, &settings).await.unwrap_err().to_string();
            assert!(said.contains(&format!("--env-file {} COMMAND", settings.display())), "{said}");
        }
        assert!(!Path::new("shorthop.db").exists());
        let instance = instance(&["--database-url", named.to_str().unwrap()]);
        open(&instance, IfAbsent::Create, &settings).await.unwrap();
        assert!(named.exists());
    }
}
