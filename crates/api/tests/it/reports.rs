//! Taking reports.

use serde_json::{Value, json};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::client::Client;

on_each_database!(a_link_is_reported_by_any_of_its_names, a_bad_report_names_its_field);

async fn a_link_is_reported_by_any_of_its_names(db: TestDatabase) {
    let client = Client::new(&db).await;
    client.link("Offer").await;
    let names =
        [" OFFER ", "/offer", "go.example.org/offer.", "http://go.example.org/Offer/qr?x#y"];
    for (name, remaining) in names.into_iter().zip([9, 8, 7, 6]) {
        let report = json!({ "short_url": name, "reason": "🎣".repeat(1000) });
        let reply = client.post("/v1/reports", report).await;
        assert_eq!((reply.status, &reply.body), (202, &json!({ "ok": true })), "{name}");
        assert_eq!(reply.allowance(), [10, remaining, 3600]);
    }
}

async fn a_bad_report_names_its_field(db: TestDatabase) {
    let client = Client::new(&db).await;
    client.link("offer").await;
    let cases = [
        (Value::Null, Value::Null, "422 invalid_code short_url"),
        (json!(12345), Value::Null, "422 invalid_code short_url"),
        (json!("other.example/offer"), Value::Null, "422 invalid_code short_url"),
        (json!("absent"), Value::Null, "404 not_found"),
        (json!("offer"), json!("?".repeat(1001)), "422 reason_too_long reason"),
        (json!("offer"), json!(["spam"]), "422 invalid_parameter reason"),
    ];
    for (link, reason, expected) in cases {
        let reply =
            client.post("/v1/reports", json!({ "short_url": link, "reason": reason })).await;
        assert_eq!(reply.summary(), expected, "{link}");
    }
}
