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

/// What only programs say they do, ways to reach their makers, and tools that drive a browser.
const PROGRAM_WORDS: &str = "bot crawl spider slurp preview headless uptime synthetic metrix \
    compatible http www. @ .com .net .org .io .ai \
    lighthouse selenium playwright puppeteer webdriver jsdom wkhtml ptst/ \
    externalhit pingdom google- -google googleother favicon";

/// Words of programs that apps have in their names too. A phone's app adds its name to the agent.
const APP_WORDS: &str = "scrap fetch scan monitor check probe audit index archiv render \
    screenshot thumb validat verif inspect analy survey agent proxy parser reader feed rss seo \
    test insights security phantom cypress splash";

/// Phone makers, apps and ordinary words that happen to hold one of those words.
const FALSE_FRIENDS: &str = "cubot abbott latest seoul";

static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .match_kind(aho_corasick::MatchKind::LeftmostLongest)
        .kind(Some(AhoCorasickKind::DFA))
        .build([FALSE_FRIENDS, PROGRAM_WORDS, APP_WORDS].into_iter().flat_map(|it| it.split(' ')))
        .expect("a few fixed words fit an automaton")
});

impl Agent {
    /// Classifies a `User-Agent` header, in one pass over it and without allocating.
    pub fn classify(header: &[u8]) -> Self {
        // An app's name or a phone's model may be in any encoding, and comes after what we need.
        let agent = header.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        if header.len() > MAX_AGENT_BYTES || !has_browser_shape(agent) {
            return Self::Bot;
        }
        let device = device_of(agent);
        if names_a_program(header, device != Self::Desktop) { Self::Bot } else { device }
    }
}

fn device_of(agent: &str) -> Agent {
    if agent.contains("iPad") || agent.contains("Tablet") {
        Agent::Tablet
    } else if agent.contains("Mobi") || agent.contains("Phone") || agent.contains("Opera Mini") {
        Agent::Mobile
    } else if agent.contains("Android") {
        Agent::Tablet
    } else {
        Agent::Desktop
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

fn names_a_program(header: &[u8], has_apps: bool) -> bool {
    WORDS.find_iter(header).any(|found| {
        let (before, word, after) =
            (&header[..found.start()], &header[found.range()], &header[found.end()..]);
        let is_among =
            |list: &str| list.split(' ').any(|it| it.as_bytes().eq_ignore_ascii_case(word));
        let goes_on = after.first().is_some_and(u8::is_ascii_alphanumeric);
        let has_version = matches!(after, [b'/', b'0'..=b'9', ..]);
        match word {
            // An email address, not `app@1.2` or a locale such as `en_GB@calendar=gregorian`.
            b"@" => starts_with_domain(after),
            // A domain's ending, not `com.example.ios` or the app `Booking.com/45.1`.
            [b'.', ..] => !(goes_on || (has_apps && has_version)),
            _ if is_among(FALSE_FRIENDS) => false,
            // `Site Monitor` is a program, but `CamScanner` and `Adobe Scan/24` are apps.
            _ if has_apps && is_among(APP_WORDS) => {
                !goes_on && !has_version && !before.last().is_some_and(u8::is_ascii_alphabetic)
            }
            // `NewsBot` is a program, but `Botim` and `Robotics` are not.
            _ if has_apps && is_among("bot") => !after.first().is_some_and(u8::is_ascii_lowercase),
            _ => true,
        }
    })
}

fn starts_with_domain(text: &[u8]) -> bool {
    let label = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-');
    text.first().is_some_and(u8::is_ascii_alphabetic)
        && matches!(text[label.count()..], [b'.', next, ..] if next.is_ascii_alphabetic())
}
