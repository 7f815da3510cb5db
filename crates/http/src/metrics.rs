//! The server's own metrics, recorded without locks or hashing.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::StatusCode;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet};
use prometheus_client::metrics::{MetricType, counter::Counter, gauge::Gauge};
use prometheus_client::registry::{Registry, Unit};

use crate::Route;
use crate::memory::Memory;

/// Distinct pairs of route and status. Any further ones are counted together.
const MAX_SERIES: usize = 512;
const OVERFLOW: (&str, u16) = ("overflow", 0);

/// Upper bounds of the latency buckets. The last stands for infinity.
const BOUNDS_MICROS: [u64; 16] = [
    100,
    250,
    1_000,
    2_500,
    5_000,
    10_000,
    25_000,
    50_000,
    100_000,
    250_000,
    500_000,
    1_000_000,
    2_500_000,
    10_000_000,
    60_000_000,
    u64::MAX,
];

#[derive(Debug, Default)]
pub(crate) struct Metrics {
    pub(crate) requests: Arc<Requests>,
    pub(crate) shed_requests: Counter,
    pub(crate) open_connections: Gauge,
    pub(crate) evicted_connections: Counter,
}

impl Metrics {
    pub(crate) fn register(&self, registry: &mut Registry, memory: &Arc<Memory>) {
        let registry = registry.sub_registry_with_prefix("http");
        registry.register_collector(Box::new(Arc::clone(&self.requests)));
        registry.register_collector(Box::new(MemoryGauge(Arc::clone(memory))));
        registry.register(
            "shed_requests",
            "Requests refused because too many were in progress",
            self.shed_requests.clone(),
        );
        registry.register("open_connections", "Open connections", self.open_connections.clone());
        registry.register(
            "evicted_connections",
            "Connections closed to make room, or because their replies were not read",
            self.evicted_connections.clone(),
        );
    }
}

#[derive(Debug)]
struct MemoryGauge(Arc<Memory>);

impl Collector for MemoryGauge {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let help = "The memory that connections are reckoned to hold.";
        encoder
            .encode_descriptor("connection_bytes", help, None, MetricType::Gauge)?
            .encode_gauge(&(self.0.used() as i64))
    }
}

/// Latencies by route and status, in order of first use. A server has a few dozen such pairs, and
/// scanning them costs less than the lock and the hash of a metric family.
#[derive(Debug)]
pub(crate) struct Requests {
    series: Box<[OnceLock<Series>]>,
    overflow: Latencies,
}

#[derive(Debug)]
struct Series {
    route: Route,
    status: StatusCode,
    latencies: Box<Latencies>,
}

#[derive(Debug, Default)]
struct Latencies {
    buckets: [AtomicU64; BOUNDS_MICROS.len()],
    sum_nanos: AtomicU64,
}

impl Requests {
    pub(crate) fn record(&self, route: Route, status: StatusCode, took: Duration) {
        let latencies = (self.series.iter())
            .map(|slot| slot.get_or_init(|| Series { route, status, latencies: Box::default() }))
            .find(|series| series.status == status && series.route == route)
            .map_or(&self.overflow, |series| &series.latencies);
        let nanos = took.as_nanos() as u64;
        let micros = nanos.div_ceil(1_000);
        let bucket = BOUNDS_MICROS.iter().take_while(|&&bound| bound < micros).count();
        latencies.buckets[bucket].fetch_add(1, Relaxed);
        latencies.sum_nanos.fetch_add(nanos, Relaxed);
    }

    fn snapshots(&self) -> Vec<Snapshot> {
        (self.series.iter().map_while(OnceLock::get))
            .map(|series| ((series.route.0, series.status.as_u16()), &*series.latencies))
            .chain([(OVERFLOW, &self.overflow)])
            .map(|((route, status), latencies)| Snapshot::new(route, status, latencies))
            .filter(|snapshot| snapshot.count > 0)
            .collect()
    }
}

impl Default for Requests {
    fn default() -> Self {
        let series = (0..MAX_SERIES).map(|_| OnceLock::new()).collect();
        Self { series, overflow: Latencies::default() }
    }
}

impl Collector for Requests {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let snapshots = self.snapshots();
        let mut counter = encoder.encode_descriptor(
            "requests",
            "Requests answered.",
            None,
            MetricType::Counter,
        )?;
        for Snapshot { labels, count, .. } in &snapshots {
            counter.encode_family(labels)?.encode_counter::<NoLabelSet, _, u64>(count, None)?;
        }
        let mut histogram = encoder.encode_descriptor(
            "request_duration",
            "Time from a request's head to its response.",
            Some(&Unit::Seconds),
            MetricType::Histogram,
        )?;
        for Snapshot { labels, count, sum_seconds, buckets } in &snapshots {
            let mut series = histogram.encode_family(labels)?;
            series.encode_histogram::<NoLabelSet>(*sum_seconds, *count, buckets, None)?;
        }
        Ok(())
    }
}

/// One series read once, so that its count agrees with its buckets.
struct Snapshot {
    labels: [(&'static str, String); 2],
    count: u64,
    sum_seconds: f64,
    buckets: [(f64, u64); BOUNDS_MICROS.len()],
}

impl Snapshot {
    fn new(route: &str, status: u16, latencies: &Latencies) -> Self {
        let buckets = std::array::from_fn(|index| {
            let bound = match BOUNDS_MICROS[index] {
                u64::MAX => f64::INFINITY,
                micros => micros as f64 / 1e6,
            };
            (bound, latencies.buckets[index].load(Relaxed))
        });
        Self {
            labels: [("route", route.to_owned()), ("status", status.to_string())],
            count: buckets.iter().map(|(_, count)| count).sum(),
            sum_seconds: latencies.sum_nanos.load(Relaxed) as f64 / 1e9,
            buckets,
        }
    }
}
