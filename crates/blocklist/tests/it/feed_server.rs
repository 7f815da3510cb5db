//! A server on loopback that gives scripted replies, one for each connection.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, mpsc};
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use shorthop_blocklist::Source;
use shorthop_testkit::Certificates;

pub(crate) struct FeedServer {
    pub(crate) origin: String,
    requests: mpsc::Receiver<String>,
}

impl FeedServer {
    pub(crate) fn start(replies: &[&str]) -> Self {
        Self::listen(None, replies)
    }

    pub(crate) fn with_tls(certificates: &Certificates, replies: &[&str]) -> Self {
        let chain = vec![PemObject::from_pem_slice(certificates.cert_pem().as_bytes()).unwrap()];
        let key = PemObject::from_pem_slice(certificates.key_pem().as_bytes()).unwrap();
        let config = ServerConfig::builder_with_provider(shorthop_tls::provider())
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
        Self::listen(Some(Arc::new(config.unwrap())), replies)
    }

    /// A feed here, with a key in its path.
    pub(crate) fn source(&self) -> Source {
        format!("{}/s3cret/feed", self.origin).parse().unwrap()
    }

    pub(crate) fn requests(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }

    fn listen(tls: Option<Arc<ServerConfig>>, replies: &[&str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let origin = format!("{scheme}://{}", listener.local_addr().unwrap());
        let replies: Vec<_> = replies.iter().map(|reply| format!("HTTP/1.1 {reply}")).collect();
        let (log, requests) = mpsc::channel();
        thread::spawn(move || {
            for reply in replies {
                let (stream, _) = listener.accept().unwrap();
                match tls.clone().map(|config| ServerConnection::new(config).unwrap()) {
                    Some(tls) => answer(StreamOwned::new(tls, stream), &reply, &log),
                    None => answer(stream, &reply, &log),
                }
            }
        });
        Self { origin, requests }
    }
}

fn answer(mut stream: impl Read + Write, reply: &str, log: &mpsc::Sender<String>) {
    let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
    let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    // The client hangs up on what it refuses.
    let _ = (log.send(request.join("\n")), stream.write_all(reply.as_bytes()), stream.flush());
}
