//! Drawing the code of a link that has no alias.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rand::{CryptoRng, RngExt};

use crate::Code;

/// No 0, o, 1, l or i, which people misread.
const ALPHABET: &[u8] = b"23456789abcdefghjkmnpqrstuvwxyz";

/// So many collisions in a row mean that the codes of one length are nearly used up.
const COLLISIONS_PER_LENGTH: u32 = 30;

/// Only what the alphabet can spell, once digits and `v` are read as the letters they resemble.
const OFFENSIVE: &str = "anus arse ass btch bugg butt crap cum cunt damn dck dumb dyke fag fap \
    fck fuc fuk fuq fux gay hate jap jew kkk naz negr ngg nude pedu penus phuk puss puta rape \
    retar scum semen sex sht spaz suck turd twat wank wtf xxx";

impl Code {
    /// Draws a code that is neither reserved nor offensive, after `collisions` taken ones in a row.
    pub fn random(rng: &mut impl CryptoRng, collisions: u32) -> Self {
        let length = 5 + collisions / COLLISIONS_PER_LENGTH;
        loop {
            let letters = (0..length).map(|_| ALPHABET[rng.random_range(0..ALPHABET.len())]);
            let code = Self::new(letters.map(char::from).collect::<String>());
            if !code.is_reserved() && !is_offensive(code.as_str()) {
                return code;
            }
        }
    }
}

fn is_offensive(code: &str) -> bool {
    static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        AhoCorasick::new(OFFENSIVE.split(' ')).expect("a few short words are within its limits")
    });
    let as_read = code.bytes().map(|byte| match byte {
        b'3' => b'e',
        b'4' => b'a',
        b'5' => b's',
        b'6' | b'9' => b'g',
        b'7' => b't',
        b'8' => b'b',
        b'v' => b'u',
        other => other,
    });
    WORDS.is_match(&Vec::from_iter(as_read))
}

#[cfg(test)]
mod tests {
    use super::is_offensive;

    #[test]
    fn offensive_words_are_seen_through_look_alike_digits() {
        for code in ["xrape", "fvck2", "2s3xy", "a455b"] {
            assert!(is_offensive(code), "{code}");
        }
        assert!(!is_offensive("k7m2p"));
    }
}
