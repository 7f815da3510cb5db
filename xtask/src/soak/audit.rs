//! Holding the database against the ledger.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::ledger::{Deletion, Failure, Fate, Ledger, Link, Reach};
use super::variant::{CAP, Variant};

/// What no number of clients may make a node exceed.
const MOST_MEGABYTES: u64 = 256;

/// A link as the database has it at the end.
pub(super) struct Stored {
    pub(super) url: String,
    pub(super) is_disabled: bool,
    pub(super) clicks: u64,
    /// The sum of its daily detail.
    pub(super) detailed: u64,
    /// How many of those clicks have the referrer of another link.
    pub(super) foreign: u64,
}

#[derive(Default)]
struct Totals {
    deleted: u64,
    lost_links: u64,
    used_up: u64,
    exact: u64,
    answered: u64,
    unanswered: u64,
    stored: u64,
    at_risk: u64,
    lost: u64,
}

/// A summary, and each broken promise. `found` is by code.
pub(super) fn audit(ledger: &Ledger, found: &HashMap<String, Stored>) -> (String, Vec<String>) {
    let mut problems = ledger.wrongs.clone();
    for (node, peak) in ledger.peak_megabytes.iter().enumerate() {
        problems.extend((*peak > MOST_MEGABYTES).then(|| format!("node {node} took {peak} MB")));
    }
    let mut totals = Totals::default();
    for link in &ledger.links {
        let row = found.get(&link.code).filter(|row| row.url == link.url);
        let complaints = check_link(link, row, ledger, &mut totals);
        problems.extend(complaints.iter().map(|what| format!("{}: {what}", link.code)));
    }

    let acknowledged: HashSet<_> = ledger.links.iter().map(|link| &link.url).collect();
    let mut urls = HashSet::new();
    for (code, Stored { url, clicks, .. }) in found {
        if !ledger.attempted.contains(url) || !urls.insert(url) {
            problems.push(format!("{code}: nobody asked for this link to {url}"));
        } else if !acknowledged.contains(url) && *clicks > 0 {
            problems.push(format!("{code}: nobody was told of it, yet it has {clicks} clicks"));
        }
    }
    let unexplained =
        Vec::from_iter(ledger.failures.iter().filter_map(|it| unexplained(it, ledger)));
    let (failed, unexplained_count) = (ledger.failures.len(), unexplained.len());
    problems.extend(unexplained);
    if totals.answered == 0 {
        problems.push("no click was answered, so nothing was shown".to_owned());
    }

    let Totals { deleted, lost_links, used_up, exact, answered, unanswered, stored, at_risk, lost } =
        totals;
    let count = |kind| ledger.links.iter().filter(|it| Variant::of(&it.code) == kind).count();
    let variants = Variant::ALL.map(|kind| (kind, count(kind)));
    if count(Variant::Capped) > 100 && used_up == 0 {
        problems.push("no link reached its cap, so nothing was shown of caps".to_owned());
    }
    let summary = format!(
        "Failed requests: {failed}, of which no fault explains {unexplained_count}; \
         nothing was excused for {} s\n\
         Links: {} acknowledged, {} stored, {deleted} deleted, {lost_links} lost in a failover; \
         {exact} must have an exact count\n\
         Of each kind: {variants:?}; {used_up} reached their cap\n\
         Clicks on those kept: {answered} answered, {unanswered} unanswered, {stored} stored; \
         {lost} lost, of {at_risk} at risk\n\
         Most memory of each node: {:?} MB",
        time_without_outage(ledger).as_secs(),
        ledger.links.len(),
        found.len(),
        ledger.peak_megabytes,
    );
    (summary, problems)
}

