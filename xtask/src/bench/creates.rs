//! Durable creates over HTTP.

use anyhow::{Result, ensure};
use shorthop_testkit::{Port, Process, Settings};

use super::databases::durable_postgres;
use super::nginx::Nginx;
use super::redirects::LINKS;
use super::report::{alternate, heading, ratio};
use super::wrk::{Target, Visitors};
use super::{ON_SERVER_CORE, Options, seed};

pub(super) fn run(options: &Options) -> Result<()> {
    heading("Creates, from 100,000 links on");
    let database = durable_postgres();
    let settings = [options.settings(), options.settings().set("database-url", database.url())];
    let nginx = Nginx::start(LINKS)?;
    let (on_sqlite, on_postgres) = (start(&settings[0])?, start(&settings[1])?);
    let [redirects, sqlite, postgres] = alternate(
        options,
        [
            ("nginx, Zipf redirects", nginx.target, "zipf"),
            ("SQLite", target(&on_sqlite), "create"),
            ("PostgreSQL, on either core", target(&on_postgres), "create"),
        ],
    )?;
    ratio("SQLite / nginx's redirects", &sqlite, &redirects, |run| run.per_second);
    ratio("PostgreSQL / nginx's redirects", &postgres, &redirects, |run| run.per_second);

    // Killed, not stopped: what was acknowledged must be there all the same.
    drop((on_sqlite, on_postgres));
    for (settings, acknowledged) in settings.iter().zip([sqlite.requests(), postgres.requests()]) {
        let (stored, _) = seed::stored(settings)?;
        ensure!(
            stored >= LINKS + acknowledged,
            "{acknowledged} were acknowledged, but {stored} are stored"
        );
    }
    Ok(())
}

pub(super) fn target((server, _): &(Process, Port)) -> Target {
    Target { port: server.port(), pid: server.pid(), links: LINKS, visitors: Visitors::Plain }
}

pub(super) fn start(settings: &Settings) -> Result<(Process, Port)> {
    seed::import(settings, LINKS)?;
    let metrics = Port::reserve();
    let pinned = settings
        .clone()
        .prefix(&ON_SERVER_CORE)
        .set("metrics-listen", metrics.address().to_string());
    Ok((Process::start("api-server", &pinned), metrics))
}
