//! The released examples, which only have to compile.
#![allow(dead_code)]

#[rustfmt::skip]
#[path = "../../released/1/examples/classify_agents.rs"]
mod classify_agents;
#[rustfmt::skip]
#[path = "../../released/1/examples/create_links.rs"]
mod create_links;
#[rustfmt::skip]
#[path = "../../released/1/examples/expand.rs"]
mod expand;
#[rustfmt::skip]
#[path = "../../released/1/examples/inside_axum.rs"]
mod inside_axum;
#[rustfmt::skip]
#[path = "../../released/1/examples/limit_logins.rs"]
mod limit_logins;