fn check_link(
    link: &Link,
    row: Option<&Stored>,
    ledger: &Ledger,
    totals: &mut Totals,
) -> Vec<String> {
    let row = match (row, link.fate) {
        (Some(row), _) => row,
        (None, Fate::Kept) => {
            return vec![format!("the link to {} was acknowledged, and is gone", link.url)];
        }
        (None, Fate::InDoubt | Fate::Lost) => {
            totals.lost_links += 1;
            return Vec::new();
        }
    };
    let mut complaints = Vec::new();
    if let (Deletion::NotAsked, true) | (Deletion::Acknowledged, false) =
        (link.deletion, row.is_disabled)
    {
        complaints
            .push(format!("deletion is {:?}, yet disabled is {}", link.deletion, row.is_disabled));
    }
    let safe_from = |counts: fn(&Reach) -> bool| {
        let losses = || ledger.losses.iter().filter(|it| counts(&it.reach));
        let is_safe = |&&(node, span): &_| !losses().any(|it| it.covers(node, true, span));
        link.clicks.iter().filter(is_safe).count() as u64
    };
    let clicks = link.clicks.len() as u64;
    let allowed = safe_from(|_| true)..=clicks + link.unanswered;
    if !allowed.contains(&row.clicks) {
        complaints.push(format!("{} clicks are stored, not {allowed:?}", row.clicks));
    }
    // A capped link's total and its detail are written apart, so a fault can lose either.
    let is_capped = Variant::of(&link.code) == Variant::Capped;
    if row.detailed != row.clicks && !(is_capped && allowed.contains(&row.detailed)) {
        complaints.push(format!("{} clicks, but detail for {}", row.clicks, row.detailed));
    }
    if is_capped && row.clicks > CAP {
        complaints.push(format!("{} clicks passed its cap", row.clicks));
    }
    // Its total is committed before each reply, so only a failover may undo any of it.
    let committed = safe_from(|reach| *reach == Reach::Everything);
    if is_capped && row.clicks < committed {
        complaints.push(format!("{committed} clicks were committed, but {} are left", row.clicks));
    }
    if link.was_used_up && *allowed.end() < CAP {
        complaints.push(format!("it was used up after {clicks} clicks"));
    }
    totals.used_up += u64::from(link.was_used_up);
    if row.foreign > 0 {
        complaints.push(format!("{} of its clicks were made on another link", row.foreign));
    }
    totals.deleted += u64::from(row.is_disabled);
    totals.exact += u64::from(allowed.start() == allowed.end());
    totals.answered += clicks;
    totals.unanswered += link.unanswered;
    totals.stored += row.clicks;
    totals.at_risk += clicks - allowed.start();
    totals.lost += clicks.saturating_sub(row.clicks);
    complaints
}

fn unexplained(failure: &Failure, ledger: &Ledger) -> Option<String> {
    let Failure { node, is_write, span, ref what } = *failure;
    if ledger.outages.iter().any(|outage| outage.covers(node, is_write, span)) {
        return None;
    }
    let (at, took) = (span.from - ledger.run.unwrap_or(span).from, span.until - span.from);
    Some(format!("{what}, from node {node} at {at:.1?} after {took:.1?}, which no fault explains"))
}

