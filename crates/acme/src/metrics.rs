//! How the certificates stand. Only a name that is failing has a series of its own.

use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType::Gauge;
use prometheus_client::registry::Registry;

use crate::Issuer;

#[derive(Debug)]
struct Readings(Arc<Issuer>);

impl Issuer {
    #[doc(hidden)]
    pub fn register_metrics(self: &Arc<Self>, registry: &mut Registry) {
        registry.register_collector(Box::new(Readings(Arc::clone(self))));
    }
}

impl Collector for Readings {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> std::fmt::Result {
        let (issuer, now) = (&self.0, self.0.store.now());
        let (mut missing, mut left, mut failing) = (0_i64, Vec::new(), Vec::new());
        issuer.for_each_name(|name| {
            let state = issuer.served.with_state(name, |state| state.cloned());
            let (expires_at, error) = state.map_or((None, None), |it| (it.expires_at, it.error));
            missing += i64::from(expires_at.is_none_or(|at| at <= now));
            left.extend(expires_at.map(|at| at.duration_since(now).as_secs()));
            failing
                .extend(error.map(|(reason, _)| [("host", name.to_string()), ("reason", reason)]));
        });
        let help = "Names without a certificate that is still valid.";
        encoder
            .encode_descriptor("certificates_missing", help, None, Gauge)?
            .encode_gauge(&missing)?;
        if let Some(least) = left.iter().min() {
            let help = "Time until the first certificate runs out.";
            let gauge = encoder.encode_descriptor("certificate_seconds_left", help, None, Gauge);
            gauge?.encode_gauge(least)?;
        }
        let help = "1 for each name whose last order failed.";
        let mut family = encoder.encode_descriptor("certificate_failing", help, None, Gauge)?;
        failing.iter().try_for_each(|labels| family.encode_family(labels)?.encode_gauge(&1_i64))
    }
}
