//! Codes that differ only in case. Elsewhere they were two links, and on the instance's own domain
//! they would be one.

use std::collections::HashMap;

use jiff::Timestamp;

use super::entry::{Entry, Fate};
use crate::error::Result;
use crate::sorter::{Sorted, Sorter};

/// How many spellings of one code are told apart when their clicks are added up.
const MAX_SPELLINGS: usize = 1024;

/// What other spellings of its code mean for an entry.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spelling {
    Any,
    /// It is on a branded domain, where each keeps its own.
    Exact,
    Colliding,
}

/// Gives `each` the entries that are not yet rejected.
///
/// The entries are sorted by key, so all that want one place come together, in the file's order.
pub(super) fn classify(
    mut entries: Sorted<Entry>,
    keep_first: bool,
    mut each: impl FnMut(Entry, Spelling) -> Result<()>,
) -> Result<()> {
    let (mut next, mut follows_a_spelling) = (entries.next()?, false);
    while let Some((key, mut first)) = next.take() {
        // However many rows share the code, they need not fit in memory.
        let mut others = Sorter::new();
        let (mut merged, mut urls_differ, mut codes_differ) = (Merged::default(), false, false);
        loop {
            next = entries.next()?;
            let Some((_, other)) = next.take_if(|(other_key, _)| *other_key == key) else { break };
            urls_differ |= other.url != first.url;
            codes_differ |= other.code != first.code;
            if other.url == first.url && other.fate == Fate::Link {
                merged.add(&first, &other);
            }
            others.push(&[], &other)?;
        }
        let precedes_one = next.as_ref().is_some_and(|(next, _)| are_spellings(&key, next));
        let is_exact = std::mem::replace(&mut follows_a_spelling, precedes_one) || precedes_one;
        let collision = urls_differ && codes_differ;
        let kept_url = (collision && keep_first).then(|| first.url.clone());
        let collides = |entry: &Entry| collision && kept_url.as_ref() != Some(&entry.url);
        if !collides(&first) {
            merged.apply_to(&mut first);
        }
        let (mut others, mut entry) = (others.finish()?, Some(first));
        while let Some(current) = entry {
            if current.fate == Fate::Link {
                let spelling = match collides(&current) {
                    true => Spelling::Colliding,
                    false if is_exact => Spelling::Exact,
                    false => Spelling::Any,
                };
                each(current, spelling)?;
            }
            entry = others.next()?.map(|(_, other)| other);
        }
    }
    Ok(())
}

/// Whether two [sort keys](Entry::sort_key) are those of one code on a branded domain.
fn are_spellings(key: &[u8], other: &[u8]) -> bool {
    key.iter().position(|&byte| byte == 0).is_some_and(|end| other.starts_with(&key[..=end]))
}

/// The rows that become one link with the first, since they have its key and its destination.
#[derive(Default)]
struct Merged {
    /// The largest count for each old link, by its code and host.
    clicks: HashMap<(Option<String>, String), u64>,
    /// The latest expiry, where `None` is never.
    expires_at: Option<Option<Timestamp>>,
}

impl Merged {
    fn add(&mut self, first: &Entry, other: &Entry) {
        for entry in [first, other] {
            if self.clicks.len() < MAX_SPELLINGS {
                let clicks =
                    self.clicks.entry((entry.code.clone(), entry.old_host.clone())).or_default();
                *clicks = entry.clicks.max(*clicks);
            }
        }
        let so_far = self.expires_at.unwrap_or(first.expires_at);
        self.expires_at = Some(so_far.zip(other.expires_at).map(|(a, b)| a.max(b)));
    }

    fn apply_to(self, first: &mut Entry) {
        if let Some(expires_at) = self.expires_at {
            first.expires_at = expires_at;
            first.clicks =
                self.clicks.into_values().fold(0, u64::saturating_add).min(u64::MAX >> 2);
        }
    }
}
