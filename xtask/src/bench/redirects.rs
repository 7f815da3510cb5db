//! Redirects: their rate, the server's memory, and whether every click was stored.

use std::fs::File;
use std::io::{self, BufReader};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use shorthop_testkit::{HttpClient, Port, Process, Settings};

use super::nginx::Nginx;
use super::report::{alternate, alternate_with, figure, heading, ratio};
use super::usage::{disk_read_mb, peak_mb, resident_mb};
use super::wrk::{CONNECTIONS, Target, Visitors};
use super::{ON_SERVER_CORE, Options, databases, seed};

pub(super) const LINKS: u64 = 100_000;

pub(super) fn beside_nginx(options: &Options) -> Result<()> {
    heading("Redirects, 100,000 links");
    let (nginx, mut ours) = (Nginx::start(LINKS)?, Server::start(options, LINKS)?);
    figure("resident when idle", format_args!("{:.1} MB", resident_mb(ours.target.pid)?));
    ours.cache_all()?;
    let database = databases::durable_postgres();
    let settings = options.settings().set("database-url", database.url());
    seed::import(&settings, LINKS)?;
    let mut on_postgres = Server::on(settings, LINKS);
    on_postgres.cache_all()?;
    let [nginx_zipf, zipf, postgres_zipf, nginx_uniform, uniform] = alternate(
        options,
        [
            ("nginx, Zipf", nginx.target, "zipf"),
            ("Shorthop, Zipf", ours.target, "zipf"),
            ("Shorthop on PostgreSQL, Zipf", on_postgres.target, "zipf"),
            ("nginx, uniform", nginx.target, "uniform"),
            ("Shorthop, uniform", ours.target, "uniform"),
        ],
    )?;
    ratio("nginx's CPU / ours, Zipf", &nginx_zipf, &zipf, |run| run.cpu_us);
    ratio("the same on PostgreSQL", &nginx_zipf, &postgres_zipf, |run| run.cpu_us);
    ratio("nginx's CPU / ours, uniform", &nginx_uniform, &uniform, |run| run.cpu_us);
    ratio("Zipf p99 / nginx's", &zipf, &nginx_zipf, |run| run.p99_ms);
    ours.finish(zipf.requests() + uniform.requests(), 2 * options.runs)?;
    heading("The server on PostgreSQL");
    on_postgres.finish(postgres_zipf.requests(), options.runs)
}

pub(super) fn with_ten_million(options: &Options) -> Result<()> {
    heading("Redirects, 10,000,000 links");
    let (mut small, large) = (Server::start(options, LINKS)?, Server::start(options, 100 * LINKS)?);
    let file = large.settings.folder().join("shorthop.db");
    let bytes = file.metadata()?.len();
    // Some hosts drop idle files from the system's cache within seconds, memory to spare or not.
    let read_through = || {
        io::copy(&mut BufReader::with_capacity(1 << 20, File::open(&file)?), &mut io::sink())?;
        Ok(())
    };
    figure("database", format_args!("{} bytes a link", bytes / large.target.links));
    figure("ready after", format_args!("{:.2} s", large.ready_seconds));
    small.cache_all()?;
    let [at_small, at_large] = alternate_with(
        options,
        [
            ("Zipf, 100,000 links", small.target, "zipf"),
            ("Zipf, 10,000,000 links", large.target, "zipf"),
        ],
        read_through,
    )?;
    ratio("rate / that at 100,000", &at_large, &at_small, |run| run.per_second);
    let [_, cold] = alternate_with(
        options,
        [
            ("unknown codes", large.target, "unknown"),
            ("uniform, so nearly all misses", large.target, "uniform"),
        ],
        read_through,
    )?;
    figure("read from disk, in all", format_args!("{:.0} MB", disk_read_mb(large.target.pid)?));
    large.finish(at_large.requests() + cold.requests(), 2 * options.runs)
}

pub(super) struct Server {
    settings: Settings,
    process: Process,
    metrics: Port,
    pub(super) target: Target,
    ready_seconds: f64,
    /// Requests answered and runs made before the measured ones.
    warm_up: (u64, u32),
}

impl Server {
    pub(super) fn start(options: &Options, links: u64) -> Result<Self> {
        let settings = options.settings();
        seed::import_once(&settings, links)?;
        Ok(Self::on(settings, links))
    }

    /// Serves a database that has that many links.
    pub(super) fn on(settings: Settings, links: u64) -> Self {
        let metrics = Port::reserve();
        let pinned = settings
            .clone()
            .prefix(&ON_SERVER_CORE)
            .set("metrics-listen", metrics.address().to_string());
        let began = Instant::now();
        let process = Process::start("redirect-server", &pinned);
        let ready_seconds = began.elapsed().as_secs_f64();
        let target =
            Target { port: process.port(), pid: process.pid(), links, visitors: Visitors::Plain };
        Self { settings, process, metrics, target, ready_seconds, warm_up: (0, 0) }
    }

    pub(super) fn cache_all(&mut self) -> Result<()> {
        while self.metric("shorthop_cache_links")? < self.target.links {
            ensure!(self.warm_up.1 < 5, "the links are not all cached");
            let run = self.target.load("each", 4 << self.warm_up.1)?;
            self.warm_up = (self.warm_up.0 + run.requests, self.warm_up.1 + 1);
        }
        Ok(())
    }

    /// Checks the stored clicks against the server's count of its 302s, and that against wrk's.
    pub(super) fn finish(mut self, received: u64, runs: u32) -> Result<()> {
        let (pid, cached) = (self.target.pid, self.metric("shorthop_cache_links")?);
        let (now, peak) = (resident_mb(pid)?, peak_mb(pid)?);
        figure(
            &format!("resident, {cached} links cached"),
            format_args!("{now:.1} MB, at most {peak:.1} MB"),
        );
        let served =
            self.metric(r#"shorthop_http_requests_total{route="/{code}",status="302"}"#)?;
        ensure!(self.process.terminate().success(), "the server did not stop cleanly");
        let (_, stored) = seed::stored(&self.settings)?;
        figure("clicks stored / redirects served", format_args!("{stored} / {served}"));
        ensure!(stored == served, "the clicks do not match the redirects");
        // wrk does not count the requests that are in flight when a run ends.
        let (received, runs) = (received + self.warm_up.0, u64::from(runs + self.warm_up.1));
        ensure!(
            (received..=received + runs * CONNECTIONS).contains(&served),
            "the load received {received}"
        );
        Ok(())
    }

    fn metric(&self, name: &str) -> Result<u64> {
        let reply = HttpClient::new(self.metrics.number()).get("/metrics");
        let text = reply.text();
        let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        Ok(value.with_context(|| format!("there is no metric {name}"))?.parse()?)
    }
}
