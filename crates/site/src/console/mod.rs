//! The operator's console. Destinations appear here only as text: they may be what was reported.

pub(crate) mod action;
pub(crate) mod links;
mod notices;
pub(crate) mod queue;
pub(crate) mod rules;
