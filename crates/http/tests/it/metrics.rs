//! What `/metrics` says, and where.

use prometheus_client::metrics::gauge::ConstGauge;
use shorthop_testkit::HttpClient;

use crate::running::Running;

#[test]
fn requests_are_counted_by_route_and_status() {
    let server = Running::start(&[]);
    let mut client = server.client();
    for path in ["/secret-one", "/secret-two", "/fail", "/status?404", "/panic/call"] {
        client.get(path);
    }
    for (route, status, count) in
        [("hello", 200, 2.0), ("fail", 500, 1.0), ("other", 404, 1.0), ("panicked", 500, 1.0)]
    {
        let labels = format!(r#"route="{route}",status="{status}""#);
        for series in [
            format!("http_requests_total{{{labels}}}"),
            format!("http_request_duration_seconds_count{{{labels}}}"),
            format!(r#"http_request_duration_seconds_bucket{{le="60.0",{labels}}}"#),
            format!(r#"http_request_duration_seconds_bucket{{le="+Inf",{labels}}}"#),
        ] {
            assert_eq!(server.metric(&series), Some(count), "{series}");
        }
    }
    let text = HttpClient::new(server.metrics.port()).get("/metrics").text().into_owned();
    assert!(text.ends_with("# EOF\n") && !text.contains("secret") && !text.contains("GET"));
    server.wait_for_connections(1);
    drop(client);
    server.wait_for_connections(0);
}

#[test]
fn a_slow_request_lands_in_a_later_bucket() {
    let server =
        Running::start_with(&[], |server| server.deadlines().request = crate::running::SOON);
    server.client().get("/hold");
    let labels = r#"route="timed_out",status="503""#;
    let bucket = format!(r#"http_request_duration_seconds_bucket{{le="0.05",{labels}}}"#);
    assert_eq!(server.metric(&bucket), Some(0.0));
    let sum = server.metric(&format!("http_request_duration_seconds_sum{{{labels}}}")).unwrap();
    assert!((0.1..60.0).contains(&sum), "{sum}");
}

#[test]
fn there_are_at_most_512_series() {
    let server = Running::start(&[]);
    let mut client = server.client();
    for status in 400..=913 {
        client.get(&format!("/status?{status}"));
    }
    assert_eq!(server.metric(r#"http_requests_total{route="other",status="911"}"#), Some(1.0));
    assert_eq!(server.metric(r#"http_requests_total{route="overflow",status="0"}"#), Some(2.0));
}

#[test]
fn a_callers_metrics_are_served_on_the_metrics_address_only() {
    let server = Running::start_with(&[], |server| {
        server.registry().register("answer", "The answer", ConstGauge::new(42_i64));
    });
    assert_eq!(server.metric("answer"), Some(42.0));
    assert_eq!(server.client().get("/metrics").text(), "hello");
    let mut scraper = HttpClient::new(server.metrics.port());
    assert_eq!(scraper.get("/").status, 404);
    let refused = scraper.send("POST", "/metrics", &[], b"").unwrap();
    assert_eq!((refused.status, refused.header("allow")), (405, Some("GET, HEAD")));
}
