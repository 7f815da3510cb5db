//! A number of places, refused at once to a client that has its share.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::Holder;

/// A number of places, of which a client gets another only while it holds fewer than remain free.
#[derive(Debug)]
pub struct Shares {
    places: usize,
    /// Changed under the lock, and read without it.
    taken: AtomicUsize,
    held: Mutex<HashMap<Holder, usize>>,
}

/// Places that are taken, until this is dropped.
#[derive(Debug)]
#[must_use]
pub struct Share<'a> {
    shares: &'a Shares,
    holder: Holder,
    places: usize,
}

impl Shares {
    /// `places` in all.
    pub fn new(places: usize) -> Self {
        Self { places, taken: AtomicUsize::new(0), held: Mutex::default() }
    }

    /// A place, unless `holder` has its share.
    pub fn try_take(&self, holder: Holder) -> Option<Share<'_>> {
        let mut held = self.held.lock();
        self.admits(&held, holder).then(|| self.add(&mut held, holder, 1))
    }

    /// Whether `holder` could take a place. This takes no lock while over half are free.
    pub fn has_room_for(&self, holder: Holder) -> bool {
        2 * self.taken.load(Relaxed) < self.places || self.admits(&self.held.lock(), holder)
    }

    /// Places for work that has begun, after [`Self::has_room_for`] allowed it.
    pub fn take(&self, holder: Holder, places: usize) -> Share<'_> {
        self.add(&mut self.held.lock(), holder, places)
    }

    fn admits(&self, held: &HashMap<Holder, usize>, holder: Holder) -> bool {
        let free = self.places.saturating_sub(self.taken.load(Relaxed));
        held.get(&holder).copied().unwrap_or(0) < free
    }

    fn add(&self, held: &mut HashMap<Holder, usize>, holder: Holder, places: usize) -> Share<'_> {
        *held.entry(holder).or_default() += places;
        self.taken.fetch_add(places, Relaxed);
        Share { shares: self, holder, places }
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        let mut held = self.shares.held.lock();
        self.shares.taken.fetch_sub(self.places, Relaxed);
        if let Entry::Occupied(mut entry) = held.entry(self.holder) {
            *entry.get_mut() -= self.places;
            if *entry.get() == 0 {
                entry.remove();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_greedy_client_gets_half_of_what_the_others_left() {
        let shares = Shares::new(16);
        let grab = |id| Vec::from_iter(std::iter::from_fn(|| shares.try_take(Holder::account(id))));
        let held = [1, 2, 3, 4, 5, 6].map(grab);
        assert_eq!(held.each_ref().map(Vec::len), [8, 4, 2, 1, 1, 0]);
        drop(held);
        assert!(shares.held.lock().is_empty());
        assert_eq!(grab(6).len(), 8);
    }

    #[test]
    fn asking_for_room_agrees_with_taking() {
        let (shares, holder) = (Shares::new(5), Holder::account(1));
        let _held: Vec<_> = (0..3)
            .map(|_| {
                assert!(shares.has_room_for(holder));
                shares.take(holder, 1)
            })
            .collect();
        assert!(!shares.has_room_for(holder) && shares.try_take(holder).is_none());
        assert!(shares.has_room_for(Holder::account(2)));
    }
}
