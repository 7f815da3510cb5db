//! Holding the database against the ledger.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::ledger::{Click, Deletion, Ledger};

/// `kill -9` may lose the 250 ms of clicks being counted, and those whose commit is under way.
const AT_RISK: Duration = Duration::from_millis(500);

/// A link as the database has it at the end.
pub(super) struct Stored {
    pub(super) url: String,
    pub(super) is_disabled: bool,
    pub(super) clicks: u64,
    /// The sum of its daily detail.
    pub(super) detailed: u64,
}

/// A summary, and each broken promise. `found` is by code.
pub(super) fn audit(ledger: &Ledger, found: &HashMap<String, Stored>) -> (String, Vec<String>) {
    let mut problems = ledger.wrongs.clone();
    let (mut answered, mut stored, mut risked, mut lost, mut unanswered) = (0, 0, 0, 0, 0);
    let (mut exact, mut deleted) = (0, 0);
    for link in &ledger.links {
        let mut complain = |what: String| problems.push(format!("{}: {what}", link.code));
        let Some(row) = found.get(&link.code).filter(|row| row.url == link.url) else {
            complain(format!("the link to {} was acknowledged, and is gone", link.url));
            continue;
        };
        if let (Deletion::NotAsked, true) | (Deletion::Acknowledged, false) =
            (link.deletion, row.is_disabled)
        {
            complain(format!(
                "deletion is {:?}, yet disabled is {}",
                link.deletion, row.is_disabled
            ));
        }
        let clicks = link.clicks.len() as u64;
        let at_risk = link.clicks.iter().filter(|click| is_at_risk(click, ledger)).count() as u64;
        let allowed = clicks - at_risk..=clicks + link.unanswered;
        if !allowed.contains(&row.clicks) {
            complain(format!("{} clicks are stored, not {allowed:?}", row.clicks));
        }
        if row.detailed != row.clicks {
            complain(format!("{} clicks, but detail for {}", row.clicks, row.detailed));
        }
        answered += clicks;
        stored += row.clicks;
        risked += at_risk;
        lost += clicks.saturating_sub(row.clicks);
        unanswered += link.unanswered;
        exact += u64::from(allowed.start() == allowed.end());
        deleted += u64::from(row.is_disabled);
    }

    let mut urls = HashSet::new();
    for (code, Stored { url, .. }) in found {
        if !ledger.attempted.contains(url) || !urls.insert(url) {
            problems.push(format!("{code}: nobody asked for this link to {url}"));
        }
    }
    if answered == 0 {
        problems.push("no click was answered, so nothing was shown".to_owned());
    }
    let summary = format!(
        "Links: {} acknowledged, {} stored, {deleted} deleted; {exact} must have an exact count\n\
         Clicks: {answered} answered, {unanswered} unanswered, {stored} stored; \
         {lost} lost, of {risked} within {AT_RISK:?} of a kill -9",
        ledger.links.len(),
        found.len(),
    );
    (summary, problems)
}

/// For a run without faults, where nothing excuses an outage.
pub(crate) fn failed_requests(ledger: &Ledger) -> Vec<String> {
    let failed = ledger.replies.iter().filter(|(status, _)| matches!(status, 0 | 500..));
    failed.map(|(status, count)| format!("{count} requests failed with status {status}")).collect()
}

fn is_at_risk(click: &Click, ledger: &Ledger) -> bool {
    let mut kills = ledger.kills.iter().filter(|(node, _)| *node == click.node);
    kills.any(|(_, at)| (click.sent..=click.answered + AT_RISK).contains(at))
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;
    use crate::soak::ledger::Link;

    type Found = HashMap<String, Stored>;

    fn row(url: &str, clicks: u64) -> Stored {
        Stored { url: url.into(), is_disabled: false, clicks, detailed: clicks }
    }

    /// Four answered clicks, of which a kill puts one at risk, and one unanswered.
    fn problems(clicks: u64, tamper: fn(&mut Ledger, &mut Found)) -> String {
        let start = Instant::now();
        let at = |millis| start + Duration::from_millis(millis);
        let mut link = Link::new("abc".into(), "url".into(), true);
        link.unanswered = 1;
        link.clicks.extend([(0, 499), (0, 500), (1, 900), (0, 1001)].map(|(node, millis)| Click {
            node,
            sent: at(millis),
            answered: at(millis),
        }));
        let mut ledger =
            Ledger { links: vec![link], kills: vec![(0, at(1000))], ..Ledger::default() };
        ledger.attempted.extend(["url".into(), "unacknowledged".into()]);
        let mut found = Found::from([
            ("abc".into(), row("url", clicks)),
            ("def".into(), row("unacknowledged", 0)),
        ]);
        tamper(&mut ledger, &mut found);
        audit(&ledger, &found).1.join("\n")
    }

    #[test]
    fn counts_may_differ_only_by_what_a_kill_or_a_lost_reply_explains() {
        let outcomes = [2, 3, 5, 6].map(|clicks| problems(clicks, |_, _| {}));
        let refused = |clicks| format!("abc: {clicks} clicks are stored, not 3..=5");
        assert_eq!(outcomes, [refused(2), String::new(), String::new(), refused(6)]);
        assert!(problems(3, |ledger, _| ledger.kills.clear()).contains("not 4..=5"));
    }

    #[test]
    fn no_reply_and_a_server_error_are_failed_requests() {
        let replies = [(0, 1), (302, 50), (410, 2), (503, 3)].into();
        assert_eq!(
            failed_requests(&Ledger { replies, ..Ledger::default() }),
            ["1 requests failed with status 0", "3 requests failed with status 503"]
        );
    }

    #[test]
    fn each_broken_promise_fails_the_audit() {
        let fails =
            |expected: &str, tamper| assert!(problems(4, tamper).contains(expected), "{expected}");
        fails("is gone", |_, found| drop(found.remove("abc")));
        fails("is gone", |_, found| drop(found.insert("abc".into(), row("other", 4))));
        fails("nobody asked", |_, found| drop(found.insert("twin".into(), row("url", 0))));
        fails("nobody asked", |_, found| drop(found.insert("odd".into(), row("other", 0))));
        fails("disabled is true", |_, found| {
            found.values_mut().for_each(|it| it.is_disabled = true)
        });
        fails("disabled is false", |ledger, _| ledger.links[0].deletion = Deletion::Acknowledged);
        fails("detail for 9", |_, found| found.values_mut().for_each(|it| it.detailed = 9));
        fails("a 404", |ledger, _| ledger.wrongs.push("a 404".into()));
        fails("nothing was shown", |ledger, _| ledger.links.clear());
    }
}
