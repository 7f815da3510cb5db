//! Pebble, a real ACME server, with a DNS server of its own in which every name is 127.0.0.1.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::Signal;
use serde_json::json;

use crate::{Certificates, Daemon, HttpClient, Port, Program, Settings, TlsConnector};

/// A running authority. It keeps nothing on disk, so a restart forgets its accounts and its root.
#[doc(hidden)]
#[derive(Debug)]
pub struct Pebble {
    daemon: Daemon,
    _dns: Daemon,
    dns_port: Port,
    dns_management: Port,
    port: Port,
    management: Port,
    /// For its own HTTPS.
    certificates: Certificates,
}

impl Pebble {
    pub const PROGRAM: Program = Program::new("pebble", "pebble");

    /// It validates on these two ports, and its certificates last for `seconds`.
    pub fn start(http: &Port, tls: &Port, seconds: u32) -> Self {
        let [dns_port, dns_management, port, management] = [(); 4].map(|()| Port::reserve());
        let (mut dns, certificates) =
            (Daemon::new(Signal::KILL), Certificates::new(&["localhost"]));
        let mut server = Command::new(Program::new("pebble-challtestsrv", "pebble").path());
        server.args(["-defaultIPv6=", "-http01=", "-https01=", "-tlsalpn01="]);
        server.arg(format!("-dns01={}", dns_address(&dns_port)));
        dns.spawn(server.arg(format!("-management={}", dns_management.address())));
        dns.wait_until(|| dns_management.is_listening());

        let daemon = Daemon::new(Signal::KILL);
        let config = json!({ "pebble": {
            "listenAddress": port.address(),
            "managementListenAddress": management.address(),
            "certificate": certificates.cert_path(),
            "privateKey": certificates.key_path(),
            "httpPort": http.number(),
            "tlsPort": tls.number(),
            "certificateValidityPeriod": seconds,
        } });
        fs::write(daemon.folder().join("config.json"), config.to_string()).expect("cannot write");
        let mut pebble =
            Self { daemon, _dns: dns, dns_port, dns_management, port, management, certificates };
        pebble.restart();
        pebble
    }

    /// `settings` with `--acme on`, ordering here.
    pub fn for_server(&self, settings: Settings) -> Settings {
        settings
            .set("acme", "on")
            .set("acme-directory", format!("https://localhost:{}/dir", self.port))
            .env("SSL_CERT_FILE", self.certificates.ca_path())
    }

    /// A file with the root of the certificates that it issues.
    pub fn root_path(&self) -> PathBuf {
        self.daemon.folder().join("root.pem")
    }

    /// Whether `name` resolves from now on.
    pub fn set_resolving(&self, name: &str, resolves: bool) {
        let path = if resolves { "/clear-servfail" } else { "/set-servfail" };
        let body = json!({ "host": format!("{name}.") });
        assert_eq!(HttpClient::new(self.dns_management.number()).post(path, &body).status, 200);
    }

    /// How many orders it has taken.
    pub fn orders(&self) -> usize {
        self.log().matches("Added order").count()
    }

    pub fn log(&self) -> String {
        self.daemon.log()
    }

    pub fn stop(&mut self) {
        self.daemon.stop();
    }

    pub fn restart(&mut self) {
        let mut server = Command::new(Self::PROGRAM.path());
        server.arg("-config").arg(self.daemon.folder().join("config.json"));
        server.args(["-dnsserver", &dns_address(&self.dns_port)]);
        // By chance it would refuse a good nonce, or pass over a challenge.
        server.env("PEBBLE_VA_NOSLEEP", "1");
        server.env("PEBBLE_WFE_NONCEREJECT", "0").env("PEBBLE_AUTHZREUSE", "0");
        self.daemon.spawn(&mut server);
        self.daemon.wait_until(|| self.port.is_listening() && self.management.is_listening());
        let tls = TlsConnector::new(&self.certificates, "http/1.1");
        let root = HttpClient::new(self.management.number()).with_tls(tls).get("/roots/0");
        fs::write(self.root_path(), root.bytes()).expect("cannot write the root");
    }
}

/// On 127.0.0.1, the UDP port of that number is what reserves it.
fn dns_address(port: &Port) -> String {
    format!("127.0.0.2:{port}")
}
