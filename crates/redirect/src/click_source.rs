//! What a request says about its visitor, and whether it is a click.

use std::cell::RefCell;
use std::hash::BuildHasher;

use http::header::{REFERER, REFERRER_POLICY, USER_AGENT};
use http::{HeaderMap, HeaderName, HeaderValue, Method, Request};
use jiff::Timestamp;
use shorthop_domain::{Agent, Country, Day, Referrer};
use shorthop_http::Client;
use shorthop_storage::{ClickDetail, ClickKey, LinkId};

/// The headers in which browsers admit that nobody has clicked yet.
const PURPOSE_HEADERS: [&str; 4] = ["sec-purpose", "purpose", "x-purpose", "x-moz"];

pub(crate) struct ClickSource {
    agent: Agent,
    referrer: Referrer,
    country: Option<Country>,
}

impl ClickSource {
    /// `None` for HEAD and prefetches, which count nowhere. Of a bot, only the day is kept.
    pub(crate) fn of<B>(request: &Request<B>, country_header: Option<&HeaderName>) -> Option<Self> {
        // One pass costs less than a lookup for each header that is usually absent.
        let (mut agent, mut referrer, mut country): (&[u8], &[u8], &[u8]) = Default::default();
        for (name, value) in request.headers() {
            if name == USER_AGENT {
                agent = value.as_bytes();
            } else if name == REFERER {
                referrer = value.as_bytes();
            } else if Some(name) == country_header
                && Client::of(request.extensions()).via_trusted_proxy()
            {
                country = value.as_bytes();
            } else if PURPOSE_HEADERS.contains(&name.as_str()) && is_speculative(value.as_bytes()) {
                return None;
            }
        }
        let agent = classify(agent);
        if agent == Agent::Bot {
            (referrer, country) = Default::default();
        }
        let source =
            Self { agent, referrer: Referrer::parse(referrer), country: Country::parse(country) };
        (request.method() == Method::GET).then_some(source)
    }

    pub(crate) fn on(self, link: LinkId, now: Timestamp) -> ClickKey {
        let detail =
            ClickDetail { day: Day::of(now), referrer: self.referrer, country: self.country };
        ClickKey { link, agent: self.agent, detail: Some(detail) }
    }
}

/// Marks a redirect that was not counted, so that a browser asks again when someone does click.
///
/// Chromium would reuse a prefetched redirect whatever its `Cache-Control` says. But it gives up a
/// prefetch that is sent on to another site under this policy, which it does not count as strict.
pub(crate) fn end_prefetch(headers: &mut HeaderMap) {
    headers.insert(REFERRER_POLICY, const { HeaderValue::from_static("origin") });
}

/// Most clicks come from a few hundred agents, so each thread remembers its latest verdicts. Two
/// agents that share a slot only take turns in it.
fn classify(header: &[u8]) -> Agent {
    const SLOTS: usize = 256;
    const LONGEST: usize = 512;
    thread_local! {
        static SEEN: RefCell<Vec<(Vec<u8>, Agent)>> = RefCell::new(vec![(Vec::new(), Agent::Bot); SLOTS]);
    }
    if header.len() > LONGEST {
        return Agent::classify(header);
    }
    SEEN.with_borrow_mut(|seen| {
        let slot = foldhash::fast::FixedState::default().hash_one(header) as usize % SLOTS;
        let (known, agent) = &mut seen[slot];
        if known != header {
            header.clone_into(known);
            *agent = Agent::classify(header);
        }
        *agent
    })
}

fn is_speculative(purpose: &[u8]) -> bool {
    let has = |word: &[u8]| purpose.windows(word.len()).any(|part| part.eq_ignore_ascii_case(word));
    has(b"prefetch") || has(b"preview")
}
