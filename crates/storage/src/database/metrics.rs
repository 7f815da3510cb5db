//! Pool use, read when Prometheus asks.

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType;

use super::Database;

impl Collector for Database {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> std::fmt::Result {
        let (mut busy, mut idle, mut waiting, mut limit) = (0, 0, 0, 0);
        for pool in [&self.readers].into_iter().chain(&self.urgent).chain(&self.sqlite_writer) {
            let status = pool.status();
            busy += status.size.saturating_sub(status.available);
            idle += status.available;
            waiting += status.waiting;
            limit += status.max_size;
        }
        let gauges = [
            ("pool_busy_connections", "Database connections in use.", busy),
            ("pool_idle_connections", "Open database connections not in use.", idle),
            ("pool_max_connections", "The most database connections this server opens.", limit),
            ("pool_waiting", "Operations waiting for a database connection.", waiting),
        ];
        for (name, help, value) in gauges {
            let mut gauge = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            gauge.encode_gauge(&(value as i64))?;
        }
        Ok(())
    }
}
