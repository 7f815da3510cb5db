//! Reading a server's Prometheus metrics.

use crate::{HttpClient, Port, Settings};

/// The address on which one server offers its metrics.
#[derive(Debug)]
pub struct Metrics(Port);

impl Metrics {
    /// Reserves an address, and adds it to `settings`.
    pub fn offered_by(settings: Settings) -> (Settings, Self) {
        let port = Port::reserve();
        (settings.set("metrics-listen", port.address().to_string()), Self(port))
    }

    /// All of `/metrics`.
    #[track_caller]
    pub fn text(&self) -> String {
        HttpClient::new(self.0.number()).get("/metrics").text().into_owned()
    }

    /// The value of a metric without labels, named without its `shorthop_`.
    #[track_caller]
    pub fn read(&self, name: &str) -> u64 {
        let (text, start) = (self.text(), format!("shorthop_{name} "));
        let value = text.lines().find_map(|line| line.strip_prefix(&start)?.parse().ok());
        value.unwrap_or_else(|| panic!("no {name} in:\n{text}"))
    }
}
