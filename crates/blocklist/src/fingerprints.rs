//! A set of hashes in 9 bytes each, with a lookup that touches memory about twice.

/// On average. Eight hashes fill a cache line.
const BUCKET_LEN: usize = 8;

/// Sorted hashes, and where each equal share of the 64-bit range starts among them.
#[derive(Clone, Default)]
pub(crate) struct Fingerprints {
    sorted: Box<[u64]>,
    starts: Box<[usize]>,
}

impl Fingerprints {
    pub(crate) fn new(mut hashes: Vec<u64>) -> Self {
        hashes.sort_unstable();
        hashes.dedup();
        let buckets = hashes.len().div_ceil(BUCKET_LEN);
        let starts = (0..=buckets)
            .map(|bucket| hashes.partition_point(|&hash| bucket_of(hash, buckets) < bucket))
            .collect();
        Self { sorted: hashes.into(), starts }
    }

    pub(crate) fn len(&self) -> usize {
        self.sorted.len()
    }

    pub(crate) fn contains(&self, hash: u64) -> bool {
        if self.sorted.is_empty() {
            return false;
        }
        let bucket = bucket_of(hash, self.starts.len() - 1);
        self.sorted[self.starts[bucket]..self.starts[bucket + 1]].contains(&hash)
    }
}

fn bucket_of(hash: u64, buckets: usize) -> usize {
    ((u128::from(hash) * buckets as u128) >> 64) as usize
}
