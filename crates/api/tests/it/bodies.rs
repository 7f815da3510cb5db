//! Bodies as clients really send them.

use shorthop_testkit::TestDatabase;

use crate::client::Client;

const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";

#[tokio::test]
async fn a_body_is_read_by_what_it_is_more_than_by_its_label() {
    let db = TestDatabase::sqlite();
    let client = Client::new(&db).await;
    let nested = "{\"a\":".repeat(10_000);
    let cases: [(&str, &[u8], &str); 12] = [
        (JSON, br#"{"url":"example.com/?q=a+b&r"}"#, "201"),
        (FORM, b"\xef\xbb\xbf\r\n{\"url\":\"example.com/?q=a+b&r\"}", "200"),
        (FORM, b"alias=&url=example.com%2F%3Fq%3Da%2Bb%26r\n", "200"),
        (
            "Application/X-WWW-Form-Urlencoded; charset=UTF-8",
            b"url=example.com/?q=a%2Bb%26r",
            "200",
        ),
        (JSON, b"", "400 missing_url url"),
        (FORM, b"link=example.com", "400 missing_url url"),
        (JSON, b"url=example.com", "400 invalid_json"),
        (JSON, br#""example.com""#, "400 invalid_json"),
        (JSON, br#"{"url":"example.com"} trailing"#, "400 invalid_json"),
        (JSON, b"{\"url\":\"example.com/\xe4\"}", "400 invalid_json"),
        (FORM, b"url=example.com/%e4", "400 invalid_json"),
        (JSON, nested.as_bytes(), "400 invalid_json"),
    ];
    for (label, body, expected) in cases {
        let reply = client.with("content-type", label).send("POST", "/v1/links", body).await;
        assert_eq!(reply.summary(), expected, "{:.60}", String::from_utf8_lossy(body));
    }
}

#[tokio::test]
async fn a_body_may_have_65_536_bytes() {
    let db = TestDatabase::sqlite();
    let client = Client::new(&db).await;
    let padded = |length| {
        let mut body = br#"{"url":"example.com"}"#.to_vec();
        body.resize(length, b'\n');
        body
    };
    assert_eq!(client.send("POST", "/v1/links", padded(65_536)).await.status, 201);
    for path in ["/v1/links", "/v1/links/bulk", "/v1/reports"] {
        assert_eq!(client.send("POST", path, padded(65_537)).await.summary(), "413 too_large");
    }
}

#[tokio::test]
async fn the_text_format_changes_only_a_success() {
    let db = TestDatabase::sqlite();
    let client = Client::new(&db).await.with("content-type", FORM);
    let post =
        async |format, body| client.send("POST", &format!("/v1/links?format={format}"), body).await;
    for status in [201, 200] {
        let reply = post("text", "url=example.com&alias=plain").await;
        assert_eq!(
            (reply.status, reply.header("content-type")),
            (status, "text/plain; charset=utf-8")
        );
        assert_eq!(reply.body, "https://go.example.org/plain");
    }
    assert_eq!(post("yaml", "url=example.com&alias=plain").await.body["code"], "plain");
    assert_eq!(post("text", "url=").await.summary(), "400 missing_url url");
}
