//! Turning what the operator saw and pressed into a [`Decision`]. Nothing is changed here.

use std::collections::HashMap;

use sha2::{Digest, Sha256};
use shorthop_domain::{Cause, Destination, ErrorCode, Refusal, Subject};
use shorthop_storage::{HoldRow, LinkId, LinkRecord, ReportQueue};

use super::decision::{Decision, Step};
use super::rules::RuleChange;
use super::{Operator, RuleForm};
use crate::error::Result;

#[doc(hidden)]
impl Operator<'_> {
    /// A digest of a link's URLs and holds. Read it before what is shown of the link.
    pub async fn version_of(&self, link: &str) -> Result<String> {
        let (record, holds) = self.as_seen(link, None).await?;
        Ok(version(&record, &holds))
    }

    /// Disabling a link and refusing its destination, if it is still at the version `seen`.
    pub async fn to_disable(&self, link: &str, seen: Option<&str>) -> Result<Decision> {
        let (record, holds) = self.as_seen(link, seen).await?;
        Ok(Decision(Step::Hold(Vec::from_iter(self.hold_for(&record, &record.url, &holds)))))
    }

    /// Lifting the holds of these causes from a link, if it is still at the version `seen`.
    pub async fn to_release(
        &self,
        link: &str,
        causes: &[Cause],
        seen: Option<&str>,
    ) -> Result<Decision> {
        let (_, mut holds) = self.as_seen(link, seen).await?;
        holds.retain(|hold| causes.contains(&hold.cause));
        Ok(Decision(Step::Release(holds)))
    }

    /// Disabling the links of these entries of the queue, and refusing what each was reported for.
    pub async fn to_disable_reported(&self, entries: &[i64]) -> Result<Decision> {
        let store = self.shortener.store();
        let reports = store.reports_by_id(entries).await?;
        let ids = Vec::from_iter(reports.iter().map(|(_, report)| report.link));
        let links = store.links(&ids).await?.into_iter().map(|link| (link.id, link));
        let links: HashMap<LinkId, LinkRecord> = links.collect();
        let holds = HoldRow::of_links(store, &ids).await?;
        let wanted = reports
            .iter()
            .filter_map(|(_, it)| self.hold_for(links.get(&it.link)?, &it.url, &holds));
        Ok(Decision(Step::Hold(wanted.collect())))
    }

    /// Dismissing these entries of the queue, without any report that came after them.
    pub async fn to_dismiss(&self, entries: &[i64]) -> Result<Decision> {
        let (store, mut ids) = (self.shortener.store(), Vec::new());
        for &entry in entries {
            ids.extend(ReportQueue::of(store).open_in(entry).await?);
        }
        Ok(Decision(Step::Dismiss(ids, store.now())))
    }

    /// Reopening a dismissed entry.
    pub async fn to_reopen(&self, entry: i64) -> Result<Decision> {
        let dismissed = ReportQueue::of(self.shortener.store()).dismissed_in(entry).await?;
        Ok(Decision(dismissed.map_or(Step::Nothing, |(ids, at)| Step::Reopen(ids, at))))
    }

    /// Adding blocks or allows.
    pub fn to_add_rules(&self, form: RuleForm, subjects: &[&str]) -> Result<Decision> {
        Ok(Decision(Step::Rules(RuleChange::adding(form, subjects, self.shortener.store().now())?)))
    }

    /// Removing a block or an allow, if it is still the one that was added in the second `seen`.
    pub async fn to_remove_rule(
        &self,
        form: RuleForm,
        subject: &str,
        seen: Option<&str>,
    ) -> Result<Decision> {
        let removal = self.removal(form, subject).await?;
        if removal
            .as_ref()
            .zip(seen)
            .is_some_and(|(it, seen)| it.since.as_second().to_string() != seen)
        {
            let message = format!(
                "Nothing was changed, because that {} has been removed and added again since \
                 your page showed it.",
                form.verb()
            );
            return Err(Refusal::new(ErrorCode::InvalidParameter, message).into());
        }
        Ok(Decision(Step::Rules(Vec::from_iter(removal))))
    }

    pub(super) async fn as_seen(
        &self,
        link: &str,
        seen: Option<&str>,
    ) -> Result<(LinkRecord, Vec<HoldRow>)> {
        let record = self.find(link).await?;
        let holds = HoldRow::of_links(self.shortener.store(), &[record.id]).await?;
        if seen.is_some_and(|seen| seen != version(&record, &holds)) {
            let message = format!(
                "Nothing was changed, because {} has changed since your page showed it. \
                 This is how it is now.",
                record.full_code().label()
            );
            return Err(Refusal::new(ErrorCode::InvalidParameter, message).into());
        }
        Ok((record, holds))
    }

    /// The operator's hold on `link` that refuses `url`, unless one among `holds` does so already.
    pub(super) fn hold_for(
        &self,
        link: &LinkRecord,
        url: &str,
        holds: &[HoldRow],
    ) -> Option<HoldRow> {
        let refuses = Destination::parse_stored(url).ok().map(|page| Subject::Page(page).key());
        let own = || holds.iter().filter(|it| it.link == link.id && it.cause == Cause::Operator);
        if own().any(|hold| refuses.is_none() || hold.refuses == refuses) {
            return None;
        }
        // `links disable` rewrites what the hold without a subject refuses, so any other URL needs a
        // hold of its own.
        let is_plain = url == link.url && own().all(|hold| !hold.subject.is_empty());
        let subject = refuses.clone().filter(|_| !is_plain).unwrap_or_default();
        let created_at = self.shortener.store().now();
        Some(HoldRow { link: link.id, cause: Cause::Operator, subject, refuses, created_at })
    }
}

fn version(link: &LinkRecord, holds: &[HoldRow]) -> String {
    let urls = Vec::from_iter(link.urls());
    hex::encode(&Sha256::digest(serde_json::json!([urls, holds]).to_string())[..8])
}
