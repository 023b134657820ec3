//! Prometheus metrics.

use std::fmt::{self, Write};
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use axum::http::StatusCode;
use ebbtide_connectors::SourceStatus;
use ebbtide_events::Time;
use ebbtide_service::Status;
use prometheus_client::encoding::text::{encode, encode_registry};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Labels = [(&'static str, String); 2];

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<Labels, Histogram, fn() -> Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        let latencies: fn() -> Histogram = || Histogram::new(exponential_buckets(0.000_25, 2.0, 16));
        let (mut registry, requests) = (Registry::with_prefix("ebbtide"), Family::new_with_constructor(latencies));
        registry.register("http_request_duration_seconds", "Time taken to answer requests", requests.clone());
        Self { registry, requests }
    }
}

impl Metrics {
    /// `route` is a template, so that the labels are few and name no reader.
    pub fn observe(&self, route: &str, status: StatusCode, taken: Duration) {
        let labels = [("route", route.to_owned()), ("status", status.as_str().to_owned())];
        self.requests.get_or_create(&labels).observe(taken.as_secs_f64());
    }

    pub fn write(&self, out: &mut impl Write, status: &Status, sources: &[SourceStatus]) -> fmt::Result {
        let mut present = Registry::with_prefix("ebbtide");
        present.register("events", "Events that the log has received", ConstCounter::new(status.events));
        let model_age = status.model.map(|model| (Time::now() - model.trained_at).seconds());
        let gauges = [
            ("disk_bytes", "The size of the data folder", Some(status.disk_bytes as f64)),
            ("training", "Whether a model is being trained", Some(status.training.into())),
            ("scrub_pending", "Whether erased content is still in the files", Some(status.scrub_pending.into())),
            ("model_age_seconds", "Time since the model in use was trained", model_age),
            ("model_training_seconds", "How long its training took", status.model.map(|model| model.seconds)),
        ];
        for (name, help, value) in gauges {
            value.into_iter().for_each(|value| present.register(name, help, ConstGauge::new(value)));
        }
        let lags = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        for source in sources {
            let name = source.name.replace(['"', '\\', '\n'], "_");
            let lag = lags.get_or_create(&[("kind", source.kind.to_owned()), ("name", name)]);
            lag.set(source.lag_seconds.unwrap_or(f64::NAN));
        }
        present.register("source_lag_seconds", "How far a source is behind the clock", lags);
        encode_registry(out, &self.registry)?;
        encode(out, &present)
    }
}
