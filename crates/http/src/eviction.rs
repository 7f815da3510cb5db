//! Which connections to close when there are too many, or they hold too much memory.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use shorthop_shares::Holder;

/// A client that holds more than one part in this many gives up its connections first.
pub(crate) const FAIR_PART: usize = 8;

pub(crate) struct Candidate<Id> {
    pub(crate) id: Id,
    pub(crate) holder: Holder,
    /// How much closing it frees.
    pub(crate) size: usize,
    /// For how long its client has kept the server waiting.
    pub(crate) waited: Duration,
}

/// The connections to close in order to free `wanted`: first those of the client that holds most, down
/// to its fair part, and then anyone's. Among them, those that have waited longest go first.
pub(crate) fn choose<Id>(mut candidates: Vec<Candidate<Id>>, wanted: usize) -> Vec<Candidate<Id>> {
    let mut held = HashMap::<Holder, usize>::new();
    for candidate in &candidates {
        *held.entry(candidate.holder).or_default() += candidate.size;
    }
    let total: usize = held.values().sum();
    let fair = total / FAIR_PART;
    let Some((largest, holds)) = held.iter().max_by_key(|(_, holds)| **holds) else {
        return Vec::new();
    };
    let others = held.iter().filter(|(holder, _)| *holder != largest).map(|(_, holds)| *holds);
    let mut excess = holds.saturating_sub(others.max().unwrap_or(0).max(fair));

    candidates.sort_unstable_by_key(|candidate| Reverse(candidate.waited));
    let (first, mut rest): (Vec<_>, Vec<_>) = candidates.into_iter().partition(|candidate| {
        let is_excess = candidate.holder == *largest && excess > 0;
        excess = excess.saturating_sub(if is_excess { candidate.size } else { 0 });
        is_excess
    });
    // Clients above their fair part take the rest of the loss first, and the most modest ones last.
    let modest = total / held.len() / 2;
    rest.sort_by_cached_key(|it| (held[&it.holder] <= fair, held[&it.holder] < modest));

    let (mut chosen, mut freed) = (Vec::new(), 0);
    for candidate in first.into_iter().chain(rest) {
        if freed >= wanted {
            break;
        }
        freed += candidate.size;
        chosen.push(candidate);
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each connection is an account, a size and the seconds waited, and is known by its place.
    fn closed(connections: &[(i64, usize, u64)], wanted: usize) -> Vec<usize> {
        let candidates = connections.iter().enumerate().map(|(id, &(account, size, waited))| {
            let (holder, waited) = (Holder::account(account), Duration::from_secs(waited));
            Candidate { id, holder, size, waited }
        });
        choose(candidates.collect(), wanted).iter().map(|it| it.id).collect()
    }

    #[test]
    fn the_client_that_holds_most_loses_first_however_busy_it_looks() {
        let connections = [(1, 1, 60), (2, 20, 50), (3, 30, 0), (3, 30, 2), (3, 30, 1)];
        assert_eq!(closed(&connections, 31), [3, 4]);
        assert_eq!(closed(&connections, 100), [3, 4, 2, 1]);
    }

    #[test]
    fn among_many_small_clients_the_longest_waiting_lose() {
        let connections: Vec<_> = (0..40).map(|n| (n, 10 + n as usize % 3, n as u64)).collect();
        assert_eq!(closed(&connections, 25), [39, 38, 37]);
        assert_eq!(closed(&[], 1), [0; 0]);
    }

    #[test]
    fn a_modest_client_outlasts_a_crowd_of_busy_large_ones() {
        let connections: Vec<_> = (0..40).map(|n| (n, 100, 0)).chain([(40, 10, 9)]).collect();
        assert!(!closed(&connections, 4000).contains(&40));
    }
}
