//! TLS, HTTP/2 and certificate renewal on the real servers.

use std::fs;

use http::Version;
use shorthop_testkit::{Certificates, Process, Settings, Signal, eventually};

use super::tls_client::TlsClient;

#[tokio::test(flavor = "multi_thread")]
async fn each_server_renews_its_certificate_without_dropping_a_connection() {
    for (binary, path, status) in [
        ("api-server", "/v1/links/hot", 200),
        ("redirect-server", "/hot", 302),
        ("shorthop", "/hot", 302),
    ] {
        let (old, new) = (Certificates::new(&["localhost"]), Certificates::new(&["localhost"]));
        let settings =
            Settings::new().set("tls-cert", old.cert_path()).set("tls-key", old.key_path());
        settings.cli(&["links", "create", "example.com", "--alias", "hot"]);
        let mut server = Process::start(binary, &settings);
        let connect = |issued, version| TlsClient::connect(server.port(), issued, version);
        let works = async |client: &mut TlsClient| {
            let response = client.get("localhost", path).await;
            assert_eq!(response.status(), status, "{binary}");
            response.version()
        };
        let mut first = connect(&old, Version::HTTP_2).await.unwrap();
        assert_eq!(works(&mut first).await, Version::HTTP_2);
        assert_eq!(
            works(&mut connect(&old, Version::HTTP_11).await.unwrap()).await,
            Version::HTTP_11
        );

        // Half way through a renewal, the pair does not match.
        fs::write(old.cert_path(), new.cert_pem()).unwrap();
        server.signal(Signal::HUP);
        eventually("a refusal", || server.log().contains("keeping the previous TLS certificate"));
        works(&mut connect(&old, Version::HTTP_2).await.unwrap()).await;

        fs::write(old.key_path(), new.key_pem()).unwrap();
        server.signal(Signal::HUP);
        eventually("a reload", || server.log().contains("reloaded the TLS certificate"));
        works(&mut connect(&new, Version::HTTP_2).await.unwrap()).await;
        assert!(connect(&old, Version::HTTP_2).await.is_err());
        works(&mut first).await;
        assert!(server.terminate().success());
    }
}
