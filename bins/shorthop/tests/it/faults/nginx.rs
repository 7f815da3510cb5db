//! The nginx front of docs/deploy/, with the settings that come with it.

use std::fs;
use std::net::Ipv4Addr;
use std::process::Command;

use http::{Request, Version};
use serde_json::{Value, json};
use shorthop_testkit::{
    Certificates, Daemon, HttpClient, Port, Process, Program, Settings, Signal,
};

use super::tls_client::TlsClient;

const CONFIGURATION: &str = include_str!("../../../../../docs/deploy/nginx.conf");
const ENVIRONMENT: &str = include_str!("../../../../../docs/deploy/shorthop.env");
const SITE: &str = "example.org";
const API: &str = "api.example.org";
const SHORT: &str = "go.example.org";

#[tokio::test(flavor = "multi_thread")]
async fn the_longest_urls_pass_in_both_directions() {
    let front = Front::start();
    for (version, letter) in
        [Version::HTTP_11, Version::HTTP_2].into_iter().flat_map(|it| [(it, 'a'), (it, '𝄞')])
    {
        let mut client = front.connect(version).await;
        let longest =
            |start: &str| String::from_iter(start.chars().chain([letter; 4096]).take(4096));
        let escape = |text: &str| text.replace('𝄞', "%F0%9D%84%9E");

        let url = longest(&format!("https://example.com/{version:?}/"));
        let created =
            client.send(Request::post("/v1/links"), API, json!({ "url": url }).to_string()).await;
        assert_eq!(created.status(), 201, "{}", created.body());
        let short_url = created.headers()["location"].to_str().unwrap();
        let redirect =
            client.get(SHORT, short_url.strip_prefix("https://go.example.org").unwrap()).await;
        assert_eq!(redirect.status(), 302);
        assert!(redirect.headers()["location"] == escape(&url));

        // A code of our own that does not exist, so the chain ends without leaving the server.
        let asked = escape(&longest("https://go.example.org/absent?"));
        let expanded = client.get(API, &format!("/v1/expand?url={asked}")).await;
        assert_eq!(expanded.status(), 200, "{}", expanded.body());
        let hops = &serde_json::from_str::<Value>(expanded.body()).unwrap()["hops"];
        assert!(*hops == json!([{ "url": asked, "status": 404 }]));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_name_reaches_its_server_and_no_client_chooses_its_address() {
    let front = Front::start();
    let mut client = front.connect(Version::HTTP_2).await;
    assert!(client.get(SITE, "/").await.body().contains("<html"));
    assert_eq!(client.get(SHORT, "/").await.headers()["location"], "https://example.org");
    let mcp = Request::post("/mcp").header("accept", "application/json, text/event-stream");
    let list = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/list" }).to_string();
    assert_eq!(
        client.send(mcp.header("content-type", "application/json"), SITE, list).await.status(),
        200
    );

    for (host, path, left) in [(API, "/v1/links", "19"), (SITE, "/api/v1/links", "18")] {
        let head = Request::post(path).header("x-forwarded-for", format!("203.0.113.{left}"));
        let created = client.send(head, host, format!(r#"{{"url": "example.com/{left}"}}"#)).await;
        assert_eq!(created.headers()["x-ratelimit-remaining"], left);
    }

    let mut plain = HttpClient::new(front.ports[0].number()).with_header("host", SHORT);
    assert_eq!(plain.get("/abc").header("location"), Some("https://go.example.org/abc"));
    assert!(!front.nginx.log().contains(&Ipv4Addr::LOCALHOST.to_string()), "{}", front.nginx.log());
}

struct Front {
    nginx: Daemon,
    /// In place of 80 and 443.
    ports: [Port; 2],
    issued: Certificates,
    _servers: [Process; 2],
}

impl Front {
    fn start() -> Self {
        let variables = ENVIRONMENT
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.split_once('='));
        let settings = variables.fold(Settings::new(), |all, (name, value)| all.env(name, value));
        let settings = settings.set("database-url", "shorthop.db");
        let redirect = Process::start("redirect-server", &settings);
        let api = Process::start("api-server", &settings.set("status-probe-url", redirect.url()));

        let (mut nginx, ports) = (Daemon::new(Signal::KILL), [Port::reserve(), Port::reserve()]);
        let issued = Certificates::new(&["localhost"]);
        let ours = [
            ("listen 80", format!("listen {}", ports[0].address())),
            ("listen 443", format!("listen {}", ports[1].address())),
            ("listen [::]", "#".to_owned()),
            (":8080;", format!(":{};", api.port())),
            (":8081;", format!(":{};", redirect.port())),
            ("/etc/shorthop/fullchain.pem", issued.cert_path().display().to_string()),
            ("/etc/shorthop/privkey.pem", issued.key_path().display().to_string()),
        ];
        let site = ours.iter().fold(CONFIGURATION.to_owned(), |text, (from, to)| {
            assert!(text.contains(from), "{from}");
            text.replace(from, to)
        });
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|name| format!("{name}_temp_path {name};"));
        let whole = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
             http {{ access_log /dev/stderr; {} {site} }}",
            folders.concat()
        );
        fs::write(nginx.folder().join("nginx.conf"), whole).unwrap();
        let mut command = Command::new(Program::NGINX.path());
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(nginx.folder());
        nginx.spawn(&mut command);
        nginx.wait_until(|| ports[1].is_listening());
        Self { nginx, ports, issued, _servers: [api, redirect] }
    }

    async fn connect(&self, version: Version) -> TlsClient {
        TlsClient::connect(self.ports[1].number(), &self.issued, version).await.unwrap()
    }
}
