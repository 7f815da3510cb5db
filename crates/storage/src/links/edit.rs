//! Changing a link.

use diesel::prelude::*;
use jiff::Timestamp;
use shorthop_domain::{Action, Destination, LinkLabels, LinkOptions, Tag};

use super::row::{LinkRow, StoredLink, stored_links};
use super::{LinkId, LinkRecord};
use crate::database::Connection;
use crate::editor::{Author, Editor, Event};
use crate::error::{Error, Result};
use crate::schema::links;
use crate::tags::{self, Tagging};
use crate::{Store, history_bound, hosts};

/// What an owner changes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinkEdit {
    /// The new destination.
    pub destination: Option<Destination>,
    /// The new expiry; `Some(None)` removes it.
    pub expires_at: Option<Option<Timestamp>>,
}

/// What a link is to become.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Revision {
    /// `None` keeps the one that it has.
    pub destination: Option<Destination>,
    pub options: LinkOptions,
    pub labels: LinkLabels,
}

impl Revision {
    /// One that changes nothing.
    pub fn of(link: &LinkRecord) -> Self {
        Self { destination: None, options: link.options.clone(), labels: link.labels.clone() }
    }

    /// About how much it adds to the history of `link`; `None` if it changes nothing.
    pub fn history_bytes(&self, link: &LinkRecord) -> Option<usize> {
        let url = self.destination.as_ref().map(Destination::as_str).filter(|it| *it != link.url);
        let options = (self.options != link.options).then_some([&link.options, &self.options]);
        let length = |options: &LinkOptions| options.to_column().map_or(0, |text| text.len());
        let parts = [
            url.map(|url| link.url.len() + url.len()),
            options.map(|both| both.map(length).iter().sum()),
            describe(&link.labels, &self.labels).map(|text| text.len()),
        ];
        parts.into_iter().flatten().reduce(|a, b| a + b)
    }
}

impl Store {
    /// Changes a link and records that in its history. `None` if any cause holds it.
    pub async fn edit_link(&self, id: LinkId, edit: LinkEdit) -> Result<Option<LinkRecord>> {
        let editor = self.editor(None);
        let edited = editor.revise(id, move |link| {
            let mut revision = Revision::of(link);
            revision.destination = edit.destination;
            revision.options.expires_at = edit.expires_at.unwrap_or(link.expires_at);
            if link.held { Err(()) } else { Ok(revision) }
        });
        Ok(edited.await?.and_then(Result::ok))
    }
}

impl Editor<'_> {
    /// Makes a link what `decide` makes of it. `None` if there is no such link, or it is erased.
    ///
    /// `decide` sees the link under the lock, so two edits of different fields both last.
    pub async fn revise<E: Send + 'static>(
        &self,
        id: LinkId,
        decide: impl FnOnce(&LinkRecord) -> Result<Revision, E> + Send + 'static,
    ) -> Result<Option<Result<LinkRecord, E>>> {
        self.write(move |db, author| {
            Box::pin(async move {
                let Some(link) = load(db, id).await? else { return Ok(None) };
                link.row
                    .options()
                    .map_err(|why| Error::query(format!("{}: {why}", link.row.code)))?;
                let row = link.row.clone();
                let before = LinkRecord::from(link);
                if before.is_erased() {
                    return Ok(None);
                }
                let revision = match decide(&before) {
                    Ok(revision) => revision,
                    Err(refusal) => return Ok(Some(Err(refusal))),
                };
                save(db, author, row, &before, revision).await?;
                Ok(load(db, id).await?.map(|link| Ok(link.into())))
            })
        })
        .await
    }
}

async fn load(db: &mut Connection, id: LinkId) -> Result<Option<StoredLink>> {
    db.first(stored_links().filter(links::id.eq(id.0))).await
}

async fn save(
    db: &mut Connection,
    author: &Author,
    mut row: LinkRow,
    before: &LinkRecord,
    Revision { destination, options, mut labels }: Revision,
) -> Result<()> {
    let mut changes = Vec::new();
    if let Some(new) = destination.filter(|new| new.as_str() != before.url) {
        changes.push((Action::Edited, format!("{} to {new}", before.url)));
        row.set_destination(&new);
        hosts::replace(db, before.id, &options).await?;
    }
    if options.expires_at != before.expires_at {
        let detail = options.expires_at.map_or("never".to_owned(), |time| time.to_string());
        changes.push((Action::ExpiryChanged, detail));
    }
    if options.to_column() != before.options.to_column() {
        changes.push((Action::OptionsChanged, format!("{} to {options}", before.options)));
        hosts::follow_options(db, before.id, &before.options, &options).await?;
    }
    if !changes.is_empty() {
        // It is no longer the link that was asked for, so asking again makes a new one.
        row.reuse_digest = None;
    }
    if labels.tags != before.labels.tags {
        let (link, account) = (before.id.0, row.account_id);
        tags::replace(db, vec![Tagging { link, account, tags: &mut labels.tags }]).await?;
    }
    changes.extend(describe(&before.labels, &labels).map(|detail| (Action::Relabelled, detail)));
    if changes.is_empty() {
        return Ok(());
    }
    row.set_options(&options);
    row.set_title(labels.title);
    db.execute(diesel::update(links::table.find(before.id.0)).set(row)).await?;

    let cause = author.cause();
    let event = |(action, detail)| Event { link: before.id, action, cause, detail };
    let events: Vec<_> = changes.into_iter().map(event).collect();
    author.record(db, &events).await?;
    for event in events {
        history_bound::trim(db, event.link, event.action).await?;
    }
    Ok(())
}

/// What is new in `after`, if anything is.
fn describe(before: &LinkLabels, after: &LinkLabels) -> Option<String> {
    let title = after.title.as_ref().map_or("no title".to_owned(), |it| format!("title “{it}”"));
    let tags = match &after.tags[..] {
        [] => "no tags".to_owned(),
        tags => format!("tags {}", Tag::join_list(tags)),
    };
    match (before.title != after.title, before.tags != after.tags) {
        (true, true) => Some(format!("{title}; {tags}")),
        (true, false) => Some(title),
        (false, true) => Some(tags),
        (false, false) => None,
    }
}
