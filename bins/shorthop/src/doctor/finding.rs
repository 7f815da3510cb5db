//! What a check reports.

/// Sentences about one thing.
pub(super) enum Finding {
    Fine(String),
    /// It may be meant, or cannot be told from here.
    Note(String),
    Problem(String),
}

pub(super) type Findings = anyhow::Result<Vec<Finding>>;

pub(super) fn needs_database() -> Findings {
    Ok(vec![Finding::Note("Not checked, since the database cannot be opened.".to_owned())])
}
