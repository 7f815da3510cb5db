//! Countries from a database file.

use std::fs;

use serde_json::json;
use shorthop_testkit::{Process, Settings, Signal, eventually};

use crate::campaigns::follow;
use crate::chromium::{FOLDER, install_packages};
use crate::cli::{fails, run, run_json};

/// Public domain data, from the registries' allocations.
const REAL_FILE: &str =
    "node_modules/@ip-location-db/geo-whois-asn-country-mmdb/geo-whois-asn-country.mmdb";

/// A server with a link that leads to `<country>.example`.
fn serve(settings: Settings) -> Process {
    let settings = settings.set("trusted-proxies", "127.0.0.1").set("country-header", "X-Country");
    run(&settings, "keys create --name shop");
    let routes = ["ch", "nz", "br"].map(|it| format!("--route={it}.example countries={it}"));
    let create = "links create elsewhere.example --alias geo --account shop".split(' ');
    settings.cli(&Vec::from_iter(create.chain(routes.iter().map(String::as_str))));
    Process::start("redirect-server", &settings)
}

fn country(server: &Process, address: &str, header: &str) -> String {
    let client = server.client().like_a_browser().with_header("X-Forwarded-For", address);
    let url = follow(&mut client.with_header("X-Country", header), "/geo");
    url.trim_start_matches("https://").trim_end_matches(".example/").to_owned()
}

/// A database of IPv4 addresses, in MaxMind's format, whose lower half has this one record.
fn database(kind: &str, record: &[u8]) -> Vec<u8> {
    let number = |name: &str, bytes: &[u8]| [&text(name), bytes].concat();
    let metadata = [
        number("node_count", b"\xc1\x01"),
        number("record_size", b"\xa1\x18"),
        number("ip_version", b"\xa1\x04"),
        number("binary_format_major_version", b"\xa1\x02"),
        number("binary_format_minor_version", b"\xa0"),
        number("build_epoch", b"\x01\x02\x01"),
        number("languages", b"\x00\x04"),
        number("description", b"\xe0"),
        number("database_type", &text(kind)),
    ];
    // One node, whose left leads to the first record and whose right to none.
    let tree = b"\x00\x00\x11\x00\x00\x01";
    [&tree[..], &[0; 16], record, b"\xab\xcd\xefMaxMind.com\xe9", &metadata.concat()].concat()
}

fn text(text: &str) -> Vec<u8> {
    [&[0x40 | text.len() as u8], text.as_bytes()].concat()
}

/// `{"country": {"iso_code": code}}`, as MaxMind's own files have it.
fn in_country(code: &str) -> Vec<u8> {
    database(
        "Test-Country",
        &[vec![0xe1], text("country"), vec![0xe1], text("iso_code"), text(code)].concat(),
    )
}

/// It is installed with the packages of the Chromium tests.
#[test]
fn a_real_file_from_beside_chromium_routes_and_counts_and_a_trusted_header_wins() {
    install_packages();
    let mut server = serve(Settings::new().set("geoip", format!("{FOLDER}/{REAL_FILE}")));
    // Networks that universities have had for decades.
    for (address, header, expected) in [
        ("129.132.1.1", "", "ch"),
        ("2001:620::1", "", "ch"),
        ("::ffff:130.216.1.1", "XX", "nz"),
        ("130.216.1.1", "BR", "br"),
        ("10.0.0.1", "", "elsewhere"),
    ] {
        assert_eq!(country(&server, address, header), expected, "{address}");
    }
    assert!(server.terminate().success());
    let stats: serde_json::Value =
        serde_json::from_str(&server.cli(&["stats", "--account=shop", "--json"])).unwrap();
    let counts = [("CH", 2), ("BR", 1), ("NZ", 1), ("unknown", 1)];
    assert_eq!(
        stats["countries"],
        json!(counts.map(|(key, clicks)| json!({ "key": key, "clicks": clicks })))
    );
    assert!(![server.log(), server.cli(&["export"])].concat().contains("130.216"));
}

#[test]
fn a_hangup_reads_the_file_again_and_a_bad_one_changes_nothing() {
    let settings = Settings::new().set("geoip", "countries.mmdb");
    let file = settings.folder().join("countries.mmdb");
    fs::write(&file, in_country("CH")).unwrap();
    let server = serve(settings.clone());
    let found = || ["100.1.1.1", "200.1.1.1", "2001:620::1"].map(|it| country(&server, it, ""));
    assert_eq!(found(), ["ch", "elsewhere", "elsewhere"]);

    fs::write(&file, &in_country("NZ")[..50]).unwrap();
    server.signal(Signal::HUP);
    eventually("the complaint", || server.log().contains("keeping the former GeoIP database"));
    assert_eq!(found()[0], "ch");
    assert_eq!(run_json(&settings, "links show geo")["code"], "geo", "commands do not read it");
    fs::write(&file, in_country("NZ")).unwrap();
    server.signal(Signal::HUP);
    eventually("the new file", || found()[0] == "nz");
}

#[test]
fn a_wrong_file_stops_the_start_and_is_named() {
    let settings = Settings::new();
    let networks = database("Test-ASN", &[vec![0xe1], text("organization"), text("CH")].concat());
    for (name, bytes) in [("asn", &networks[..]), ("packed", b"\x1f\x8b\x08"), ("empty", b"")] {
        fs::write(settings.folder().join(name), bytes).unwrap();
    }
    for (file, cause) in [
        ("absent", "No such file"),
        (".", "not a regular file"),
        ("packed", "unpack a .gz"),
        ("empty", "not a whole MaxMind-format"),
        ("asn", "\"Test-ASN\", which has no countries"),
    ] {
        let said = fails(&settings, &format!("serve --geoip {file}"), cause);
        assert!(said.contains(&format!("'{file}' for '--geoip")), "{said}");
    }
}
