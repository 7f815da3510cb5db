//! The CPU time of a link with routes, forwarding and GeoIP beside a plain one's, and the rate at
//! which a capped link can be followed.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use shorthop_testkit::Settings;

use super::redirects::{LINKS, Server};
use super::report::{alternate, heading, ratio};
use super::seed::{self, Export};
use super::wrk::Visitors;
use super::{Options, databases};
use crate::cargo;

/// The real file that the tests use.
const GEOIP: &str = "bins/shorthop/tests/browser/node_modules/@ip-location-db/\
    geo-whois-asn-country-mmdb/geo-whois-asn-country.mmdb";

pub(super) fn run(options: &Options) -> Result<()> {
    routed(options)?;
    capped(options)
}

fn routed(options: &Options) -> Result<()> {
    heading("Redirects with options, 100,000 links");
    let geoip = cargo::root().join(GEOIP);
    ensure!(geoip.exists(), "{GEOIP} is missing; `cargo xtask lint` installs it");
    // A budget that ran out would spare the servers that write the most.
    let usual = || {
        options
            .settings()
            .set("trusted-proxies", "127.0.0.1")
            .set("cache-mb", "256")
            .set("detail-rows-per-day", "4000000000")
    };
    let (owned, located) = (|_| json!({ "account": "bench" }), || usual().set("geoip", &geoip));
    let servers = [
        start(usual(), LINKS, |_| json!({}))?,
        start(usual(), LINKS, owned)?,
        start(located(), LINKS, owned)?,
        start(
            located(),
            LINKS,
            |index| json!({ "account": "bench", "options": with_routes(index) }),
        )?,
    ];
    let mut requests = [0; 4];
    for traffic in ["zipf", "uniform"] {
        let names = ["plain", "plain, owned", "plain, owned, GeoIP", "routes, query, GeoIP"];
        let names = names.map(|name| format!("{name}, {traffic}"));
        let series =
            alternate(options, [0, 1, 2, 3].map(|at| (&*names[at], servers[at].target, traffic)))?;
        for (ours, theirs, name) in [
            (1, 0, "CPU owned / plain"),
            (3, 0, "CPU routed / plain"),
            (3, 1, "CPU routed / owned"),
            (3, 2, "CPU routed / owned with GeoIP"),
        ] {
            ratio(name, &series[ours], &series[theirs], |run| run.cpu_us);
        }
        requests.iter_mut().zip(&series).for_each(|(sum, series)| *sum += series.requests());
    }
    let mut servers = servers.into_iter().zip(requests);
    servers.try_for_each(|(server, requests)| server.finish(requests, 2 * options.runs))
}

fn capped(options: &Options) -> Result<()> {
    heading("One capped link");
    let postgres = databases::durable_postgres();
    let cap = |_| json!({ "account": "bench", "options": { "max_clicks": 1_000_000_000 } });
    let on_postgres = options.settings().set("database-url", postgres.url());
    let servers = [start(options.settings(), 1, cap)?, start(on_postgres, 1, cap)?];
    let contenders =
        [("SQLite", servers[0].target, "uniform"), ("PostgreSQL", servers[1].target, "uniform")];
    let series = alternate(options, contenders)?;
    let mut servers = servers.into_iter().zip(series);
    servers.try_for_each(|(server, series)| server.finish(series.requests(), options.runs))
}

/// The benchmark's visitor is tried against all five, and takes one of the last two or none.
fn with_routes(index: u64) -> Value {
    let url = |name: &str| format!("{}&to={name}", seed::url(index));
    let routes = json!([
        { "url": url("ios"), "systems": ["ios"] },
        { "url": url("android"), "systems": ["android"], "devices": ["mobile", "tablet"] },
        { "url": url("fr"), "languages": ["fr", "it"] },
        { "url": url("de"), "countries": ["DE", "AT", "CH"] },
        { "url": url("b"), "percent": 25 },
    ]);
    json!({ "forward_query": true, "routes": routes })
}

/// Serves that many of the usual links, each with these further `fields`.
fn start(settings: Settings, links: u64, fields: impl Fn(u64) -> Value) -> Result<Server> {
    let (mut export, _) = Export::with_account(&settings)?;
    for index in 0..links {
        let mut link = seed::link(index);
        let fields = fields(index).as_object().cloned().context("the fields are no object")?;
        fields.into_iter().for_each(|(name, value)| link[name] = value);
        export.add("link", &link)?;
    }
    export.restore(&settings)?;
    let mut server = Server::on(settings, links);
    server.target.visitors = Visitors::Worldwide;
    server.cache_all().map(|()| server)
}
