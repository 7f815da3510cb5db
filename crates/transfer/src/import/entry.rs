//! From a row's cells to the links that it asks for.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use shorthop_domain::{Code, Destination, DomainName, Refusal};
use shorthop_storage::KnownDomains;

use crate::error::{Error, Result};
use crate::read::{Row, TimeError, read_count, read_time};
use crate::rejects::{Rejection, Tally};
use crate::{DateOrder, Problem};

/// The words, and the HTTP statuses, with which files say that a link works.
const ACTIVE: &str = "active enabled live published ok on yes true 1 200 301 302 303 307 308";

/// One link that a file asks for.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) line: u64,
    pub(super) code: Option<String>,
    /// The branded domain that its old short link was on.
    pub(super) domain: Option<DomainName>,
    /// A hash of [`Row::old_host`], which tells one code on two hosts from one link listed twice.
    pub(super) old_host: u32,
    pub(super) url: String,
    pub(super) created_at: Option<Timestamp>,
    pub(super) expires_at: Option<Timestamp>,
    pub(super) clicks: u64,
    /// It has been rejected, and stays only so that its visitors are not sent to another row's page.
    pub(super) rejected: bool,
}

/// What reading a row depends on.
pub(super) struct Reading<'a> {
    pub(super) destination: &'a dyn Fn(&str) -> Result<Destination, Refusal>,
    /// The path of our short base, which stands before the code in a short link of ours.
    pub(super) base_path: &'a str,
    pub(super) date_order: Option<DateOrder>,
    pub(super) domains: &'a KnownDomains,
}

impl Entry {
    /// Equal for entries that want the same place. Those without a code sort last, so that no random
    /// code takes one that the file asks for.
    pub(super) fn key(&self) -> String {
        match self.full_code() {
            Some(code) => code.key(),
            None => format!("~{} {:?}", self.url, self.expires_at),
        }
    }

    pub(super) fn full_code(&self) -> Option<Code> {
        self.code.as_ref().map(|code| Code::from_stored(self.domain.as_ref(), code))
    }

    pub(super) fn into_row(self) -> Row {
        let text = |time: Option<Timestamp>| time.map(|it| it.to_string()).unwrap_or_default();
        Row {
            line: self.line,
            code: cell_for(self.domain.as_ref(), self.code.unwrap_or_default()),
            url: self.url,
            created_at: text(self.created_at),
            clicks: self.clicks.to_string(),
            expires_at: text(self.expires_at),
            ..Row::default()
        }
    }
}

