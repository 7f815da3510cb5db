//! The CPU time of a redirect and of a create, beside the last release's in the same rounds.

use anyhow::Result;
use shorthop_testkit::Settings;

use super::redirects::{LINKS, Server};
use super::report::{alternate, heading, ratio};
use super::{Options, creates, databases, seed};
use crate::released;

pub(super) fn run(options: &Options) -> Result<()> {
    let (old, name) = match &options.against {
        Some(folder) => (folder.clone(), folder.display().to_string()),
        None => (released::binaries()?, released::COMMIT.to_owned()),
    };
    let versions = || [options.settings().binaries_in(&old), options.settings()];
    heading(&format!("Beside {name}: redirects, 100,000 links"));
    redirects(options, versions())?;
    heading(&format!("Beside {name}: creates, from 100,000 links on"));
    create(options, "SQLite", versions())?;
    let servers = [(); 2].map(|()| databases::durable_postgres());
    let [then, now] = versions();
    let on = |settings: Settings, at: usize| settings.set("database-url", servers[at].url());
    create(options, "PostgreSQL", [on(then, 0), on(now, 1)])
}

fn redirects(options: &Options, versions: [Settings; 2]) -> Result<()> {
    let [then, now] = versions.map(|settings| {
        seed::import(&settings, LINKS)?;
        let mut server = Server::on(settings, LINKS);
        server.cache_all().map(|()| server)
    });
    let (then, now) = (then?, now?);
    let [zipf_then, zipf_now, uniform_then, uniform_now] = alternate(
        options,
        [
            ("the release, Zipf", then.target, "zipf"),
            ("this version, Zipf", now.target, "zipf"),
            ("the release, uniform", then.target, "uniform"),
            ("this version, uniform", now.target, "uniform"),
        ],
    )?;
    ratio("Zipf CPU / the release's", &zipf_now, &zipf_then, |run| run.cpu_us);
    ratio("uniform CPU / the release's", &uniform_now, &uniform_then, |run| run.cpu_us);
    then.finish(zipf_then.requests() + uniform_then.requests(), 2 * options.runs)?;
    now.finish(zipf_now.requests() + uniform_now.requests(), 2 * options.runs)
}

fn create(options: &Options, database: &str, [then, now]: [Settings; 2]) -> Result<()> {
    let servers = [creates::start(&then)?, creates::start(&now)?];
    let [then, now] = alternate(
        options,
        [
            (&format!("the release, {database}"), creates::target(&servers[0]), "create"),
            (&format!("this version, {database}"), creates::target(&servers[1]), "create"),
        ],
    )?;
    ratio("CPU / the release's", &now, &then, |run| run.cpu_us);
    ratio("rate / the release's", &now, &then, |run| run.per_second);
    Ok(())
}
