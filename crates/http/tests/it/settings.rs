//! Flags, and the errors that name them.

use std::net::{IpAddr, TcpListener};

use proptest::prelude::*;
use shorthop_http::{LogSettings, Server, ServerSettings};

use crate::clients::seeded;
use crate::running::{bind, parse};

#[test]
fn the_default_is_what_no_flags_give() {
    let parsed: ServerSettings = parse(&[]).unwrap();
    assert_eq!(format!("{parsed:?}"), format!("{:?}", ServerSettings::default()));
}

#[test]
fn every_flag_has_its_variable() {
    use clap::Args;
    let command = LogSettings::augment_args(ServerSettings::augment_args(clap::Command::new("x")));
    assert_eq!(command.get_arguments().count(), 9);
    for flag in command.get_arguments() {
        let name = flag.get_long().unwrap().to_uppercase().replace('-', "_");
        assert_eq!(flag.get_env().unwrap().to_str().unwrap(), format!("SHORTHOP_{name}"));
    }
}

#[test]
fn a_bad_value_names_its_flag() {
    for (flag, value, named) in [
        ("--trusted-proxies", "10.0.0.0/8, proxy.example", "\"proxy.example\" is not"),
        ("--client-ip-header", "real ip", "--client-ip-header"),
        ("--max-connections", "0", "--max-connections"),
        ("--max-requests", "1000001", "--max-requests"),
        ("--tls-cert", "cert.pem", "--tls-key"),
        ("--tls-key", "key.pem", "--tls-cert"),
    ] {
        let message = parse::<ServerSettings>(&[flag, value]).unwrap_err().to_string();
        assert!(message.contains(flag) && message.contains(named), "{message}");
    }
    parse::<ServerSettings>(&["--max-connections", "1", "--max-requests", "1000000"]).unwrap();
    parse::<LogSettings>(&["--log-level", "WARNING", "--log-format", "JSON"]).unwrap();
    parse::<LogSettings>(&["--log-level", "loud"]).unwrap_err();
}

#[test]
fn a_network_is_accepted_exactly_when_its_prefix_fits() {
    let result = seeded().run(&(any::<IpAddr>(), 0..140_u8), |(address, length)| {
        let parsed =
            parse::<ServerSettings>(&["--trusted-proxies", &format!("{address}/{length}")]);
        prop_assert_eq!(parsed.is_ok(), length <= if address.is_ipv4() { 32 } else { 128 });
        Ok(())
    });
    result.unwrap();
}

#[tokio::test]
async fn an_address_in_use_names_its_flag() {
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = other.local_addr().unwrap();
    let error = Server::bind(taken, &ServerSettings::default()).await.unwrap_err();
    assert!(error.to_string().starts_with(&format!("--listen: cannot listen on {taken}: ")));
    let error = bind(&parse(&["--metrics-listen", &taken.to_string()]).unwrap()).await.unwrap_err();
    assert!(error.to_string().starts_with("--metrics-listen: "));
}

#[tokio::test]
async fn by_default_there_is_no_tls_and_no_metrics_port() {
    let server = bind(&ServerSettings::default()).await.unwrap();
    assert_eq!((server.is_tls(), server.metrics_addr()), (false, None));
}
