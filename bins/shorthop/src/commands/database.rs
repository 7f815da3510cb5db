//! Opening the database for a command, which may have been run in the wrong folder.

use shorthop_node::Instance;
use shorthop_storage::{Error, Store, StoreOptions};
use tempfile::TempDir;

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
) -> anyhow::Result<(Store, Option<TempDir>)> {
    let error = match instance.open_store(StoreOptions::default().must_exist(true)).await {
        Ok(store) => return Ok((store, None)),
        Err(error) => error,
    };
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
