//! Why a row is not kept.

use crate::Problem;

/// A problem, and a sentence about it.
#[derive(Clone, Debug)]
pub(crate) struct Rejection(pub(crate) Problem, pub(crate) String);

impl Rejection {
    pub(crate) fn new(problem: Problem, reason: impl Into<String>) -> Self {
        Self(problem, reason.into())
    }

    pub(crate) fn code_taken() -> Self {
        Self::new(Problem::CodeTaken, "A link to somewhere else has this code.")
    }
}

/// The start of a cell, in a form that cannot act on a terminal.
pub(crate) fn quoted(cell: &str) -> String {
    format!("{:?}", cell.chars().take(80).collect::<String>())
}
