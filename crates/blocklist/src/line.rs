//! The forms that a line of a feed can take.

use std::net::IpAddr;

use crate::entry;

const MAX_LINE_BYTES: usize = 16 << 10;

/// Adblock options that leave a rule about the whole of what it names.
const WHOLE_SITE_OPTIONS: [&str; 7] =
    ["all", "doc", "document", "important", "popup", "third-party", "3p"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Line {
    /// Blank, or for people.
    Comment,
    /// Something that belongs in a feed, whether or not it lists anything.
    Rule,
    Unreadable,
}

/// Reads a trimmed line and hands each of its entries to `list`.
pub(crate) fn read(line: &str, list: &mut impl FnMut(&str)) -> Line {
    let is_header = line.get(..8).is_some_and(|start| start.eq_ignore_ascii_case("[adblock"));
    let mut words = line.split_whitespace().take_while(|word| !starts_comment(word)).peekable();
    let Some(first) = words.next().filter(|_| !is_header) else { return Line::Comment };

    let understood = if line.len() > MAX_LINE_BYTES {
        false
    } else if first.starts_with("@@") || is_cosmetic(first) {
        true
    } else if words.peek().is_some() && is_url(first) {
        // Feeds copy URLs from the wild, spaces and all.
        entry::read(&words.fold(first.to_owned(), |url, word| url + " " + word), list)
    } else if words.peek().is_some() && !has_attached_comment(first) {
        read_hosts(first, words, list)
    } else if let Some(rule) = first.strip_prefix('|') {
        read_adblock(rule.trim_start_matches('|'), list);
        true
    } else {
        entry::read(first, list)
    };
    if understood { Line::Rule } else { Line::Unreadable }
}

fn starts_comment(word: &str) -> bool {
    matches!(word.as_bytes(), [b'#' | b'!' | b';', ..] | [b'/', b'/', ..])
}

fn is_url(word: &str) -> bool {
    word.starts_with("http://") || word.starts_with("https://")
}

/// In a URL, `#` starts the fragment instead.
fn has_attached_comment(word: &str) -> bool {
    word.split_once('#').is_some_and(|(before, _)| !before.contains('/'))
}

/// `shop.example.com##.banner` hides part of a page. Read as a comment, it would list the shop.
fn is_cosmetic(word: &str) -> bool {
    word.split_once('#').is_some_and(|(sites, rule)| {
        !sites.contains('/') && rule.trim_start_matches(['@', '?', '$', '%']).starts_with('#')
    })
}

fn read_hosts<'a>(
    address: &str,
    names: impl Iterator<Item = &'a str>,
    list: &mut impl FnMut(&str),
) -> bool {
    let without_zone = address.split_once('%').map_or(address, |(address, _)| address);
    let Ok(address) = without_zone.parse::<IpAddr>() else { return false };
    // A hosts file opens with the machine's own names, which are in order but list nothing.
    let mut understood = !shorthop_domain::is_public(address);
    for name in names {
        understood |= entry::read(name, list);
        if has_attached_comment(name) {
            break;
        }
    }
    understood
}

fn read_adblock(rule: &str, list: &mut impl FnMut(&str)) {
    let (pattern, options) = rule.rsplit_once('$').unwrap_or((rule, "all"));
    // `||ads.` matches names that start so, which no entry can say.
    let is_prefix = pattern.ends_with('.');
    if !is_prefix && options.split(',').all(|option| WHOLE_SITE_OPTIONS.contains(&option)) {
        entry::read(pattern.trim_end_matches(['^', '|']), list);
    }
}
