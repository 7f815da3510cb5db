//! Codes that differ only in case. Elsewhere they were two links, and here they would be one.

use std::collections::HashSet;

use super::entry::Entry;
use crate::error::Result;
use crate::sorter::{Sorted, Sorter};

/// How many spellings of one code are told apart when their clicks are added up.
const MAX_SPELLINGS: usize = 1024;

/// Gives `each` the entries that are not yet rejected, and whether they collide with another.
///
/// The entries are sorted by key, so all that want one place come together, in the file's order.
pub(super) fn judge(
    mut entries: Sorted<Entry>,
    keep_first: bool,
    mut each: impl FnMut(Entry, bool) -> Result<()>,
) -> Result<()> {
    let mut next = entries.next()?;
    while let Some((key, mut first)) = next.take() {
        // However many rows share the code, they need not fit in memory.
        let mut others = Sorter::new();
        let (mut spellings, mut urls_differ, mut shared_clicks) = (HashSet::new(), false, 0);
        loop {
            next = entries.next()?;
            let Some((_, other)) = next.take_if(|(other_key, _)| *other_key == key) else { break };
            urls_differ |= other.url != first.url;
            let is_new_spelling = other.code != first.code
                && spellings.len() < MAX_SPELLINGS
                && spellings.insert(other.code.clone());
            if is_new_spelling && other.url == first.url && !other.rejected {
                shared_clicks += other.clicks;
            }
            others.push(&[], &other)?;
        }
        let collision = urls_differ && !spellings.is_empty();
        let kept_url = (collision && keep_first).then(|| first.url.clone());
        let collides = |entry: &Entry| collision && kept_url.as_ref() != Some(&entry.url);
        if !collides(&first) {
            first.clicks = first.clicks.saturating_add(shared_clicks).min(u64::MAX >> 2);
        }
        let (mut others, mut entry) = (others.finish()?, Some(first));
        while let Some(current) = entry {
            if !current.rejected {
                let collides = collides(&current);
                each(current, collides)?;
            }
            entry = others.next()?.map(|(_, other)| other);
        }
    }
    Ok(())
}
