//! An HTTP client for addresses that the operator chose, which may be private.

use std::time::Duration;

use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;

pub type Web = Client<HttpsConnector<HttpConnector>, String>;

/// It keeps no connection, so that each request meets DNS and TLS as a new visitor does.
pub fn client(connect_deadline: Duration) -> Web {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_connect_timeout(Some(connect_deadline));
    let connector = HttpsConnectorBuilder::new()
        .with_tls_config(shorthop_tls::client_config(shorthop_tls::system_roots()))
        .https_or_http()
        .enable_http1()
        .wrap_connector(tcp);
    Client::builder(TokioExecutor::new()).pool_max_idle_per_host(0).build(connector)
}
