//! What the greedy client sends.

use serde_json::json;

use super::{BUSY, EDITED, LINKS, LONG, http2, longest_url};
use crate::soak::cluster::REDIRECT_NODES;

const BROWSER: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";

// The nodes with HTTPS get HTTP/2, and the others the tactics that need many connections.
const REDIRECTS: usize = 0;
const SECURE_REDIRECTS: usize = 1;
const API: usize = REDIRECT_NODES;
const SECURE_API: usize = REDIRECT_NODES + 1;

/// A burst of connections to one node, which each send something and then only stay open.
pub(super) struct Tactic {
    pub(super) name: &'static str,
    /// They take turns.
    pub(super) nodes: &'static [usize],
    pub(super) connections: usize,
    pub(super) held_seconds: u64,
    /// What to send, given the key and a number that never repeats.
    pub(super) bytes: fn(&str, usize) -> Vec<u8>,
    /// What one such connection gets from an idle node, or else the tactic misses its aim.
    pub(super) gets: &'static str,
}

pub(super) const TACTICS: [Tactic; 9] = [
    Tactic {
        name: "unread previews",
        nodes: &[SECURE_REDIRECTS],
        connections: 40,
        held_seconds: 120,
        bytes: |_, _| http2::stalled_requests("GET", &format!("/{LONG}+")),
        gets: "HTTP/2",
    },
    Tactic {
        name: "unsent bodies",
        nodes: &[SECURE_API],
        connections: 102,
        held_seconds: 12,
        bytes: |_, _| http2::stalled_requests("POST", "/v1/links"),
        gets: "HTTP/2",
    },
    Tactic {
        name: "unfinished heads",
        nodes: &[REDIRECTS, API],
        connections: 2000,
        held_seconds: 5,
        bytes: |_, _| format!("GET / HTTP/1.1\r\nX-Filler: {}", "a".repeat(64_000)).into(),
        gets: "closed",
    },
    Tactic {
        name: "wrong keys",
        nodes: &[API],
        connections: 2000,
        held_seconds: 3,
        bytes: |_, number| request("GET /v1/account", &bearer(&format!("shk_{number:048}")), ""),
        gets: "401",
    },
    Tactic {
        name: "statistics",
        nodes: &[API],
        connections: 300,
        held_seconds: 3,
        bytes: |key, _| request(&format!("GET /v1/account/links/{BUSY}/stats"), &bearer(key), ""),
        gets: "200",
    },
    Tactic {
        name: "edits",
        nodes: &[API],
        connections: 100,
        held_seconds: 3,
        bytes: |key, number| {
            let body = json!({ "url": longest_url(number) }).to_string();
            request(&format!("PATCH /v1/account/links/{EDITED}"), &bearer(key), &body)
        },
        gets: "200",
    },
    Tactic {
        name: "referrers",
        nodes: &[REDIRECTS],
        connections: LINKS,
        held_seconds: 3,
        bytes: |_, number| {
            let visit = |turn| {
                let host = format!("{number:056}.{turn:056}.{0}.{0}.example", "a".repeat(58));
                let headers = format!("User-Agent: {BROWSER}\r\nReferer: https://{host}/");
                request(&format!("GET /greedy-{}", number % LINKS), &headers, "")
            };
            (0..20).flat_map(visit).collect()
        },
        gets: "302",
    },
    Tactic {
        name: "previews",
        nodes: &[REDIRECTS],
        connections: 600,
        held_seconds: 3,
        bytes: |_, number| request(&format!("GET /greedy-{}+", number % LINKS), "Accept: */*", ""),
        gets: "200",
    },
    Tactic {
        name: "unknown codes",
        nodes: &[REDIRECTS],
        connections: 2000,
        held_seconds: 3,
        bytes: |_, number| request(&format!("GET /unknown-{number}"), "Accept: */*", ""),
        gets: "404",
    },
];

fn request(line: &str, headers: &str, body: &str) -> Vec<u8> {
    let length = body.len();
    format!(
        "{line} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\nContent-Length: {length}\r\n\r\n{body}"
    )
    .into()
}

fn bearer(key: &str) -> String {
    format!("Authorization: Bearer {key}")
}
