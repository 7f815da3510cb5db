//! A scripted web server, and an expander whose every connection ends up there.

use std::future::ready;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use shorthop_expander::{Chain, Expander, HopError};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

/// What names resolve to. No test connects to it: their diallers go to loopback.
pub(crate) const PUBLIC: IpAddr = IpAddr::V4(Ipv4Addr::new(11, 22, 33, 44));

type Log<T> = Arc<Mutex<Vec<T>>>;

pub(crate) struct Website {
    pub(crate) expander: Expander,
    pub(crate) address: SocketAddr,
    requests: Log<String>,
    dialled: Log<SocketAddr>,
}

impl Website {
    /// Answers each request target with what `page` returns, then hangs up.
    pub(crate) async fn start(page: impl Fn(&str) -> Vec<u8> + Send + 'static) -> Self {
        Self::with_tls(None, page).await
    }

    /// Speaks TLS to clients that open with a handshake, and plain HTTP to the others.
    pub(crate) async fn with_tls(
        tls: Option<TlsAcceptor>,
        page: impl Fn(&str) -> Vec<u8> + Send + 'static,
    ) -> Self {
        let (listener, address) = listen().await;
        let (requests, dialled) = (Log::default(), Log::default());
        let log = Arc::clone(&requests);
        let mut answer = move |request: String| {
            let reply = page(request.split(' ').nth(1).unwrap_or_default());
            log.lock().unwrap().push(request);
            reply
        };
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let mut first = [0];
                stream.peek(&mut first).await.unwrap();
                match (&tls, first) {
                    (Some(tls), [0x16]) => match tls.accept(stream).await {
                        Ok(stream) => serve(stream, &mut answer).await,
                        Err(_) => continue,
                    },
                    (None, [0x16]) => continue,
                    _ => serve(stream, &mut answer).await,
                }
            }
        });
        let log = Arc::clone(&dialled);
        let expander = patient().with_dialler(move |checked| {
            log.lock().unwrap().push(checked);
            TcpStream::connect(address)
        });
        Self { expander, address, requests, dialled }
    }

    pub(crate) async fn expand(&self, url: &str) -> Chain {
        expand(&self.expander, url).await
    }

    pub(crate) fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    pub(crate) fn dialled(&self) -> Vec<SocketAddr> {
        self.dialled.lock().unwrap().clone()
    }
}

/// An expander that resolves every name to [`PUBLIC`] and whose dialler reaches nothing.
pub(crate) fn offline() -> Expander {
    Expander::new()
        .with_resolver(|_| ready(Ok(vec![PUBLIC])))
        .with_dialler(|_| ready(Ok(tokio::io::empty())))
}

/// Like [`offline`], but no test ends by its deadline, however busy the machine.
pub(crate) fn patient() -> Expander {
    offline().with_hop_timeout(Duration::from_secs(3600))
}

pub(crate) async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

pub(crate) async fn expand(expander: &Expander, url: &str) -> Chain {
    expander.expand(url.parse().unwrap()).await.unwrap()
}

pub(crate) fn steps(chain: &Chain) -> Vec<Result<u16, HopError>> {
    chain.hops().iter().map(|hop| hop.error().map_or(Ok(hop.status()), Err)).collect()
}

pub(crate) fn status(status: u16) -> Vec<u8> {
    format!("HTTP/1.1 {status} Fine\r\n\r\n").into()
}

pub(crate) fn redirect(status: u16, location: impl AsRef<[u8]>) -> Vec<u8> {
    let start = format!("HTTP/1.1 {status} Moved\r\nLocation: ");
    [start.as_bytes(), location.as_ref(), b"\r\n\r\n"].concat()
}

/// A site whose `/start` answers with `first`, and every other page with 200.
pub(crate) async fn starting_with(first: Vec<u8>) -> (Website, Chain) {
    let page = move |target: &str| if target == "/start" { first.clone() } else { status(200) };
    let site = Website::start(page).await;
    let chain = site.expand("http://hop.example.net/start").await;
    (site, chain)
}

pub(crate) async fn read_request(stream: impl AsyncRead + Unpin) -> String {
    let (mut stream, mut request) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut request).await.unwrap_or(0) > "\r\n".len() {}
    request
}

async fn serve(
    mut stream: impl AsyncRead + AsyncWrite + Unpin,
    answer: &mut impl FnMut(String) -> Vec<u8>,
) {
    let reply = answer(read_request(&mut stream).await);
    // The expander hangs up on answers that it refuses.
    let _ = (stream.write_all(&reply).await, stream.shutdown().await);
}
