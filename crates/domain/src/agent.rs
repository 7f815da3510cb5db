//! Telling people from programs by their `User-Agent`.
//!
//! A list of bots is out of date the day it is written. Instead, an agent is a person's when it has
//! a browser's shape and carries none of the words with which programs announce themselves.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::named::named_enum;

named_enum! {
    /// Who followed a link.
    Agent {
        /// A person at a computer.
        Desktop = "desktop",
        /// A person on a phone.
        Mobile = "mobile",
        /// A person on a tablet.
        Tablet = "tablet",
        /// A crawler, a link previewer, a script or a headless browser.
        Bot = "bot",
    }
}

/// In-app browsers reach about 400 bytes.
const MAX_AGENT_BYTES: usize = 1024;

/// How a browser's agent goes on after `Mozilla/5.0 (`.
const PLATFORMS: [&str; 14] = [
    "Windows",
    "Linux",
    "iPhone",
    "Macintosh",
    "X11",
    "Android",
    "iPad",
    "iPod",
    "Mobile",
    "Phone",
    "Tablet",
    "PlayStation",
    "SMART-TV",
    "Web0S",
];

/// What programs say they do, ways to reach their makers, and tools that drive a browser.
const PROGRAM_WORDS: &str = "bot crawl spider scrap slurp fetch preview headless scan monitor \
    check probe audit index archiv render screenshot thumb validat verif inspect analy survey \
    uptime synthetic agent proxy parser reader feed rss seo test metrix insights security \
    compatible http www. @ .com .net .org .io .ai \
    lighthouse phantom selenium playwright puppeteer webdriver cypress jsdom splash wkhtml ptst/ \
    externalhit pingdom google- -google googleother favicon";

/// Phone makers, apps and ordinary words that happen to hold one of those words.
const FALSE_FRIENDS: &str = "cubot abbott latest seoul";

static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .match_kind(aho_corasick::MatchKind::LeftmostLongest)
        .kind(Some(AhoCorasickKind::DFA))
        .build(FALSE_FRIENDS.split(' ').chain(PROGRAM_WORDS.split(' ')))
        .expect("a few fixed words fit an automaton")
});

impl Agent {
    /// Classifies a `User-Agent` header, in one pass over it and without allocating.
    pub fn classify(header: &[u8]) -> Self {
        // An app's name or a phone's model may be in any encoding, and comes after what we need.
        let agent = header.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        if header.len() > MAX_AGENT_BYTES || !has_browser_shape(agent) || names_a_program(header) {
            Self::Bot
        } else if agent.contains("iPad") || agent.contains("Tablet") {
            Self::Tablet
        } else if agent.contains("Mobi") || agent.contains("Phone") || agent.contains("Mini") {
            Self::Mobile
        } else if agent.contains("Android") {
            Self::Tablet
        } else {
            Self::Desktop
        }
    }
}

fn has_browser_shape(agent: &str) -> bool {
    match agent.strip_prefix("Mozilla/5.0 (") {
        Some(rest) => {
            PLATFORMS.iter().any(|platform| rest.starts_with(platform))
                && (rest.contains("AppleWebKit/") || rest.contains("Gecko"))
        }
        None => agent.starts_with("Opera/"),
    }
}

fn names_a_program(header: &[u8]) -> bool {
    WORDS.find_iter(header).any(|found| {
        let (word, next) = (&header[found.range()], header.get(found.end()));
        match word {
            // An email address, not `app@1.2`; a domain's ending, not `com.example.ios`.
            b"@" => next.is_some_and(u8::is_ascii_alphabetic),
            [b'.', ..] => !next.is_some_and(u8::is_ascii_alphanumeric),
            _ => {
                !FALSE_FRIENDS.split(' ').any(|friend| friend.as_bytes().eq_ignore_ascii_case(word))
            }
        }
    })
}
