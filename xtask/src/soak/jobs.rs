//! Whether the background jobs still run, and have deleted nothing before its time.

use std::thread;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use serde_json::json;

use super::cluster::{Cluster, REDIRECT_NODES};
use super::greedy;
use super::ledger::{Ledger, Link};

/// A check stops at a port other than 80 and 443 before it looks up a name, so nothing calls out.
const REPORTED: &str = "http://reported.example:81/";

/// A lease lapses in 6 s.
const CHECKED_WITHIN: Duration = Duration::from_secs(20);

/// Rows of old click detail: 200 referrers on each of 300 days.
const OLD_DETAIL: u64 = 60_000;

pub(super) struct JobCheck {
    code: String,
    first_day: u64,
}

impl JobCheck {
    /// Makes a link to report, and a past: yesterday's uptime, and detail for one greedy link.
    pub(super) fn prepare(cluster: &Cluster, ledger: &mut Ledger) -> Result<Self> {
        let mut api = cluster.nodes[REDIRECT_NODES].process.client();
        let made = api.post("/v1/links", &json!({ "url": REPORTED })).json();
        let code = made["code"].as_str().context("no link was made")?.to_owned();
        ledger.attempted.insert(REPORTED.to_owned());
        ledger.links.push(Link::new(code.clone(), REPORTED.to_owned(), false));

        let first_day = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs() / 86_400;
        cluster.database.sql(&format!(
            "INSERT INTO uptime (day, up_minutes, last_minute)
                VALUES ({first_day} - 1, 1440, {first_day} * 1440 - 1);
            WITH RECURSIVE numbers (n) AS
                (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {OLD_DETAIL})
            INSERT INTO click_details (link_id, day, referrer, agent, country, clicks)
                SELECT id, {first_day} - 40 - n / 200, n % 200 || '.example', 'desktop', '', 1
                FROM links, numbers WHERE code = '{}'",
            greedy::BUSY
        ));
        Ok(Self { code, first_day })
    }

    /// Reports the link. Only the node with the lease checks reports. Returns any complaint.
    pub(super) fn run(&self, cluster: &Cluster) -> Option<String> {
        let mut api = cluster.nodes[REDIRECT_NODES].process.client();
        let reply = api.try_post("/v1/reports", &json!({ "short_url": self.code }));
        if !reply.as_ref().is_ok_and(|reply| reply.status == 202) {
            return Some(format!("a report was answered with {reply:?}"));
        }
        let began = Instant::now();
        while cluster.database.count("SELECT count(*) FROM reports WHERE finding IS NULL") > 0 {
            if began.elapsed() > CHECKED_WITHIN {
                return Some(format!("no job checked a report within {CHECKED_WITHIN:?}"));
            }
            thread::sleep(Duration::from_millis(250));
        }
        None
    }

    /// Complains of what is gone from the past, none of which is old enough to be forgotten.
    pub(super) fn check_history(&self, cluster: &Cluster) -> Vec<String> {
        // A clock that is behind dates new clicks up to 30 days back, and the old ones are older.
        let (yesterday, old) = (self.first_day - 1, self.first_day - 40);
        let kept = [
            (format!("click_details WHERE day <= {old}"), OLD_DETAIL),
            (format!("uptime WHERE day = {yesterday}"), 1),
        ];
        let complaint = |(rows, expected)| {
            let left = cluster.database.count(&format!("SELECT count(*) FROM {rows}"));
            (left != expected).then(|| format!("{left} of {expected} rows are left in {rows}"))
        };
        kept.into_iter().filter_map(complaint).collect()
    }
}
