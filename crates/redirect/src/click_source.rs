//! What a request says about its visitor, and whether it is a click.

use std::cell::RefCell;
use std::hash::BuildHasher;

use http::header::{ACCEPT_LANGUAGE, REFERER, REFERRER_POLICY, USER_AGENT};
use http::request::Parts;
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use jiff::Timestamp;
use shorthop_domain::{
    Agent, Country, Day, LinkOptions, Referrer, Software, UrlDigest, View, Visitor,
    preferred_language,
};
use shorthop_http::Client;
use shorthop_storage::{Click, ClickDetail, ClickKey, ClickSoftware, LinkId};

use crate::GeoIp;

/// The headers in which browsers admit that nobody has clicked yet.
const PURPOSE_HEADERS: [&str; 4] = ["sec-purpose", "purpose", "x-purpose", "x-moz"];

/// Where a visitor's country is learnt from.
#[derive(Debug)]
pub(crate) struct Countries {
    pub(crate) header: Option<HeaderName>,
    pub(crate) database: Option<GeoIp>,
}

pub(crate) struct ClickSource {
    software: Software,
    referrer: Referrer,
    country: Option<Country>,
    /// `false` for HEAD and prefetches, which count nowhere.
    is_counted: bool,
}

impl ClickSource {
    pub(crate) fn of(head: &Parts, client: Client, countries: &Countries) -> Self {
        // One pass costs less than a lookup for each header that is usually absent.
        let (mut agent, mut referrer, mut country): (&[u8], &[u8], &[u8]) = Default::default();
        let mut is_counted = head.method == Method::GET;
        for (name, value) in &head.headers {
            if name == USER_AGENT {
                agent = value.as_bytes();
            } else if name == REFERER {
                referrer = value.as_bytes();
            } else if Some(name) == countries.header.as_ref() && client.via_trusted_proxy() {
                country = value.as_bytes();
            } else if PURPOSE_HEADERS.contains(&name.as_str()) && is_speculative(value.as_bytes()) {
                is_counted = false;
            }
        }
        let software = classify(agent);
        let referrer = Referrer::parse(if software.agent == Agent::Bot { &[] } else { referrer });
        let country = Country::parse(country)
            .or_else(|| countries.database.as_ref()?.country_of(client.address()));
        Self { software, referrer, country, is_counted }
    }

    /// Whether it counts towards a cap.
    pub(crate) fn is_click(&self) -> bool {
        self.is_counted && self.software.agent != Agent::Bot
    }

    /// As much of the visitor as `options` ask about.
    pub(crate) fn visitor<'a>(&self, head: &'a Parts, options: &LinkOptions) -> Visitor<'a> {
        let mut visitor = Visitor::asking_for(View::Redirect);
        if options.forward_query {
            visitor.query = head.uri.query().unwrap_or_default();
        }
        if !options.routes.is_empty() {
            let languages = head.headers.get(ACCEPT_LANGUAGE).and_then(|it| it.to_str().ok());
            visitor.language = languages.and_then(preferred_language).unwrap_or_default();
            (visitor.device, visitor.system) = (self.software.agent, Some(self.software.system));
            (visitor.country, visitor.draw) = (self.country, rand::random_range(..Visitor::DRAWS));
        }
        visitor
    }

    /// What is kept, if it counts. Of a bot that is only the day, and the software only where there
    /// is a `destination`.
    pub(crate) fn on(
        self,
        link: LinkId,
        destination: Option<UrlDigest>,
        now: Timestamp,
    ) -> Option<Click> {
        let Software { agent, system, browser } = self.software;
        let is_person = agent != Agent::Bot;
        let country = self.country.filter(|_| is_person);
        let detail = Some(ClickDetail { day: Day::of(now), referrer: self.referrer, country });
        let software = destination.filter(|_| is_person);
        let software = software.map(|destination| ClickSoftware { destination, system, browser });
        let key = ClickKey { link, agent, detail };
        self.is_counted.then_some(Click { key, software, is_in_total: false })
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
fn classify(header: &[u8]) -> Software {
    const SLOTS: usize = 256;
    const LONGEST: usize = 512;
    thread_local! {
        static SEEN: RefCell<Vec<(Vec<u8>, Software)>> =
            RefCell::new(vec![(Vec::new(), Software::UNKNOWN); SLOTS]);
    }
    if header.len() > LONGEST {
        return Software::classify(header);
    }
    SEEN.with_borrow_mut(|seen| {
        let slot = foldhash::fast::FixedState::default().hash_one(header) as usize % SLOTS;
        let (known, software) = &mut seen[slot];
        if known != header {
            header.clone_into(known);
            *software = Software::classify(header);
        }
        *software
    })
}

fn is_speculative(purpose: &[u8]) -> bool {
    let has = |word: &[u8]| purpose.windows(word.len()).any(|part| part.eq_ignore_ascii_case(word));
    has(b"prefetch") || has(b"preview")
}