fn time_without_outage(ledger: &Ledger) -> Duration {
    let Some(run) = ledger.run else { return Duration::ZERO };
    let mut outages = Vec::from_iter(ledger.outages.iter().map(|outage| outage.span));
    outages.sort_by_key(|span| span.from);
    let (mut time, mut since) = (Duration::ZERO, run.from);
    for outage in outages {
        time += outage.from.saturating_duration_since(since);
        since = since.max(outage.until);
    }
    time + run.until.saturating_duration_since(since)
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;
    use std::time::Instant;

    use super::*;
    use crate::soak::ledger::{Excuse, Span};

    type Found = HashMap<String, Stored>;

    fn row(url: &str, clicks: u64) -> Stored {
        Stored { url: url.into(), is_disabled: false, clicks, detailed: clicks, foreign: 0 }
    }

    fn span(from_millis: u64, until_millis: u64) -> Span {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        let at = |millis| *START + Duration::from_millis(millis);
        Span { from: at(from_millis), until: at(until_millis) }
    }

    /// Four answered clicks, of which a kill puts one at risk, and one unanswered.
    fn problems(clicks: u64, tamper: fn(&mut Ledger, &mut Found)) -> String {
        let mut link = Link::new("abc".into(), "url".into(), true);
        link.unanswered = 1;
        let clicks_at = [(0, 499), (0, 500), (1, 900), (0, 1001)];
        link.clicks.extend(clicks_at.map(|(node, millis)| (node, span(millis, millis))));
        let losses = vec![Excuse { reach: Reach::Node(0), span: span(500, 1000) }];
        let mut ledger = Ledger { links: vec![link], losses, ..Ledger::default() };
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
        assert!(problems(3, |ledger, _| ledger.losses.clear()).contains("not 4..=5"));
    }

    #[test]
    fn a_failure_is_explained_only_by_an_outage_that_reaches_it_at_that_time() {
        let is_explained = |reach, node, is_write, span_of_request| {
            let outages = vec![Excuse { reach, span: span(100, 200) }];
            let failure = Failure { node, is_write, span: span_of_request, what: String::new() };
            unexplained(&failure, &Ledger { outages, ..Ledger::default() }).is_none()
        };
        let times = [span(0, 99), span(0, 100), span(200, 300), span(201, 300)];
        assert_eq!(
            times.map(|it| is_explained(Reach::Everything, 0, false, it)),
            [false, true, true, false]
        );
        assert_eq!(
            [0, 1].map(|it| is_explained(Reach::Node(1), it, true, times[1])),
            [false, true]
        );
        assert_eq!(
            [false, true].map(|it| is_explained(Reach::Writes, 2, it, times[1])),
            [false, true]
        );
    }

    #[test]
    fn overlapping_outages_count_once() {
        let outages = [span(700, 800), span(100, 400), span(200, 300)];
        let outages = outages.map(|span| Excuse { reach: Reach::Writes, span }).into();
        let ledger = Ledger { outages, run: Some(span(0, 1000)), ..Ledger::default() };
        assert_eq!(time_without_outage(&ledger), Duration::from_millis(600));
    }

    #[test]
    fn only_a_link_that_was_in_doubt_may_be_lost() {
        let lose = |ledger: &mut Ledger, _: &mut Found| {
            ledger
                .links
                .push(Link { fate: Fate::Lost, ..Link::new("ghi".into(), "lost".into(), true) });
        };
        assert_eq!(problems(4, lose), "");
    }

    #[test]
    fn a_cap_may_be_neither_passed_nor_reached_early() {
        let problems = |answered: u64, was_used_up| {
            let link = Link::new("capped-1".into(), "url".into(), true);
            let link =
                Link { clicks: vec![(0, span(0, 0)); answered as usize], was_used_up, ..link };
            check_link(
                &link,
                Some(&row("url", answered)),
                &Ledger::default(),
                &mut Totals::default(),
            )
            .concat()
        };
        assert_eq!([problems(CAP - 1, false), problems(CAP, true)], ["", ""]);
        assert_eq!(problems(CAP + 1, true), "6 clicks passed its cap");
        assert_eq!(problems(CAP - 1, true), "it was used up after 4 clicks");
    }

    #[test]
    fn only_a_failover_may_lose_a_capped_links_click() {
        let problems = |reach| {
            let link = Link::new("capped-1".into(), "url".into(), true);
            let link = Link { clicks: vec![(0, span(5, 5))], ..link };
            let losses = vec![Excuse { reach, span: span(0, 10) }];
            let ledger = Ledger { losses, ..Ledger::default() };
            check_link(&link, Some(&row("url", 0)), &ledger, &mut Totals::default()).concat()
        };
        assert_eq!(problems(Reach::Everything), "");
        assert_eq!(problems(Reach::Node(0)), "1 clicks were committed, but 0 are left");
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
        fails("made on another link", |_, found| found.values_mut().for_each(|it| it.foreign = 1));
        fails("nobody was told", |_, found| {
            drop(found.insert("def".into(), row("unacknowledged", 1)))
        });
        fails("took 257 MB", |ledger, _| ledger.peak_megabytes[1] = 257);
        fails("no fault explains", |ledger, _| {
            let what = "a 503".to_owned();
            ledger.failures.push(Failure { node: 0, is_write: false, span: span(600, 700), what });
        });
        fails("a 404", |ledger, _| ledger.wrongs.push("a 404".into()));
        fails("nothing was shown", |ledger, _| ledger.links.clear());
    }
}
