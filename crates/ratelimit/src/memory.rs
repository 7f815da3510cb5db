//! Counters in this process, in a table of bounded size.
//!
//! The table is set-associative, like a processor's cache: a counter can live only in the set its
//! hash picks, and a full set forgets its own least useful one. So there is no sweep and no rehash,
//! and every call costs the same. The hash is keyed, so nobody can aim at another client's set.

use std::hash::{BuildHasher, RandomState};
use std::{fmt, iter};

use parking_lot::Mutex;

use crate::spend::{Charge, Spend, Tally};

const SETS: usize = 16_384;
const SLOTS_PER_SET: usize = 32;

pub(crate) struct Memory {
    hasher: RandomState,
    table: Mutex<Table>,
}

impl Memory {
    pub(crate) fn new() -> Self {
        Self::with_sets(SETS)
    }

    /// Pays `spend` if every counter has room, and returns the counters as they were.
    pub(crate) fn take(&self, spend: &Spend) -> Vec<Tally> {
        let keys = self.keys(spend);
        let mut table = self.table.lock();
        for (charge, &key) in iter::zip(&spend.charges, &keys) {
            // In Redis, the key's own expiry sees to this.
            if let Some(slot) = table.find(key) {
                slot.tally.ends_ms = charge.end_of(&slot.tally, spend.now_ms);
            }
        }
        let before: Vec<_> = iter::zip(&spend.charges, &keys)
            .map(|(charge, &key)| table.consult(key, charge, spend.now_ms))
            .collect();
        if spend.wait(&before).is_none() {
            for ((charge, &key), tally) in iter::zip(&spend.charges, &keys).zip(&before) {
                if charge.amount > 0 {
                    let tally = Tally { spent: tally.spent + charge.amount, ..*tally };
                    table.store(key, tally, &keys, spend.now_ms);
                }
            }
        }
        before
    }

    /// Takes `spend` off the counters still in the windows it was `paid` into, and returns them all.
    pub(crate) fn refund(&self, spend: &Spend, paid: &[Tally]) -> Vec<Tally> {
        let keys = self.keys(spend);
        let mut table = self.table.lock();
        let refund = |((charge, &key), paid): ((&Charge, &u64), &Tally)| {
            if let Some(slot) = table.find(key).filter(|slot| slot.tally.ends_ms == paid.ends_ms) {
                slot.tally.spent = slot.tally.spent.saturating_sub(charge.amount);
            }
            table.consult(key, charge, spend.now_ms)
        };
        iter::zip(&spend.charges, &keys).zip(paid).map(refund).collect()
    }

    fn with_sets(sets: usize) -> Self {
        Self { hasher: RandomState::new(), table: Mutex::new(Table(vec![Vec::new(); sets])) }
    }

    /// A 64-bit hash stands for the counter, so the table holds no address.
    fn keys(&self, spend: &Spend) -> Vec<u64> {
        spend.charges.iter().map(|charge| self.hasher.hash_one(charge.counter())).collect()
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").finish_non_exhaustive()
    }
}

struct Table(Vec<Vec<Slot>>);

#[derive(Clone)]
struct Slot {
    key: u64,
    tally: Tally,
    /// Calls in this window, refused ones too: a client that keeps knocking must be remembered.
    uses: u64,
}

impl Slot {
    fn is_open(&self, now_ms: i64) -> bool {
        self.tally.spent > 0 && self.tally.ends_ms > now_ms
    }
}

impl Table {
    fn set(&mut self, key: u64) -> &mut Vec<Slot> {
        let index = key as usize % self.0.len();
        &mut self.0[index]
    }

    fn find(&mut self, key: u64) -> Option<&mut Slot> {
        self.set(key).iter_mut().find(|slot| slot.key == key)
    }

    fn consult(&mut self, key: u64, charge: &Charge, now_ms: i64) -> Tally {
        let Some(slot) = self.find(key).filter(|slot| slot.is_open(now_ms)) else {
            return charge.unopened(now_ms);
        };
        slot.uses += 1;
        slot.tally
    }

    /// Never forgets a key in `spared`, or one call's counters could keep evicting each other.
    fn store(&mut self, key: u64, tally: Tally, spared: &[u64], now_ms: i64) {
        let opened = Slot { key, tally, uses: 1 };
        match self.find(key) {
            Some(slot) if slot.is_open(now_ms) => slot.tally = tally,
            Some(slot) => *slot = opened,
            None => {
                let set = self.set(key);
                let full = set.len() == SLOTS_PER_SET;
                let least_useful = (set.iter_mut())
                    .filter(|slot| !spared.contains(&slot.key))
                    .min_by_key(|slot| (slot.is_open(now_ms), slot.uses, slot.tally.ends_ms));
                match least_useful {
                    Some(slot) if full || !slot.is_open(now_ms) => *slot = opened,
                    _ if full => {}
                    _ => set.push(opened),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use jiff::Timestamp;

    use super::*;
    use crate::{Client, Window};

    const MINUTE: Window = Window::new("minute", 100, Duration::from_secs(60));
    const DAY: Window = Window::new("day", 100, Duration::from_secs(86_400));

    /// Spends one from each window, and returns what had been spent before.
    fn spend(memory: &Memory, account: i64, windows: &[Window], second: i64) -> Vec<u64> {
        let spends: Vec<_> = windows.iter().map(|&window| (window, 1)).collect();
        let now = Timestamp::from_second(second).unwrap();
        let before = memory.take(&Spend::new(Client::account(account), &spends, now));
        before.iter().map(|tally| tally.spent).collect()
    }

    /// One set, full of the accounts from 1 up, each used three times.
    fn crowded(window: Window) -> Memory {
        let memory = Memory::with_sets(1);
        for account in (1..=SLOTS_PER_SET as i64).flat_map(|account| [account; 3]) {
            spend(&memory, account, &[window], 0);
        }
        memory
    }

    #[test]
    fn a_full_set_has_forgotten_nothing() {
        let memory = crowded(DAY);
        assert!((1..=32).all(|account| spend(&memory, account, &[DAY], 1) == [3]));
    }

    #[test]
    fn a_flood_displaces_one_busy_client_and_then_itself() {
        let memory = crowded(DAY);
        for account in 100..1_000 {
            spend(&memory, account, &[DAY], 1);
        }
        assert_eq!(memory.table.lock().0[0].capacity(), SLOTS_PER_SET);
        let kept = (1..=32).filter(|&account| spend(&memory, account, &[DAY], 2) == [3]);
        assert_eq!(kept.count(), 31);
    }

    #[test]
    fn ended_windows_go_before_open_ones_however_busy_they_were() {
        let memory = crowded(MINUTE);
        for expected in [0, 1] {
            assert!((100..132).all(|account| spend(&memory, account, &[MINUTE], 60) == [expected]));
        }
    }

    #[test]
    fn the_counters_of_one_call_do_not_evict_each_other() {
        let memory = crowded(DAY);
        spend(&memory, 100, &[MINUTE, DAY], 1);
        assert_eq!(spend(&memory, 100, &[MINUTE, DAY], 2), [1, 1]);
    }
}
