//! From a row's cells to what they say of its link.

use std::borrow::Cow;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use shorthop_domain::{Destination, LinkLabels, Tag, formula, trim_pasted};

use super::columns::Columns;
use super::sources::Field;
use super::status::{self, Closing};
use super::{Address, Findings, Reader, is_blank, is_no, is_yes, read_count, targets};
use crate::error::{Error, Result};

/// Parts of a name that suggest a column of codes.
const HINTS_AT_CODE: [&str; 6] = ["short", "tiny", "code", "slug", "alias", "hash"];

/// The cells of a row that matter, trimmed and otherwise as they stand.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) line: u64,
    /// Those of its cells.
    pub(crate) bytes: usize,
    pub(crate) address: Address,
    pub(crate) more_addresses: Vec<Address>,
    pub(crate) url: String,
    pub(crate) created_at: String,
    pub(crate) clicks: String,
    pub(crate) all_visits: String,
    pub(crate) expires_at: String,
    pub(crate) starts_at: String,
    pub(crate) max_clicks: String,
    pub(crate) fallback_url: String,
    pub(crate) forward_query: bool,
    /// In JSON, with URLs that have passed no check yet.
    pub(crate) routes: String,
    pub(crate) title: String,
    pub(crate) tags: Vec<String>,
    /// The file's own word, and those of each [`Closing`]. A row in the rejects file keeps it, and so
    /// cannot be published by merely importing that file.
    pub(crate) status: String,
}

impl Row {
    /// `flaw` is what its place in the file has shown to be wrong with it.
    pub(super) fn read(
        line: u64,
        cells: &[String],
        flaw: Option<Closing>,
        columns: &Columns,
        reader: &mut Reader<'_>,
    ) -> Result<Self> {
        if let Some(at) = overlooked_codes(cells, columns) {
            return Err(Error::UnknownColumn { line, name: columns.names[at].clone() });
        }
        let (source, findings) = (columns.source, &mut reader.findings);
        findings.warning = source.warning;
        let bytes = cells.iter().map(String::len).sum();
        let mut row = Self { line, bytes, forward_query: source.forwards_query, ..Self::default() };
        let [mut code, mut short_link, mut domain, mut note] = [const { String::new() }; 4];
        let (mut closings, mut targets) = (Vec::from_iter(flaw), Vec::new());
        for (at, (cell, field)) in cells.iter().zip(&columns.fields).enumerate() {
            let cell = trim_pasted(cell);
            let cell = if source.is_guarded { formula::unguard(cell) } else { Cow::from(cell) };
            let Some(field) = field.filter(|field| *field != Field::Other) else {
                if is_blank(&cell) {
                    continue;
                }
                match columns.fields[at].is_none() && columns.hint(at).may_restrict(&cell) {
                    // Its cells are under the wrong names.
                    true if flaw == Some(Closing::Misaligned) => closings.push(Closing::Doubted),
                    true => findings.restrictions.add(&columns.names[at]),
                    false => {}
                }
                if !is_no(&cell) {
                    findings.dropped.add(&columns.names[at]);
                }
                continue;
            };
            // In a misaligned row, its author's address can turn up in any column.
            if cell.is_empty() || (columns.has_addresses && cell.parse::<IpAddr>().is_ok()) {
                continue;
            }
            let (is_set, text) = (!is_blank(&cell) && !is_no(&cell), cell.into_owned());
            match field {
                Field::Url => row.url = text,
                Field::Code => code = text,
                Field::ShortLink => short_link = text,
                Field::Status => row.status = text,
                Field::Secret if !is_null(&text) => closings.push(Closing::Protected),
                Field::Closes(status) if is_set => closings.push(status),
                Field::Title if !is_null(&text) => row.title = text,
                _ if is_blank(&text) => {}
                Field::MoreLinks => {
                    let links = list(&text, |text| split(text, &[',', ' ', '\n', '|']));
                    row.more_addresses = links.iter().map(|it| Address::read(it, true)).collect();
                }
                Field::Domain => domain = text,
                Field::Created => row.created_at = text,
                Field::Clicks => row.clicks = text,
                Field::AllVisits => row.all_visits = text,
                Field::Expiry => row.expires_at = text,
                Field::Start => row.starts_at = text,
                Field::Cap => row.max_clicks = text,
                Field::Fallback => row.fallback_url = text,
                Field::ForwardQuery => row.forward_query = is_yes(&text),
                Field::Note => note = text,
                Field::Tags if source.is_guarded => row.tags = Tag::split_list(&text),
                Field::Tags if source.tags_have_bars => {
                    row.tags = list(&text, |it| split(it, &['|']))
                }
                Field::Tags => row.tags = list(&text, Tag::split_list),
                Field::Target(target) => targets.push((target, text)),
                Field::Title | Field::Secret | Field::Closes(_) | Field::Implied | Field::Other => {
                }
            }
        }
        row.address = Address::among(&code, &short_link, &domain);
        row.address.is_root |= source.root_code == Some(&row.address.code);
        match columns.find(Field::Note).filter(|_| !note.is_empty()) {
            Some(_) if row.title.is_empty() => row.title = note,
            Some(at) => findings.dropped.add(&columns.names[at]),
            None => {}
        }
        row.fit_labels(findings);
        row.expire_if_used_up();
        match targets::routes(&targets, reader.now) {
            Some(routes) => row.routes = routes,
            None => closings.push(Closing::HasRules),
        }
        row.status = status::combine(closings, std::mem::take(&mut row.status));
        Ok(row)
    }

