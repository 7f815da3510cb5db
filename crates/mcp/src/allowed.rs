//! Which `Host` and `Origin` headers are accepted. A web page must not be able to reach a private
//! instance through its visitor's browser, nor to spend that visitor's allowance.

use http::uri::Authority;
use shorthop_service::BaseUrl;

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// Names without ports: DNS rebinding cannot forge a name, and proxies often drop the port.
pub(crate) fn hosts(addresses: &[BaseUrl]) -> Vec<String> {
    let configured = addresses.iter().filter_map(|it| it.authority().parse::<Authority>().ok());
    configured.map(|it| it.host().to_owned()).chain(LOOPBACK.map(String::from)).collect()
}

/// Each with its port spelled out, since rmcp takes a missing one to mean any.
pub(crate) fn origins(addresses: &[BaseUrl]) -> Vec<String> {
    let configured = addresses.iter().map(|address| {
        let has_port = address.authority().parse::<Authority>().is_ok_and(|it| it.port().is_some());
        match address.origin() {
            origin if has_port => origin.to_owned(),
            origin if origin.starts_with("https:") => format!("{origin}:443"),
            origin => format!("{origin}:80"),
        }
    });
    let loopback = LOOPBACK.map(|host| [format!("http://{host}:*"), format!("https://{host}:*")]);
    configured.chain(loopback.into_iter().flatten()).collect()
}
