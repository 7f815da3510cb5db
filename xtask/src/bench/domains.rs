//! The CPU time of a redirect with 10,000 branded domains, beside that with none.

use anyhow::Result;
use serde_json::json;
use shorthop_testkit::Settings;

use super::Options;
use super::redirects::{LINKS, Server};
use super::report::{alternate, heading, ratio};
use super::seed::{self, Export};
use super::wrk::Visitors;

/// load.lua has the same number, and the same names.
const DOMAINS: u64 = 10_000;

pub(super) fn run(options: &Options) -> Result<()> {
    heading("Redirects, 100,000 links and 10,000 domains");
    let start = |domains, is_branded| {
        let settings = options.settings();
        restore(&settings, domains, is_branded)?;
        let mut server = Server::on(settings, LINKS);
        server.target.visitors = if is_branded { Visitors::Branded } else { Visitors::Plain };
        server.cache_all().map(|()| server)
    };
    let (none, beside, on) = (start(0, false)?, start(DOMAINS, false)?, start(DOMAINS, true)?);
    let mut requests = [0; 3];
    for traffic in ["zipf", "uniform"] {
        let series = alternate(
            options,
            [
                (&format!("no domains, {traffic}"), none.target, traffic),
                (&format!("links beside the domains, {traffic}"), beside.target, traffic),
                (&format!("links on the domains, {traffic}"), on.target, traffic),
            ],
        )?;
        ratio("CPU beside them / with none", &series[1], &series[0], |run| run.cpu_us);
        ratio("CPU on them / with none", &series[2], &series[0], |run| run.cpu_us);
        requests.iter_mut().zip(&series).for_each(|(sum, series)| *sum += series.requests());
    }
    let mut servers = [none, beside, on].into_iter().zip(requests);
    servers.try_for_each(|(server, requests)| server.finish(requests, 2 * options.runs))
}

/// Loads the usual links as an export, spread over the domains if they are to be branded.
fn restore(settings: &Settings, domains: u64, is_branded: bool) -> Result<()> {
    let host = |index: u64| format!("go.brand{:04}.example", index % DOMAINS);
    let mut export = Export::new(settings)?;
    for index in 0..domains {
        export.add("domain", &json!({ "host": host(index), "created_at": seed::CREATED_AT }))?;
    }
    for index in 0..LINKS {
        let mut link = seed::link(index);
        link["domain"] = is_branded.then(|| host(index)).into();
        export.add("link", &link)?;
    }
    export.restore(settings)
}