    /// Bots count towards a cap elsewhere but not here, where the link would open again.
    fn expire_if_used_up(&mut self) {
        let counts = [&self.clicks, &self.max_clicks, &self.all_visits].map(|it| read_count(it));
        if let [Some(people), Some(cap), Some(all)] = counts
            && !self.clicks.is_empty()
            && (people + 1..=all).contains(&cap)
        {
            let long_ago = if self.created_at.is_empty() { "2000-01-01" } else { &self.created_at };
            self.expires_at = long_ago.to_owned();
        }
    }

    /// A label is never a reason to lose its link.
    fn fit_labels(&mut self, findings: &mut Findings) {
        self.title.retain(|c| c != '\0');
        if let Some((end, _)) = self.title.char_indices().nth(LinkLabels::MAX_TITLE_CHARS) {
            self.title.truncate(end);
            findings.trimmed.add("a title of over 200 characters, which is cut there");
        }
        let given = self.tags.len();
        self.tags.retain(|name| Tag::parse(name).is_ok());
        if self.tags.len() < given {
            findings.trimmed.add("a tag of over 50 characters or several lines, which is left out");
        }
        if self.tags.len() > LinkLabels::MAX_TAGS {
            self.tags.truncate(LinkLabels::MAX_TAGS);
            findings.trimmed.add("over 20 tags, of which the rest are left out");
        }
    }
}

/// Where no column of codes is known, one that looks like it. Going on would give every link a
/// random code, for good.
fn overlooked_codes(cells: &[String], columns: &Columns) -> Option<usize> {
    if columns.has_codes() {
        return None;
    }
    (0..columns.names.len()).filter(|&at| columns.fields[at].is_none()).find(|&at| {
        let name = columns.names[at].to_lowercase();
        let is_link = |cell: &String| cell.contains('/') && Destination::parse(cell).is_ok();
        HINTS_AT_CODE.iter().any(|hint| name.contains(hint)) || cells.get(at).is_some_and(is_link)
    })
}

/// The items of a JSON array, which are texts or have a `name`, or else what `split` finds.
fn list(cell: &str, split: impl Fn(&str) -> Vec<String>) -> Vec<String> {
    let text = |item: &Value| match item.get("name").unwrap_or(item) {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let items = cell.starts_with('[').then(|| serde_json::from_str::<Vec<Value>>(cell).ok());
    items.flatten().map_or_else(|| split(cell), |items| items.iter().map(text).collect())
}

fn split(text: &str, separators: &[char]) -> Vec<String> {
    text.split(separators).map(trim_pasted).filter(|it| !it.is_empty()).map(str::to_owned).collect()
}

/// As databases write it.
fn is_null(cell: &str) -> bool {
    matches!(cell, "NULL" | "\\N")
}
