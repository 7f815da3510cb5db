//! Why a row may not be published, as the words that the rejects file keeps in its `status`.

use crate::Problem;
use crate::rejection::{Rejection, quoted};

/// The words, and the HTTP statuses, with which files say that a link works.
const ACTIVE: &str = "active enabled live published ok on yes y true t 1 200 301 302 303 307 308";

/// The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Closing {
    Misaligned,
    CutShort,
    Banned,
    Protected,
    Disabled,
    MarkedUnsafe,
    /// A column that would stop the import has something in a row that is misaligned.
    Doubted,
    HasRules,
}

impl Closing {
    const WORDS: [(Self, &str); 8] = [
        (Self::Misaligned, "misaligned"),
        (Self::CutShort, "cut short"),
        (Self::Banned, "banned"),
        (Self::Protected, "password-protected"),
        (Self::Disabled, "disabled"),
        (Self::MarkedUnsafe, "marked unsafe"),
        (Self::Doubted, "perhaps restricted"),
        (Self::HasRules, "has redirect rules"),
    ];

    pub(crate) fn word(self) -> &'static str {
        Self::WORDS[self as usize].1
    }

    pub(crate) fn rejection(self) -> Rejection {
        let (problem, reason) = match self {
            Self::Misaligned => (
                Problem::Misaligned,
                "The row has more cells than the header. Put quotes around a cell with a separator.",
            ),
            Self::CutShort => (Problem::CutShort, "The file ends in the middle of this row."),
            Self::Banned => (Problem::Banned, "The link was banned."),
            Self::Protected => {
                (Problem::PasswordProtected, "Here the link would be open to everyone.")
            }
            Self::HasRules => (
                Problem::RedirectRules,
                "It sent some visitors elsewhere, by rules that the file lacks or that cannot be kept.",
            ),
            Self::Disabled | Self::MarkedUnsafe | Self::Doubted => return not_active(self.word()),
        };
        Rejection::new(problem, reason)
    }
}

/// Every reason is named, so that whoever mends one and clears the cell has seen the others.
pub(super) fn combine(mut closings: Vec<Closing>, own: String) -> String {
    if closings.is_empty() {
        return own;
    }
    closings.sort_unstable();
    closings.dedup();
    let mut words = Vec::from_iter(closings.iter().map(|closing| closing.word()));
    if !is_active(&own) {
        words.insert(words.len() - usize::from(closings.contains(&Closing::HasRules)), &own);
    }
    words.join(", ")
}

pub(crate) fn check(status: &str) -> Result<(), Rejection> {
    let first = status.split(", ").next().unwrap_or(status);
    match Closing::WORDS.iter().find(|(_, word)| *word == first) {
        Some((closing, _)) => Err(closing.rejection()),
        None if is_active(status) => Ok(()),
        None => Err(not_active(status)),
    }
}

/// In a file of redirects, `301!` holds even where a page has the path.
fn is_active(status: &str) -> bool {
    let word = status.trim_end_matches('!');
    status.is_empty() || ACTIVE.split(' ').any(|active| active.eq_ignore_ascii_case(word))
}

fn not_active(status: &str) -> Rejection {
    Rejection::new(Problem::NotActive, format!("Its status is {}.", quoted(status)))
}
