//! The cache's and the click counter's metrics.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::encoding::EncodeMetric;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use crate::Redirects;

#[derive(Debug, Default)]
pub(crate) struct Metrics {
    hits: AtomicU64,
    misses: AtomicU64,
}

impl Metrics {
    pub(crate) fn count_lookup(&self, hit: bool) {
        if hit { &self.hits } else { &self.misses }.fetch_add(1, Relaxed);
    }
}

impl Redirects {
    /// Adds the cache's and the click counter's metrics to `registry`.
    pub fn register_metrics(&self, registry: &mut Registry) {
        registry.register_collector(Box::new(Readings(self.clone())));
    }
}

#[derive(Debug)]
struct Readings(Redirects);

impl Collector for Readings {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> std::fmt::Result {
        let host = &self.0.0;
        let total = |value: &AtomicU64| ConstCounter::new(value.load(Relaxed));
        let level = |value: u64| ConstGauge::new(value as i64);
        let (links, bytes) = host.cache.size();
        let readings: [(&str, &str, &dyn EncodeMetric); 8] = [
            ("cache_hits", "Requests for a link that was cached.", &total(&host.metrics.hits)),
            ("cache_misses", "Requests for a code that was not.", &total(&host.metrics.misses)),
            ("cache_links", "Links in the cache.", &level(links)),
            ("cache_bytes", "The memory that they are reckoned to use.", &level(bytes)),
            ("clicks_pending", "Clicks not yet in the database.", &level(host.counter.pending())),
            (
                "clicks_without_detail",
                "Clicks kept in totals alone.",
                &total(&host.counter.without_detail),
            ),
            (
                "clicks_without_referrer",
                "Clicks whose referrer is counted as other, for lack of room.",
                &total(&host.counter.without_referrer),
            ),
            (
                "clicks_dropped",
                "Clicks lost for lack of room, or with their link.",
                &total(&host.counter.dropped),
            ),
        ];
        readings.into_iter().try_for_each(|(name, help, metric)| {
            metric.encode(encoder.encode_descriptor(name, help, None, metric.metric_type())?)
        })
    }
}
