//! Restoring Shorthop's own export.

use shorthop_domain::LinkState;
use shorthop_storage::dump::{Batch, Conflict, Record, Refused, Restore};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use super::entry::Entry;
use super::input::Contents;
use super::reading::unusable_code;
use super::{BATCH_BYTES, BATCH_ROWS, Import, hand_over};
use crate::error::{Result, joined};
use crate::read::{self, Row};
use crate::rejection::Rejection;
use crate::rejects::Tally;
use crate::{Problem, archive};

impl Import {
    pub(super) async fn restore(
        &self,
        file: Box<dyn Contents>,
        total: u64,
        tally: &mut Tally,
    ) -> Result<()> {
        let (sender, batches) = mpsc::channel(1);
        let reader = spawn_blocking(move || send_batches(file, &sender));
        let mut restore = Restore::new(self.shortener.store(), batches, self.dry_run);
        while let Some(step) = restore.step().await? {
            tally.report.imported += step.added;
            tally.report.already_there += step.present;
            for (row, rejection) in step.refused.into_iter().map(rejection_for) {
                tally.reject(row, rejection)?;
            }
            let report = &tally.report;
            self.written(
                total.min(report.imported + report.already_there + report.rejected()),
                total,
            );
        }
        joined(reader).await
    }
}

/// A full batch ends where its last link does, unless that link makes it a quarter larger.
fn send_batches(file: Box<dyn Contents>, sender: &mpsc::Sender<Batch>) -> Result<()> {
    let send = |records, continued| hand_over(sender, Batch { records, continued });
    let (mut records, mut bytes) = (Vec::new(), 0);
    archive::read(read::open(file)?, |line, record, length| {
        let quarters = if record.is_attached() { 5 } else { 4 };
        if records.len() >= BATCH_ROWS / 4 * quarters || bytes >= BATCH_BYTES / 4 * quarters {
            bytes = 0;
            send(std::mem::take(&mut records), record.is_attached())?;
        }
        bytes += length;
        records.push((line, record));
        Ok(())
    })?;
    send(records, false)
}

fn rejection_for(Refused { line, record, conflict, held, .. }: Refused) -> (Row, Rejection) {
    let (mut row, account, domain) = match record {
        Record::Link(link) => {
            let (account, domain) = (link.account.clone(), link.domain.clone());
            (Entry::of(line, link).into_row(), account, domain)
        }
        Record::Account(account) => (Row { line, ..Row::default() }, Some(account.name), None),
        Record::Domain(it) => (Row { line, ..Row::default() }, it.account, Some(it.host)),
        _ => (Row { line, ..Row::default() }, None, None),
    };
    if held {
        row.status = LinkState::Disabled.to_string();
    } else if (account.is_some() || domain.is_some()) && matches!(conflict, Conflict::Account) {
        // Imported from the rejects file, it would lose its owner and its history.
        row.status = "owned".to_owned();
    }
    let rejection = match conflict {
        Conflict::CodeTaken => Rejection::code_taken(),
        Conflict::BadCode => unusable_code(&row.address.code),
        Conflict::BadUrl => Rejection::new(Problem::BadUrl, "The URL is malformed or private."),
        Conflict::Account if let Some(domain) = domain => {
            let reason = format!(
                "The domain {domain} is another account's here, or the export's own account for it \
                 could not be restored. `domains edit` with --account '' frees it."
            );
            Rejection::new(Problem::AccountConflict, reason)
        }
        Conflict::Account => {
            let name = account.unwrap_or_default();
            let reason = format!(
                "A different account has the name or the key of {name:?}. \
                 Change the name throughout the export, and import that again."
            );
            Rejection::new(Problem::AccountConflict, reason)
        }
    };
    (row, rejection)
}
