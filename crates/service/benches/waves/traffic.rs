//! A day's requests, drawn from a seed.

use std::net::IpAddr;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub(crate) const MINUTE: f64 = 60.0;
pub(crate) const HOUR: f64 = 60.0 * MINUTE;
const DAY: f64 = 24.0 * HOUR;

const TAIL_DOMAINS: f64 = 20_000.0;

/// One request. Its `at` is in seconds from the start of the day, and negative for the past.
pub(crate) struct Request {
    pub(crate) kind: &'static str,
    pub(crate) at: f64,
    pub(crate) from: IpAddr,
    pub(crate) urls: Vec<String>,
}

/// Makes requests of one kind after another.
pub(crate) struct Traffic {
    rng: Xoshiro256PlusPlus,
    kind: &'static str,
    requests: Vec<Request>,
}

/// All requests in order. A kind begins with `honest` or `wave`, or is `the past`.
pub(crate) fn of_a_day(seed: u64) -> Vec<Request> {
    let mut traffic = Traffic::new(seed);
    traffic.honest();
    traffic.waves();
    traffic.evasive_waves();
    traffic.requests.sort_by(|a, b| a.at.total_cmp(&b.at));
    traffic.requests
}

impl Traffic {
    pub(crate) fn new(seed: u64) -> Self {
        Self { rng: Xoshiro256PlusPlus::seed_from_u64(seed), kind: "", requests: Vec::new() }
    }

    /// A page on one of 20,000 sites, whose popularity falls with their rank.
    pub(crate) fn tail_page(&mut self) -> String {
        let rank = TAIL_DOMAINS.powf(self.rng.random()) as u32;
        self.page(&format!("www.site{rank}.example"))
    }

    /// A page on a site that has had no link.
    pub(crate) fn unknown_page(&mut self) -> String {
        let name: u64 = self.rng.random();
        self.page(&format!("www.{name:x}.example"))
    }

    pub(crate) fn address(&mut self) -> IpAddr {
        self.rng.random::<[u8; 4]>().into()
    }

    fn honest(&mut self) {
        self.kind = "the past";
        self.crowd(30_000, -3.0 * DAY, DAY, Self::tail_page);
        self.kind = "honest: a long tail";
        self.crowd(30_000, 0.0, DAY, Self::tail_page);
        self.kind = "honest: shared hosts";
        for host in ["docs.google.com", "www.youtube.com", "github.com"] {
            self.crowd(3000, 0.0, DAY, |it| it.page(host));
        }
        self.kind = "honest: a viral story on a known site";
        self.crowd(1500, 9.0 * HOUR, 3.0 * HOUR, |it| it.page("www.site1.example"));
        self.kind = "honest: a viral story on a new site, 1 URL in 10 tracked";
        self.crowd(1500, 12.0 * HOUR, 3.0 * HOUR, |it| match it.rng.random_ratio(1, 10) {
            true => it.page("small-blog.example"),
            false => "https://small-blog.example/story".to_owned(),
        });
        self.kind = "honest: a viral story on a new site, every URL tracked";
        self.crowd(1500, 15.0 * HOUR, 3.0 * HOUR, |it| it.page("tracked-blog.example"));
        self.kind = "honest: one person's lists, and two readers";
        let person = self.address();
        for minute in [0.0, 2.0, 4.0] {
            self.list(person, 8.0 * HOUR + minute * MINUTE, 100, "my-shop.example");
        }
        self.crowd(2, 8.2 * HOUR, 0.5 * HOUR, |it| it.page("my-shop.example"));
        self.kind = "honest: a site's links before a stranger floods it";
        self.crowd(8, 19.0 * HOUR, HOUR - MINUTE, |it| it.page("victim.example"));
    }

    fn waves(&mut self) {
        self.kind = "wave: 50 lists over 40 domains at once";
        for sender in 0..50 {
            let urls = (0..100).map(|n| self.page(&format!("prize-{}.example", (sender + n) % 40)));
            let (urls, from) = (urls.collect(), self.address());
            self.push(HOUR + f64::from(sender) / 100.0, from, urls);
        }
        self.kind = "wave: 1,000 addresses in 5 minutes";
        self.crowd(1000, 2.0 * HOUR, 5.0 * MINUTE, |it| {
            let name: u32 = it.rng.random();
            it.page(&format!("{name:x}.botnet.example"))
        });
        self.kind = "wave: a tenant of a shared suffix";
        self.crowd(500, 3.0 * HOUR, 2.0 * MINUTE, |it| it.page("free-gift.github.io"));
        self.kind = "wave: the flood on that site";
        self.crowd(500, 20.0 * HOUR, MINUTE, |it| it.page("victim.example"));
        self.kind = "wave: 3 addresses at their limit";
        for _ in 0..3 {
            self.at_the_limit(4.0 * HOUR, "three.example");
        }
        self.kind = "wave: 30 new addresses each minute";
        for minute in 0..30 {
            self.crowd(30, 5.0 * HOUR + f64::from(minute) * MINUTE, 2.0, |it| {
                it.page("gusts.example")
            });
        }
        self.kind = "wave: 150 links an hour";
        self.crowd(900, 6.0 * HOUR, 6.0 * HOUR, |it| it.page("slow.example"));
    }

    /// Those that keep clear of what makes a wave.
    fn evasive_waves(&mut self) {
        self.kind = "wave, evasive: 5 addresses, one after another";
        for turn in 0..5 {
            self.at_the_limit(13.0 * HOUR + f64::from(turn) * 16.0 * MINUTE, "relay.example");
        }
        self.kind = "wave, evasive: 2 addresses";
        for _ in 0..2 {
            self.at_the_limit(16.0 * HOUR, "two.example");
        }
        self.kind = "wave, evasive: 50 links on each of 20 domains";
        for domain in 0..20 {
            self.crowd(50, 17.0 * HOUR, MINUTE, |it| it.page(&format!("thin-{domain}.example")));
        }
        self.kind = "wave, evasive: on a shared host";
        self.crowd(1000, 18.0 * HOUR, 5.0 * MINUTE, |it| it.page("sites.google.com"));
        self.kind = "wave, evasive: on a site with more old links";
        self.crowd(500, 21.0 * HOUR, 5.0 * MINUTE, |it| it.page("www.site2.example"));
    }

    /// So many people make a link each, at random times within `span`.
    fn crowd(&mut self, people: u32, start: f64, span: f64, url: impl Fn(&mut Self) -> String) {
        for _ in 0..people {
            let (at, from, url) =
                (start + span * self.rng.random::<f64>(), self.address(), url(self));
            self.push(at, from, vec![url]);
        }
    }

    /// A new address makes its day's 300 links as fast as it may.
    fn at_the_limit(&mut self, start: f64, host: &str) {
        let (from, start) = (self.address(), start + self.rng.random::<f64>());
        for link in 0..300 {
            self.list(
                from,
                start + f64::from(link / 20) * 61.0 + f64::from(link % 20) / 20.0,
                1,
                host,
            );
        }
    }

    fn list(&mut self, from: IpAddr, at: f64, links: usize, host: &str) {
        let urls = (0..links).map(|_| self.page(host)).collect();
        self.push(at, from, urls);
    }

    fn page(&mut self, host: &str) -> String {
        format!("https://{host}/page?id={:x}", self.rng.random::<u64>())
    }

    fn push(&mut self, at: f64, from: IpAddr, urls: Vec<String>) {
        self.requests.push(Request { kind: self.kind, at, from, urls });
    }
}
