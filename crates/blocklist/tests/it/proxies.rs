//! Downloads through the proxy that `HTTPS_PROXY` names.

use std::net::SocketAddr;
use std::sync::mpsc;

use shorthop_blocklist::{Error, Fetched, Fetcher};
use shorthop_testkit::Certificates;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};

use crate::changed;
use crate::feed_server::FeedServer;

const FEED: &str = "200 OK\r\nContent-Length: 16\r\n\r\nbad.example.net\n";

/// A feed over https, and a proxy whose every tunnel leads to it.
struct Network {
    certificates: Certificates,
    server: FeedServer,
    proxy: SocketAddr,
    tunnels: mpsc::Receiver<String>,
}

impl Network {
    async fn start() -> Self {
        let certificates = Certificates::new(&["127.0.0.1"]);
        let server = FeedServer::with_tls(&certificates, &[FEED; 8]);
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (proxy, (log, tunnels)) = (listener.local_addr().unwrap(), mpsc::channel());
        let upstream = server.origin.replace("https://", "");
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let (mut client, mut request) = (BufReader::new(client), String::new());
                while client.read_line(&mut request).await.unwrap() > "\r\n".len() {}
                log.send(request).unwrap();
                let mut feed = TcpStream::connect(&upstream).await.unwrap();
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
                tokio::spawn(async move { copy_bidirectional(&mut client, &mut feed).await });
            }
        });
        Self { certificates, server, proxy, tunnels }
    }

    fn fetcher(&self, variables: &[(&str, &str)]) -> Fetcher {
        let roots = shorthop_tls::read_roots(self.certificates.ca_path()).unwrap();
        Fetcher::new().with_roots(roots).with_proxy_from(|wanted| {
            let (_, value) = variables.iter().find(|(name, _)| *name == wanted)?;
            Some(value.replace("PROXY", &self.proxy.to_string()))
        })
    }

    async fn fetch(&self, variables: &[(&str, &str)]) -> Result<Fetched, Error> {
        self.fetcher(variables).fetch(&self.server.source(), None).await
    }
}

#[tokio::test]
async fn an_https_feed_is_tunnelled_unless_it_is_exempt() {
    let network = Network::start().await;
    let cases: [(&[(&str, &str)], usize); 7] = [
        (&[], 0),
        (&[("HTTPS_PROXY", "http://PROXY")], 1),
        (&[("https_proxy", "PROXY"), ("HTTPS_PROXY", "ftp://PROXY")], 1),
        (&[("https_proxy", ""), ("HTTPS_PROXY", "PROXY"), ("NO_PROXY", ".example.org")], 1),
        (&[("HTTPS_PROXY", "PROXY"), ("NO_PROXY", "example.org, 127.0.0.0/8")], 0),
        (&[("HTTPS_PROXY", "PROXY"), ("no_proxy", "127.0.0.1")], 0),
        (&[("HTTPS_PROXY", "PROXY"), ("no_proxy", "*")], 0),
    ];
    for (variables, tunnels) in cases {
        changed(network.fetch(variables).await);
        assert_eq!(network.tunnels.try_iter().count(), tunnels, "{variables:?}");
    }

    let plain = FeedServer::start(&[FEED]);
    changed(network.fetcher(&[("HTTPS_PROXY", "PROXY")]).fetch(&plain.source(), None).await);
    assert_eq!(network.tunnels.try_iter().count(), 0);
}

#[tokio::test]
async fn the_proxy_and_the_feed_learn_nothing_of_each_others_secrets() {
    let network = Network::start().await;
    let variables = [("HTTPS_PROXY", "http://me:p%40ss@PROXY")];
    changed(network.fetch(&variables).await);

    let tunnel = network.tunnels.try_recv().unwrap();
    assert!(tunnel.starts_with(&network.server.origin.replace("https://", "CONNECT ")));
    assert!(
        tunnel.contains("Proxy-Authorization: Basic bWU6cEBzcw==") && !tunnel.contains("s3cret")
    );
    assert!(!network.server.requests()[0].contains("bWU6"));
    assert!(!format!("{:?}", network.fetcher(&variables)).contains("p%40ss"));
}

#[tokio::test]
async fn a_proxy_that_cannot_be_used_is_not_passed_by() {
    let network = Network::start().await;
    for proxy in ["socks5://me:pw@PROXY", "ftp://PROXY", "not a URL"] {
        let error = network.fetch(&[("HTTPS_PROXY", proxy)]).await.unwrap_err();
        assert_eq!(error.to_string(), "cannot reach the server: HTTPS_PROXY is no http(s) URL");
    }
    assert_eq!(network.server.requests(), [""; 0]);
}
