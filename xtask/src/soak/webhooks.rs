//! Holding what a webhook has received against the database.

use std::collections::HashMap;
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::Value;

use super::cluster::Cluster;
use super::greedy;
use super::namespace::{RECEIVER, TARPIT};
use super::receiver::{self, Received};

const EVENTS: &str = "link.created,link.updated,link.disabled,link.enabled,link.clicked";

/// Each event, and the entries of a link's history that it is owed for.
const OWED: [(&str, &str); 3] =
    [("link.updated", "relabelled"), ("link.disabled", "held"), ("link.enabled", "released")];

/// The link that the operator keeps changing. The other audits pass over its site.
const CHANGED: &str = "changed";

/// Enough for a message's fourth attempt.
const PATIENCE: Duration = Duration::from_secs(180);

/// The honest account has a webhook that works, and one whose receiver never answers.
pub(super) struct WebhookCheck {
    received: Arc<Mutex<Received>>,
    /// The links up to this id are older than the webhook.
    after: String,
    _tarpit: TcpListener,
}

/// One of the account's links, as the database has it.
struct Owned {
    code: String,
    /// How many of each of [`OWED`] its history has.
    changes: [u64; 3],
    /// Its folded clicks, without those that are yet to be queued. A capped link's total may have more.
    clicks_told: u64,
}

impl WebhookCheck {
    pub(super) fn prepare(cluster: &Cluster) -> Result<Self> {
        let (received, _tarpit) = (receiver::start(RECEIVER)?, TcpListener::bind((TARPIT, 80))?);
        for url in [RECEIVER, TARPIT].map(|address| format!("http://{address}/")) {
            cluster.operator.cli(&[
                "webhooks",
                "add",
                &url,
                "--account",
                "soak",
                "--events",
                EVENTS,
            ]);
        }
        let after =
            cluster.database.sql("SELECT coalesce(max(id), 0) FROM links").concat().concat();
        let url = format!("{}{CHANGED}", greedy::SITE);
        cluster.operator.cli(&["links", "create", &url, "--alias", CHANGED, "--account", "soak"]);
        Ok(Self { received, after, _tarpit })
    }

    /// Causes the events that the clients do not, for the next faults to catch on their way.
    pub(super) fn change_a_link(&self, cluster: &Cluster) {
        let operator = cluster.operator.clone().set("database-url", cluster.database.url());
        operator.cli(&["links", "edit", CHANGED, "--title", &rand::random::<u64>().to_string()]);
        for verb in ["disable", "enable"] {
            operator.cli(&["links", verb, CHANGED]);
        }
    }

    /// A failover can undo the note that clicks were told, so with `may_repeat` there may be more.
    pub(super) fn audit(&self, cluster: &Cluster, may_repeat: bool) -> Vec<String> {
        let began = Instant::now();
        // Clicks that are yet to be told are not owed, so a further message must show that they move.
        let about_clicks = |received: &Received| {
            received.messages.values().filter(|it| it["type"] == "link.clicked").count()
        };
        let earlier = about_clicks(&self.received.lock());
        while began.elapsed() < PATIENCE {
            let before = self.received.lock().messages.len();
            let (links, received) = (self.links_once_all_is_sent(cluster), self.received.lock());
            let is_settled = received.messages.len() == before
                && (about_clicks(&received) > earlier
                    || cluster.database.count("SELECT count(*) FROM untold_clicks") == 0);
            if let Some(links) = links.filter(|_| is_settled) {
                let Received { messages, refused, repeats, changed } = &*received;
                println!(
                    "Webhook: {} messages about {} links, {} refused at first, {repeats} repeats; \
                     the last came {:.0?} after the load",
                    messages.len(),
                    links.len(),
                    refused.len(),
                    began.elapsed(),
                );
                let changed = changed.iter().map(|id| format!("{id} came again with another body"));
                return changed.chain(untold(&links, messages.values(), may_repeat)).collect();
            }
            drop(received);
            thread::sleep(Duration::from_secs(1));
        }
        vec![format!("messages or clicks still wait for the webhook after {PATIENCE:?}")]
    }

    /// In one statement, so that no message is queued between the two.
    fn links_once_all_is_sent(&self, cluster: &Cluster) -> Option<Vec<Owned>> {
        let changes = OWED
            .map(|(_, action)| {
                format!(
                    "(SELECT count(*) FROM events WHERE link_id = l.id AND action = '{action}'),"
                )
            })
            .concat();
        let query = format!(
            "SELECT code, {changes}
                (SELECT coalesce(sum(clicks), 0) FROM click_details WHERE link_id = l.id) - coalesce((SELECT
                    clicks FROM untold_clicks WHERE account_id = l.account_id AND link_id = l.id), 0)
            FROM links l JOIN webhooks w ON w.account_id = l.account_id AND w.url = 'http://{RECEIVER}/'
            WHERE l.id > {} AND w.queued_bytes = 0",
            self.after
        );
        let count = |text: &str| text.parse::<u64>().expect("the query selects counts");
        let owned = |row: Vec<String>| Owned {
            changes: [1, 2, 3].map(|at| count(&row[at])),
            clicks_told: count(&row[4]),
            code: row[0].clone(),
        };
        let links = Vec::from_iter(cluster.database.sql(&query).into_iter().map(owned));
        (!links.is_empty()).then_some(links)
    }
}

fn untold<'a>(
    links: &[Owned],
    messages: impl Iterator<Item = &'a Value>,
    may_repeat: bool,
) -> Vec<String> {
    let (mut told, mut clicks) = (HashMap::<_, u64>::new(), HashMap::<_, u64>::new());
    for message in messages {
        *told.entry(message["type"].as_str().zip(message["data"]["code"].as_str())).or_default() +=
            1;
        for count in message["data"].as_array().into_iter().flatten() {
            *clicks.entry(count["code"].as_str()).or_default() +=
                count["clicks"].as_u64().unwrap_or(0);
        }
    }
    let mut problems = Vec::new();
    for Owned { code, changes, clicks_told } in links {
        for (event, owed) in
            [("link.created", 1)].into_iter().chain(OWED.map(|it| it.0).into_iter().zip(*changes))
        {
            let got = told.get(&Some((event, code))).copied().unwrap_or(0);
            if got < owed {
                problems.push(format!("{code}: {event} was delivered {got} times, not {owed}"));
            }
        }
        let got = clicks.get(&Some(code)).copied().unwrap_or(0);
        if got < *clicks_told || (got > *clicks_told && !may_repeat) {
            problems
                .push(format!("{code}: the webhook was told of {got} clicks, not {clicks_told}"));
        }
    }
    problems
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_missing_message_fails_the_audit_and_so_does_a_click_too_many() {
        let links = [Owned { code: "abc".into(), changes: [0, 1, 0], clicks_told: 3 }];
        let about = |event| json!({ "type": event, "data": { "code": "abc" } });
        let clicked = |clicks| json!({ "type": "link.clicked", "data": [{ "code": "abc", "clicks": clicks }] });
        let all = [about("link.created"), about("link.disabled"), clicked(1), clicked(2)];
        assert_eq!(untold(&links, all.iter(), false), [""; 0]);
        for lost in &all {
            assert_eq!(
                untold(&links, all.iter().filter(|it| *it != lost), true).len(),
                1,
                "{lost}"
            );
        }
        let with_repeat =
            |may_repeat| untold(&links, all.iter().chain(&all[3..]), may_repeat).len();
        assert_eq!([with_repeat(false), with_repeat(true)], [1, 0]);
    }
}
