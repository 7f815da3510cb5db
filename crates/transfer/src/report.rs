//! What an import did.

use std::collections::BTreeMap;
use std::fmt;

use shorthop_domain::BaseUrl;
use shorthop_storage::dump::ImportedLink;

use crate::read::{Counts, Findings};

/// How many of the columns that are not kept its first line names.
const DROPPED_IN_FIRST_LINE: usize = 12;
const SAMPLES: usize = 5;

/// The counts of an import. It displays as a summary for people.
///
/// It counts links, and a row with two codes is two links.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// How the file was understood.
    pub(crate) layout: String,
    pub(crate) imported: u64,
    pub(crate) with_random_code: u64,
    pub(crate) already_there: u64,
    /// Those among them that are not the importing account's.
    pub(crate) not_the_accounts: u64,
    pub(crate) findings: Findings,
    /// What rows lost besides whole columns, after they were read.
    pub(crate) trimmed: Counts,
    /// The old hosts that are no branded domains here.
    pub(crate) hosts: Counts,
    /// The branded domains that are not the importing account's.
    pub(crate) others_domains: Counts,
    rejections: BTreeMap<Problem, Rejections>,
    /// The first new links, by line.
    samples: BTreeMap<u64, Sample>,
}

/// A new link, as a preview shows it.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    /// `None` for a random code.
    pub short_url: Option<String>,
    pub url: String,
    pub labels: shorthop_domain::LinkLabels,
    pub options: shorthop_domain::LinkOptions,
    pub clicks: u64,
}

/// Why a row was not kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Problem {
    /// A link to somewhere else has its code.
    CodeTaken,
    /// The service keeps its code for itself.
    ReservedCode,
    /// No link can have its code.
    ImpossibleCode,
    /// Another row has its code in another letter case, and leads elsewhere.
    CaseCollision,
    /// Its destination is missing, malformed, private, or one of our own short links.
    BadUrl,
    /// Its destination is listed or blocked.
    UnsafeUrl,
    /// It asked visitors for a password.
    PasswordProtected,
    /// It was banned.
    Banned,
    /// Its status is not active.
    NotActive,
    /// One of its dates, or its count of clicks, cannot be read.
    BadValue,
    /// It has more cells than the header.
    Misaligned,
    /// The file breaks off in it.
    CutShort,
    /// It is, or belongs to, an account whose name or key a different account has.
    AccountConflict,
    /// It sent some visitors elsewhere, by rules that cannot be kept.
    RedirectRules,
    /// It has routes or a cap, and the account's tier has neither.
    #[doc(hidden)]
    NotInTier,
    /// The account's allowance of new links ran out before it.
    #[doc(hidden)]
    OverAllowance,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Rejections {
    count: u64,
    /// The earliest line, and its reason.
    first: (u64, String),
}

impl Report {
    /// Links that are new, or in a dry run would be.
    pub fn imported(&self) -> u64 {
        self.imported
    }

    /// Links that were there with the same code and destination, and were left as they are.
    pub fn already_there(&self) -> u64 {
        self.already_there
    }

    /// Links and accounts that were not kept.
    pub fn rejected(&self) -> u64 {
        self.problems().map(|(_, count)| count).sum()
    }

    /// How many were not kept, for each problem that any had.
    pub fn problems(&self) -> impl Iterator<Item = (Problem, u64)> {
        self.rejections.iter().map(|(problem, rejections)| (*problem, rejections.count))
    }

    pub(crate) fn offer_sample(&mut self, line: u64, sample: impl FnOnce() -> Sample) {
        if self.samples.len() < SAMPLES || self.samples.keys().any(|&kept| line < kept) {
            self.samples.entry(line).or_insert_with(sample);
            if self.samples.len() > SAMPLES {
                self.samples.pop_last();
            }
        }
    }

    pub(crate) fn reject(&mut self, problem: Problem, line: u64, reason: &str) {
        let none_yet = Rejections { count: 0, first: (u64::MAX, String::new()) };
        let rejections = self.rejections.entry(problem).or_insert(none_yet);
        rejections.count += 1;
        if line < rejections.first.0 {
            rejections.first = (line, reason.to_owned());
        }
    }
}

#[doc(hidden)]
impl Report {
    /// How the file was understood, as in "Read …".
    pub fn layout(&self) -> &str {
        &self.layout
    }

    pub fn samples(&self) -> impl Iterator<Item = &Sample> {
        self.samples.values()
    }

    /// Each problem with its count, and the line and the reason of its first row.
    pub fn first_problems(&self) -> impl Iterator<Item = (Problem, u64, u64, &str)> {
        self.rejections.iter().map(|(problem, it)| (*problem, it.count, it.first.0, &*it.first.1))
    }

