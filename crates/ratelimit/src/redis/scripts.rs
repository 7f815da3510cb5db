//! The Lua scripts' keys and arguments.

use std::iter;
use std::sync::LazyLock;

use redis::{Script, ScriptInvocation};
use sha2::{Digest, Sha256};

use crate::Client;
use crate::client::Payer;
use crate::spend::{Charge, Spend, Tally};

const PREFIX: &str = "shorthop:limit";

static TAKE: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("take.lua")));
static REFUND: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("refund.lua")));

pub(super) fn take(spend: &Spend) -> ScriptInvocation<'static> {
    let mut call = TAKE.arg(spend.now_ms);
    for charge in &spend.charges {
        let fresh = charge.unopened(spend.now_ms);
        call.key(key(spend.client, charge)).arg((charge.amount, charge.limit(), fresh.ends_ms));
    }
    call
}

pub(super) fn refund(spend: &Spend, paid: &[Tally]) -> ScriptInvocation<'static> {
    let mut call = REFUND.arg(spend.now_ms);
    for (charge, paid) in iter::zip(&spend.charges, paid) {
        let fresh = charge.unopened(spend.now_ms);
        call.key(key(spend.client, charge)).arg((charge.amount, paid.ends_ms, fresh.ends_ms));
    }
    call
}

/// A real spend in a window of a millisecond. A read-only replica or a full server would answer a
/// ping, and then fail every call.
pub(super) fn trial() -> ScriptInvocation<'static> {
    let mut call = TAKE.arg(0);
    call.key(format!("{PREFIX}:trial")).arg((1, u32::MAX, 1));
    call
}

/// The braces pick the hash slot, so all keys of a client and of its /48 share one.
fn key(client: Client, charge: &Charge) -> String {
    let slot = client.network().unwrap_or(client.0);
    let member = if charge.payer == slot { String::new() } else { alias(charge.payer) };
    format!("{PREFIX}:{{{}}}{member}:{}", alias(slot), charge.window.name)
}

/// Keeps addresses out of key listings and slow logs. It is no secret from someone who tries them
/// all, because nodes share nothing to key it with.
fn alias(payer: Payer) -> String {
    hex::encode(&Sha256::digest(payer.to_bytes())[..12])
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use jiff::Timestamp;

    use super::*;
    use crate::Window;

    fn keys(address: &str) -> Vec<String> {
        let client = Client::address(address.parse().unwrap());
        let spends = ["minute", "day"].map(|name| (Window::new(name, 1, Duration::MAX), 1));
        let spend = Spend::new(client, &spends, Timestamp::UNIX_EPOCH);
        spend.charges.iter().map(|charge| key(client, charge)).collect()
    }

    #[test]
    fn the_key_format_is_stable_for_mixed_versions() {
        assert_eq!(keys("203.0.113.9")[0], "shorthop:limit:{c60891a16050a71d76a518a3}:minute");
    }

    #[test]
    fn a_network_and_its_clients_share_a_hash_slot() {
        let slot = |key: &String| key.split(['{', '}']).nth(1).unwrap().to_owned();
        let all = [keys("2001:db8:1:1::1"), keys("2001:db8:1:2::1")].concat();
        assert_eq!(all.len(), 8);
        assert!(all.iter().all(|key| slot(key) == slot(&all[0])));
        assert_ne!(slot(&all[0]), slot(&keys("2001:db8:2:1::1")[0]));
    }
}
