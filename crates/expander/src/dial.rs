//! Connects to the first of a name's addresses that is alive.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, TryFutureExt};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

const MAX_ADDRESSES: usize = 16;
const MAX_PENDING: usize = 4;
/// How long an address may stay silent before the next is tried alongside it.
const HEAD_START: Duration = Duration::from_millis(250);

pub(crate) trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<S: AsyncRead + AsyncWrite + Send + Unpin> Io for S {}

pub(crate) type Stream = Box<dyn Io>;
pub(crate) type Dialler =
    Arc<dyn Fn(SocketAddr) -> BoxFuture<'static, io::Result<Stream>> + Send + Sync>;

pub(crate) fn boxed<F, S>(dial: impl Fn(SocketAddr) -> F + Send + Sync + 'static) -> Dialler
where
    F: Future<Output = io::Result<S>> + Send + 'static,
    S: Io + 'static,
{
    Arc::new(move |address| Box::pin(dial(address).map_ok(|stream| Box::new(stream) as Stream)))
}

pub(crate) async fn tcp(address: SocketAddr) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// Starts on the next address whenever one fails or stays silent. `None` means all failed.
pub(crate) async fn race(dial: &Dialler, addresses: Vec<IpAddr>, port: u16) -> Option<Stream> {
    let mut untried = alternate_families(addresses).take(MAX_ADDRESSES);
    let mut pending = FuturesUnordered::new();
    loop {
        if pending.len() < MAX_PENDING {
            pending.extend(untried.next().map(|address| dial(SocketAddr::new(address, port))));
        }
        match tokio::time::timeout(HEAD_START, pending.next()).await {
            Ok(Some(Ok(stream))) => return Some(stream),
            Ok(None) => return None,
            Ok(Some(Err(_))) | Err(_) => {}
        }
    }
}

/// Keeps the resolver's order within each family, so that a broken family costs one head start.
fn alternate_families(addresses: Vec<IpAddr>) -> impl Iterator<Item = IpAddr> {
    let first = addresses.first().map(IpAddr::is_ipv6);
    let (preferred, other): (Vec<_>, Vec<_>) =
        addresses.into_iter().partition(|address| Some(address.is_ipv6()) == first);
    (0..preferred.len().max(other.len()))
        .flat_map(move |at| [preferred.get(at).copied(), other.get(at).copied()])
        .flatten()
}
