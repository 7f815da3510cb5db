//! Names with several addresses, some of them dead.

use std::future::{pending, ready};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};

use shorthop_expander::HopError::Unreachable;
use tokio::io::Empty;
use tokio::net::TcpStream;
use tokio::time::Instant;

use crate::website::{Website, expand, offline, status, steps};

fn v4(number: u8) -> IpAddr {
    [11, 0, 0, number].into()
}

fn v6(number: u16) -> IpAddr {
    [0x2a00, 1, 0, 0, 0, 0, 0, number].into()
}

/// Which of `addresses` are tried and after how many milliseconds, if none connects.
async fn attempts(addresses: Vec<IpAddr>, silent: bool) -> Vec<(IpAddr, u128)> {
    let (began, tried) = (Instant::now(), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&tried);
    let expander = offline().with_resolver(move |_| ready(Ok(addresses.clone()))).with_dialler(
        move |address: SocketAddr| {
            log.lock().unwrap().push((address.ip(), began.elapsed().as_millis()));
            async move {
                if silent { pending().await } else { Err::<Empty, _>(io::Error::other("refused")) }
            }
        },
    );
    assert_eq!(steps(&expand(&expander, "http://a.example.net/").await), [Err(Unreachable)]);
    tried.lock().unwrap().clone()
}

#[tokio::test]
async fn a_live_address_is_found_behind_dead_ones() {
    let site = Website::start(|_| status(200)).await;
    let server = site.address;
    let expander = site.expander.with_resolver(|_| ready(Ok(vec![v4(1), v4(2), v4(3)])));
    let expander = expander.with_dialler(move |address| async move {
        match address.ip() {
            ip if ip == v4(1) => pending().await,
            ip if ip == v4(2) => Err(io::ErrorKind::ConnectionRefused.into()),
            _ => TcpStream::connect(server).await,
        }
    });
    assert!(expand(&expander, "http://a.example.net/").await.reached());
}

#[tokio::test(start_paused = true)]
async fn silent_addresses_are_joined_by_the_other_family_up_to_four() {
    let tried = attempts(vec![v6(1), v6(2), v6(3), v4(1), v4(2)], true).await;
    assert_eq!(tried, [(v6(1), 0), (v4(1), 250), (v6(2), 500), (v4(2), 750)]);
}

#[tokio::test(start_paused = true)]
async fn refusals_cost_no_time_and_sixteen_addresses_are_tried() {
    let tried = attempts((1..=17).map(v4).collect(), false).await;
    assert_eq!(tried, (1..=16).map(|number| (v4(number), 0)).collect::<Vec<_>>());
}
