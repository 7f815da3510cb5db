//! Signing in, and the links of whoever has.

mod chart;
pub(crate) mod delete;
pub(crate) mod edit;
mod edit_form;
pub(crate) mod link;
pub(crate) mod list;
pub(crate) mod session;
pub(crate) mod tags;
