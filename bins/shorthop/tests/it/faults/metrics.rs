//! The manual's table of metrics, held against what the servers offer.

use std::collections::BTreeSet;

use shorthop_testkit::{TestDatabase, eventually};

use super::pair::Pair;

const MANUAL: &str = include_str!("../../../../../docs/operations.md");

#[test]
fn each_server_offers_exactly_the_metrics_in_the_manual() {
    let db = TestDatabase::sqlite();
    let pair = Pair::on(db.url());
    assert_eq!(pair.try_create("!").status, 422);
    eventually("the backlog is counted", || pair.api_metrics.text().contains("waves_open"));
    for (server, metrics) in [("api", &pair.api_metrics), ("redirect", &pair.redirect_metrics)] {
        let rows =
            MANUAL.lines().filter_map(|line| line.strip_prefix("| `shorthop_")?.split_once("` | "));
        let ours = rows.filter(|(_, rest)| rest.starts_with("both") || rest.starts_with(server));
        let documented: BTreeSet<&str> = ours.map(|(name, _)| name).collect();

        let text = metrics.text();
        let samples = text
            .lines()
            .filter_map(|line| line.strip_prefix("shorthop_")?.split([' ', '{']).next());
        let families = samples.filter(|name| !name.ends_with("_sum") && !name.ends_with("_count"));
        assert_eq!(
            BTreeSet::from_iter(families.map(|name| name.trim_end_matches("_bucket"))),
            documented
        );
    }
}
