//! Shorthop's API and short links inside an axum app, which keeps its own routes.
//!
//! `cargo run --example inside_axum -- shorthop.db 127.0.0.1:3000`

use std::net::SocketAddr;

use axum::Router;
use axum::extract::{ConnectInfo, Request};
use axum::routing::get;
use shorthop_api::Api;
use shorthop_http::{Client, shutdown_signal};
use shorthop_pages::{Branding, Pages};
use shorthop_redirect::{Options, Redirects};
use shorthop_service::{Shortener, Store};
use shorthop_status::Monitor;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let [_, database, address] = &std::env::args().collect::<Vec<_>>()[..] else {
        anyhow::bail!("give a database and an address to listen on");
    };
    let listener = tokio::net::TcpListener::bind(address).await?;
    let origin = format!("http://{}", listener.local_addr()?);

    let store = Store::open(database).await?;
    let shortener = Shortener::builder(store.clone(), origin.parse()?).build().await?;
    let api = Api::new(shortener, Monitor::new(store.clone()), &format!("{origin}/v1").parse()?);
    let pages = Pages::new(Branding::default(), origin.parse()?, origin.parse()?);
    let (redirects, tasks) = Redirects::start(store, pages, Options::default()).await?;

    // `route_service` leaves the path whole, as both services expect.
    let app = Router::new()
        .route("/", get("The app's own home page\n"))
        .route_service("/v1/{*endpoint}", api)
        .fallback_service(redirects)
        .layer(axum::middleware::map_request(name_the_client));

    println!("listening on {origin}");
    let app = app.into_make_service_with_connect_info::<SocketAddr>();
    axum::serve(listener, app).with_graceful_shutdown(shutdown_signal()?).await?;
    Ok(tasks.stop().await?)
}

/// Without this, all visitors would share one address's allowance.
async fn name_the_client(
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
) -> Request {
    request.extensions_mut().insert(Client::new(peer.ip()));
    request
}