    /// What rows had that is not kept, and how many had it.
    pub fn not_kept(&self) -> impl Iterator<Item = (String, u64)> {
        let Findings { dropped, trimmed, .. } = &self.findings;
        let columns = dropped.named.iter().map(|(name, rows)| (format!("{name:?}"), *rows));
        columns.chain(trimmed.named.iter().chain(&self.trimmed.named).cloned())
    }

    /// The old hosts that are no branded domains here, with the number of links on each.
    pub fn dropped_hosts(&self) -> &[(String, u64)] {
        &self.hosts.named
    }

    /// What else whoever imports the file should know, a sentence or two each.
    pub fn warnings(&self) -> Vec<String> {
        let Findings { warning, other_sheets, dropped, .. } = &self.findings;
        let others = self.not_the_accounts;
        let warnings = [
            self.findings.missing_pages(),
            warning.map(str::to_owned),
            (!other_sheets.is_empty()).then(|| {
                let names = Vec::from_iter(other_sheets.iter().map(|name| format!("{name:?}")));
                format!("Only one sheet is read, and not {}.", names.join(", "))
            }),
            dropped.has_more.then(|| "More columns are not kept than are listed.".to_owned()),
            (others > 0).then(|| {
                format!("Of the links that are already there, {others} belong to another account or to none, and stay so.")
            }),
        ];
        let domains = self.others_domains.named.iter().map(|(domain, links)| {
            format!(
                "The domain {domain} is another account's, and {links} of these links are on it."
            )
        });
        warnings.into_iter().flatten().chain(domains).collect()
    }
}

impl Report {
    /// The warnings and the dropped hosts, each on a new line.
    pub(crate) fn write_notes(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.hosts.named.is_empty() {
            f.write_str("\nThese hosts are no branded domains here, so their links share the instance's own codes:")?;
            for (host, links) in &self.hosts.named {
                write!(f, "\n{links:>13} on {}", host.escape_debug())?;
            }
            f.write_str(if self.hosts.has_more { "\n              and more" } else { "" })?;
            f.write_str(
                "\nTo keep a host's links apart, with codes such as help or 2026/menu.pdf, run \
                 `shorthop domains add HOST` before importing. --domain HOST puts all on one.",
            )?;
        }
        self.warnings().iter().try_for_each(|warning| write!(f, "\n{warning}"))
    }
}

impl Sample {
    pub(crate) fn of(link: &ImportedLink, short_base: &BaseUrl) -> Self {
        Self {
            short_url: link.code.as_ref().map(|code| code.short_url(short_base)),
            url: link.destination.to_string(),
            labels: link.labels.clone(),
            options: link.options.clone(),
            clicks: link.clicks,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Read {}", self.layout)?;
        let dropped = &self.findings.dropped.named;
        for (index, (name, _)) in dropped.iter().take(DROPPED_IN_FIRST_LINE).enumerate() {
            write!(f, "{} {name:?}", if index == 0 { "; not kept:" } else { "," })?;
        }
        f.write_str(if dropped.len() > DROPPED_IN_FIRST_LINE { " and more" } else { "" })?;
        write!(f, ".\n{:>9} imported", self.imported)?;
        if self.with_random_code > 0 {
            write!(f, ", {} of them with a random code", self.with_random_code)?;
        }
        write!(f, "\n{:>9} already there\n{:>9} rejected", self.already_there, self.rejected())?;
        for (problem, Rejections { count, first: (line, reason) }) in &self.rejections {
            write!(f, "\n{count:>13} {problem}, first on line {line}: {reason}")?;
        }
        for (index, (what, rows)) in self.not_kept().enumerate() {
            f.write_str(if index == 0 {
                "\nNot kept, by the number of rows that had it:"
            } else {
                ""
            })?;
            write!(f, "\n{rows:>13} {what}")?;
        }
        self.write_notes(f)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CodeTaken => "code taken",
            Self::ReservedCode => "reserved code",
            Self::ImpossibleCode => "impossible code",
            Self::CaseCollision => "case collision",
            Self::BadUrl => "bad URL",
            Self::UnsafeUrl => "unsafe URL",
            Self::PasswordProtected => "password-protected",
            Self::Banned => "banned",
            Self::NotActive => "not active",
            Self::BadValue => "bad date or count",
            Self::Misaligned => "too many cells",
            Self::CutShort => "cut short",
            Self::AccountConflict => "account conflict",
            Self::RedirectRules => "redirect rules",
            Self::NotInTier => "not in the tier",
            Self::OverAllowance => "over the allowance",
        })
    }
}
