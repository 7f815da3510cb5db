//! The short-link host, through its service.
#![allow(clippy::unwrap_used)]

mod caching;
mod clicks;
mod following;
mod host;
mod promptness;
mod shares;

/// Released programs may rely on these.
const _: fn() = || {
    fn keeps<T: Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    keeps::<shorthop_redirect::Options>();
};
