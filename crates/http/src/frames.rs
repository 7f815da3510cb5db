//! Noticing an HTTP/2 head that is sent in several frames.
//!
//! h2 keeps what it has decoded of such a head, where 2 KB can stand for 2,000 headers, and shows
//! nothing of it until the last frame.

const PREFACE_BYTES: usize = 24;
const HEADERS: u8 = 0x1;
const END_HEADERS: u8 = 0x4;

/// Follows the boundaries of the frames that a client sends.
pub(crate) struct Frames {
    /// What is left of the preface, or of a frame's payload.
    to_skip: usize,
    head: [u8; 9],
    filled: usize,
}

impl Frames {
    pub(crate) fn new() -> Self {
        Self { to_skip: PREFACE_BYTES, head: [0; 9], filled: 0 }
    }

    /// Takes the next `bytes`, and says whether a head begins in them that needs further frames.
    pub(crate) fn begins_split_head(&mut self, mut bytes: &[u8]) -> bool {
        let mut found = false;
        loop {
            let skipped = self.to_skip.min(bytes.len());
            self.to_skip -= skipped;
            let Some((&byte, rest)) = bytes[skipped..].split_first() else { return found };
            (self.head[self.filled], bytes) = (byte, rest);
            self.filled = (self.filled + 1) % self.head.len();
            if self.filled == 0 {
                let [a, b, c, kind, flags, ..] = self.head;
                self.to_skip = u32::from_be_bytes([0, a, b, c]) as usize;
                found |= kind == HEADERS && flags & END_HEADERS == 0;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn each_split_head_is_found_in_the_read_that_completes_its_frame_header(
            frames in vec((0..3u8, 0..8u8, vec(0..2u8, 0..300)), 0..8),
            read_size in 1..400usize,
        ) {
            let (mut bytes, mut expected) = (vec![1; PREFACE_BYTES], Vec::new());
            for (kind, flags, payload) in frames {
                bytes.extend(&(payload.len() as u32).to_be_bytes()[1..]);
                bytes.extend([kind, flags, 0, 0, 0, 1]);
                if kind == 1 && flags < 4 {
                    expected.push((bytes.len() - 1) / read_size);
                }
                bytes.extend(payload);
            }
            expected.dedup();
            let mut frames = Frames::new();
            let reads = bytes.chunks(read_size).enumerate();
            let found = reads.filter(|(_, read)| frames.begins_split_head(read));
            prop_assert_eq!(Vec::from_iter(found.map(|(index, _)| index)), expected);
        }
    }
}
