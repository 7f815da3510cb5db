//! What an import did.

use std::collections::BTreeMap;
use std::fmt;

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
    rejections: BTreeMap<Problem, Rejections>,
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

    pub(crate) fn reject(&mut self, problem: Problem, line: u64, reason: &str) {
        let none_yet = Rejections { count: 0, first: (u64::MAX, String::new()) };
        let rejections = self.rejections.entry(problem).or_insert(none_yet);
        rejections.count += 1;
        if line < rejections.first.0 {
            rejections.first = (line, reason.to_owned());
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Read {}.", self.layout)?;
        write!(f, "{:>9} imported", self.imported)?;
        if self.with_random_code > 0 {
            write!(f, ", {} of them with a random code", self.with_random_code)?;
        }
        write!(f, "\n{:>9} already there\n{:>9} rejected", self.already_there, self.rejected())?;
        for (problem, Rejections { count, first: (line, reason) }) in &self.rejections {
            write!(f, "\n{count:>13} {problem}, first on line {line}: {reason}")?;
        }
        Ok(())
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
        })
    }
}