impl Reading<'_> {
    /// Gives `keep` an entry for each code of `row`. Its clicks go with the first alone.
    pub(super) fn entries(
        &self,
        mut row: Row,
        tally: &mut Tally,
        mut keep: impl FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        let second_code = std::mem::take(&mut row.second_code);
        let mut second = None;
        if row.code.is_empty() {
            row.code = second_code;
        } else if !second_code.is_empty() && second_code != row.code {
            second = Some(Row { code: second_code, clicks: String::new(), ..row.clone() });
        }
        for row in [Some(row), second].into_iter().flatten() {
            let old_host =
                BuildHasherDefault::<DefaultHasher>::new().hash_one(&row.old_host) as u32;
            let domain = self.domains.get(&row.old_host).map(|domain| domain.name.clone());
            let mut entry = Entry { line: row.line, domain, old_host, ..Entry::default() };
            if let Err(rejection) = self.fill(&mut entry, &row)? {
                entry.rejected = true;
                let code = cell_for(entry.domain.as_ref(), row.code);
                tally.reject(Row { code, ..row }, rejection)?;
            }
            if !entry.rejected || entry.code.is_some() {
                keep(entry)?;
            }
        }
        Ok(())
    }

    /// The code and the destination are filled in as far as they can be, even for a rejected row.
    fn fill(&self, entry: &mut Entry, row: &Row) -> Result<Result<(), Rejection>> {
        let code = match &entry.domain {
            Some(domain) => branded_code(domain, &row.code).map(Some),
            None => self.code(&row.code),
        };
        let code = code.map(|code| entry.code = code);
        let url = self.url(&row.url).map(|url| entry.url = url);
        let created_at = self.time(row.line, &row.created_at)?.map(|time| entry.created_at = time);
        let expires_at = self.time(row.line, &row.expires_at)?.map(|time| entry.expires_at = time);
        let clicks = read_count(&row.clicks).map(|clicks| entry.clicks = clicks).ok_or_else(|| {
            Rejection::new(Problem::BadValue, format!("{} is not a count.", quoted(&row.clicks)))
        });
        Ok(status(&row.status).and(url).and(code).and(created_at).and(expires_at).and(clicks))
    }

    fn code(&self, cell: &str) -> Result<Option<String>, Rejection> {
        let under_base = cell.strip_prefix(self.base_path).and_then(|rest| rest.strip_prefix('/'));
        match Code::parse(under_base.unwrap_or(cell)) {
            None if cell.is_empty() => Ok(None),
            Some(code) if !code.is_reserved() => Ok(Some(code.to_string())),
            _ => Err(unusable_code(cell)),
        }
    }

    fn url(&self, cell: &str) -> Result<String, Rejection> {
        if cell.contains('\u{fffd}') {
            return Err(Rejection::new(Problem::BadUrl, "The URL has a damaged character."));
        }
        let destination = (self.destination)(cell);
        let destination =
            destination.map_err(|it| Rejection::new(Problem::BadUrl, it.message()))?;
        Ok(destination.as_str().to_owned())
    }

    /// An ambiguous date stops the import, since one answer settles every row.
    fn time(&self, line: u64, cell: &str) -> Result<Result<Option<Timestamp>, Rejection>> {
        match read_time(cell, self.date_order) {
            Ok(time) => Ok(Ok(time)),
            Err(TimeError::Ambiguous) => {
                Err(Error::AmbiguousDate { line, value: cell.chars().take(80).collect() })
            }
            Err(TimeError::Unreadable) => {
                let reason = format!("{} is not a date like 2024-01-31 09:30.", quoted(cell));
                Ok(Err(Rejection::new(Problem::BadValue, reason)))
            }
        }
    }
}

/// A code that was cut from a short URL is percent-encoded.
fn branded_code(domain: &DomainName, cell: &str) -> Result<String, Rejection> {
    let why =
        match Code::parse_alias_on(Some(domain), &percent_decode_str(cell).decode_utf8_lossy()) {
            Ok(Some(code)) => return Ok(code.to_string()),
            Ok(None) => "A row for a branded domain needs a code.".to_owned(),
            Err(error) => error.to_string(),
        };
    Err(Rejection::new(Problem::ImpossibleCode, format!("{} on {domain}: {why}", quoted(cell))))
}

/// A rejected row keeps its domain, or importing it again would put it on another.
fn cell_for(domain: Option<&DomainName>, code: String) -> String {
    match domain {
        Some(domain) => format!("https://{domain}/{code}"),
        None => code,
    }
}

/// Why no link may have `code`.
pub(super) fn unusable_code(code: &str) -> Rejection {
    let (problem, rule) = match Code::parse(code) {
        Some(_) => (Problem::ReservedCode, "is kept for the service's own pages"),
        None => (Problem::ImpossibleCode, "is not 1 to 64 of the letters A to Z, digits, - and _"),
    };
    Rejection::new(problem, format!("{} {rule}.", quoted(code)))
}

fn status(cell: &str) -> Result<(), Rejection> {
    if cell.is_empty() || ACTIVE.split(' ').any(|word| word.eq_ignore_ascii_case(cell)) {
        return Ok(());
    }
    Err(match cell {
        Row::BANNED => Rejection::new(Problem::Banned, "The link was banned."),
        Row::PROTECTED => {
            Rejection::new(Problem::PasswordProtected, "Here the link would be open to everyone.")
        }
        Row::MISALIGNED => Rejection::new(
            Problem::Misaligned,
            "The row has more cells than the header. Put quotes around a cell with a separator.",
        ),
        Row::CUT_SHORT => {
            Rejection::new(Problem::CutShort, "The file ends in the middle of this row.")
        }
        _ => Rejection::new(Problem::NotActive, format!("Its status is {}.", quoted(cell))),
    })
}

/// The start of a cell, in a form that cannot act on a terminal.
fn quoted(cell: &str) -> String {
    format!("{:?}", cell.chars().take(80).collect::<String>())
}
