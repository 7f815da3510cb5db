//! The operator's console. Destinations appear here only as text: they may be what was reported.

mod action;
pub(crate) mod links;
pub(crate) mod queue;
pub(crate) mod rules;
