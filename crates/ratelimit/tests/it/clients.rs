use std::net::Ipv4Addr;

use shorthop_ratelimit::{Client, Limiter};

use crate::fixtures::{DAY, MINUTE, address, at, left, me, minute};

async fn only_the_same_client_shares_a_count(limiter: Limiter) {
    for client in [address("0.0.0.7"), address("2001:db8:0:1::1")] {
        limiter.take(client, &[(MINUTE, 1)], at(0)).await.unwrap();
    }
    for (client, remaining) in [
        (address("::ffff:0.0.0.7"), 19),
        (address("2001:db8:0:1:ffff:ffff:ffff:ffff"), 19),
        (address("0.0.0.8"), 20),
        (address("2001:db8:0:2::1"), 20),
        (address("0:0:0:7::"), 20),
        (Client::account(7), 20),
    ] {
        assert_eq!(limiter.peek(client, MINUTE, at(0)).await.remaining, remaining, "{client:?}");
    }
}

async fn a_network_gets_sixteen_clients_worth(limiter: Limiter) {
    let member = |number: u16| address(&format!("2001:db8:5:{number:x}::1"));
    for number in 0..15 {
        limiter.take(member(number), &[(MINUTE, 20)], at(0)).await.unwrap();
    }
    let refundable = limiter.take(member(15), &[(MINUTE, 19)], at(10)).await.unwrap();
    let last = limiter.take(member(16), &[(MINUTE, 1)], at(20)).await.unwrap();
    assert_eq!(last.allowance(), minute(0, 60));

    let denial = limiter.take(member(0xffff), &[(MINUTE, 1)], at(30)).await.unwrap_err();
    assert_eq!((denial.allowance(), denial.retry_after().as_secs()), (minute(0, 60), 30));
    limiter.take(address("2001:db8:6::1"), &[(MINUTE, 20)], at(30)).await.unwrap();

    limiter.refund(refundable).await;
    limiter.take(member(0xffff), &[(MINUTE, 19)], at(30)).await.unwrap();
}

on_each_store!(only_the_same_client_shares_a_count, a_network_gets_sixteen_clients_worth);

#[tokio::test]
async fn a_million_passers_by_do_not_wipe_a_busy_client() {
    let limiter = Limiter::memory();
    for _ in 0..3 {
        limiter.take(me(), &[(DAY, 1)], at(0)).await.unwrap();
    }
    for number in 0..1_000_000 {
        let stranger = Client::address(Ipv4Addr::from_bits(number).into());
        limiter.take(stranger, &[(DAY, 1)], at(1)).await.unwrap();
    }
    assert_eq!(left(&limiter, DAY, 2).await, 47);
}

#[test]
fn a_client_does_not_print_its_address() {
    assert_eq!(format!("{:?}", me()), "Client(Ipv4)");
}
