//! The yardstick: one nginx worker that redirects from a static `map`, and counts nothing.

use std::fs;
use std::process::Command;

use anyhow::Result;
use shorthop_testkit::{Certificates, Daemon, Port, Program, Signal};

use super::wrk::{Target, Visitors};
use super::{ON_SERVER_CORE, seed};

pub(super) struct Nginx {
    pub(super) target: Target,
    _running: (Daemon, Port),
}

impl Nginx {
    pub(super) fn start(links: u64) -> Result<Self> {
        Self::listening(links, "")
    }

    /// With TLS 1.3, HTTP/2 and session tickets.
    pub(super) fn start_secure(links: u64, certificates: &Certificates) -> Result<Self> {
        let (cert, key) = (certificates.cert_path(), certificates.key_path());
        let tls = format!("ssl_certificate {cert:?}; ssl_certificate_key {key:?}");
        Self::listening(links, &format!("ssl http2; ssl_protocols TLSv1.3; {tls}"))
    }

    /// `how` ends the `listen` directive.
    fn listening(links: u64, how: &str) -> Result<Self> {
        let (mut daemon, port) = (Daemon::new(Signal::KILL), Port::reserve());
        let entries: String =
            (0..links).map(|it| format!("/{} {};\n", seed::code(it), seed::url(it))).collect();
        let temp_paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|it| format!("{it}_temp_path .;"));
        let configuration = format!(
            "daemon off; master_process off; pid nginx.pid; error_log stderr;
            events {{ worker_connections 1024; }}
            http {{
                access_log off; keepalive_requests 1000000000; {}
                map_hash_max_size 1048576; map_hash_bucket_size 128;
                map $uri $target {{ {entries} }}
                server {{ listen {} {how}; if ($target) {{ return 302 $target; }} return 404; }}
            }}",
            temp_paths.concat(),
            port.address(),
        );
        fs::write(daemon.folder().join("nginx.conf"), configuration)?;
        let mut command = Command::new(ON_SERVER_CORE[0]);
        command.args(&ON_SERVER_CORE[1..]).arg(Program::NGINX.path());
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(daemon.folder());
        daemon.spawn(&mut command);
        daemon.wait_until(|| port.is_listening());
        let target =
            Target { port: port.number(), pid: daemon.pid(), links, visitors: Visitors::Plain };
        Ok(Self { target, _running: (daemon, port) })
    }
}
