//! Whether there is a recent copy of the database.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;

use jiff::SignedDuration;
use shorthop_api_server::BackupFolder;
use shorthop_domain::Day;

use super::finding::Finding::{Fine, Note, Problem};
use super::finding::{Findings, needs_database};
use super::installation::Installation;

/// How long after midnight today's copy may still be on its way.
const GRACE: SignedDuration = SignedDuration::from_hours(1);

pub(super) fn check(it: &Installation<'_>) -> Findings {
    let Some(store) = &it.store else { return needs_database() };
    let (file, folder) = match (store.sqlite_file(), &it.settings.api.backup_dir) {
        (Some(file), Some(folder)) => (file, folder),
        (Some(_), None) => {
            let text = "Nothing backs the database up. Set --backup-dir.".to_owned();
            return Ok(vec![if it.is_public() { Problem(text) } else { Note(text) }]);
        }
        (None, Some(_)) => {
            let text = "The server will not start: --backup-dir is for SQLite. Use pg_dump.";
            return Ok(vec![Problem(text.to_owned())]);
        }
        (None, None) => {
            let text = "PostgreSQL needs backups of its own, such as by pg_dump.";
            return Ok(vec![Note(text.to_owned())]);
        }
    };
    let (today, name) = (Day::of(store.now()), folder.display());
    let remedy = "Check that the server runs with this setting; its log says why a copy failed.";
    let mut findings = vec![match BackupFolder(folder).newest(today.date()) {
        Ok(Some(day)) if day >= Day::of(store.now() - GRACE).date() => {
            Fine(format!("The newest copy in {name} is of {day}."))
        }
        Ok(Some(day)) => Problem(format!("The newest copy in {name} is of {day}. {remedy}")),
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Problem(format!("{name} cannot be read: {error}. {remedy}"))
        }
        _ => Problem(format!("{name} has no copy. {remedy}")),
    }];
    if let Some(error) = tempfile::tempfile_in(folder).err().filter(|_| folder.exists()) {
        findings.push(Problem(format!(
            "This user cannot write in {name}: {error}. The server's must."
        )));
    }
    if folder
        .metadata()
        .is_ok_and(|copies| file.metadata().is_ok_and(|it| it.dev() == copies.dev()))
    {
        findings.push(Note("It is on the database's own disk. Copy it elsewhere too.".to_owned()));
    }
    Ok(findings)
}
