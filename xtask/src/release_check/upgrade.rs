//! A rolling upgrade under load, from the release's own binaries, with a rollback on the way.

use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result};
use serde_json::json;

use crate::released;
use crate::soak::cluster::{Cluster, REDIRECT_NODES, program_of};
use crate::soak::database::{Database, Engine};
use crate::soak::finish;
use crate::soak::ledger::{Ledger, Link};
use crate::soak::load::Load;
use crate::soak::variant::Variant;

/// So that the migration has rows to work on.
const LINKS_BEFORE: usize = 20_000;
const OPERATIONS_PER_SECOND: u32 = 1000;

/// Both versions made links and folded clicks, and the order of clicks must have missed none.
const MISRANKED: &str = "
    SELECT code || ' has the wrong rank' FROM links l
        LEFT JOIN click_totals t ON t.link_id = id LEFT JOIN link_ranks r ON r.link_id = id
    WHERE l.account_id IS NOT NULL AND r.clicks IS DISTINCT FROM coalesce(t.clicks, 0)";

/// How long each mix of versions serves. It spans a fold of clicks.
const STAGE: Duration = Duration::from_secs(8);

pub(super) fn check(new: &Path) -> Result<()> {
    let old = released::binaries()?;
    let grants = fs::read_to_string(released::source()?.join("docs/deploy/redirect-grants.sql"))?;
    let database = Database::start(Engine::Postgres);
    let mut cluster = Cluster::start(&old, database, &grants, OPERATIONS_PER_SECOND, None);
    let load = Load::start(&cluster, seed(&cluster)?, &[Variant::Plain], 1, OPERATIONS_PER_SECOND);

    // One node of each kind goes back once, so that the release also starts on the new schema.
    let (api, redirect) = (REDIRECT_NODES, 0);
    let steps = [(api, new), (redirect, new), (api, &old), (redirect, &old)];
    let steps = steps.into_iter().chain([api, api + 1, redirect, redirect + 1].map(|it| (it, new)));
    for (index, binaries) in steps {
        thread::sleep(STAGE);
        let version = if binaries == new { "this version" } else { released::COMMIT };
        eprintln!("node {index}, {}, becomes {version}", program_of(index));
        let mut replaced = cluster.replace(index, binaries);
        load.reroute(index, cluster.nodes[index].endpoint());
        let complaint = replaced.stop_in_order();
        load.ledger().wrongs.extend(complaint);
    }
    thread::sleep(STAGE);

    // The ledger has no outage, so the audit excuses no failed request.
    let mut ledger = load.stop();
    ledger.wrongs.extend(cluster.database.sql(MISRANKED).concat());
    let log = cluster.database.postgres().log();
    ledger.wrongs.extend(log.lines().filter(|line| line.contains("ERROR")).map(str::to_owned));
    finish(cluster, ledger)
}

fn seed(cluster: &Cluster) -> Result<Ledger> {
    let api = cluster.nodes[REDIRECT_NODES].process.client();
    let mut owner = api.with_header("Authorization", &format!("Bearer {}", cluster.key));
    let urls: Vec<_> = (0..LINKS_BEFORE).map(|it| format!("https://example.org/{it}")).collect();
    let mut ledger = Ledger::default();
    for urls in urls.chunks(100) {
        let made = owner.post("/v1/links/bulk", &json!({ "urls": urls })).json();
        for (index, url) in urls.iter().enumerate() {
            let code = made["links"][index]["code"].as_str().context("a link was not made")?;
            ledger.attempted.insert(url.clone());
            ledger.links.push(Link::new(code.to_owned(), url.clone(), true));
        }
    }
    Ok(ledger)
}
