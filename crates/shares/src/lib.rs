//! Bounds that no single client can use up. This is shared by Shorthop's crates, and is no API.
//!
//! A client gets another place only while it holds fewer than remain free. One that is alone gets
//! half, so that a proxy or an office does not notice, and whoever comes next always finds room.

mod holder;
mod shares;
mod turns;

#[doc(hidden)]
pub use self::{
    holder::Holder,
    shares::{Share, Shares},
    turns::{Busy, Turn, TurnLimits, Turns},
};
