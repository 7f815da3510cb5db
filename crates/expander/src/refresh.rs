//! The `Refresh` field, by which a page sends its visitor on.

use crate::head::Head;

const BLANKS: [char; 2] = [' ', '\t'];

/// After how many seconds the reply refreshes, and to which URL. That is empty for a reload.
pub(crate) fn target(head: &Head) -> Option<(f64, String)> {
    // Browsers join repeated fields, and read each byte as one character.
    let joined = head.values("refresh").collect::<Vec<_>>().join(&b", "[..]);
    let value: String = joined.into_iter().map(char::from).collect();

    let (delay, rest) = value.split_at(value.find([' ', '\t', ';', ',']).unwrap_or(value.len()));
    let digits = delay.trim_matches(|c: char| c.is_ascii() && c.is_whitespace()).replace('.', "");
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let rest = rest.trim_start_matches(BLANKS);
    let rest = rest.strip_prefix([';', ',']).unwrap_or(rest).trim_start_matches(BLANKS);
    let seconds = delay.split('.').next()?.trim().parse().unwrap_or(0.0);
    Some((seconds, unquoted(after_label(rest).unwrap_or(rest)).to_owned()))
}

/// What follows `url=`.
fn after_label(text: &str) -> Option<&str> {
    let (label, rest) = text.split_once('=')?;
    let is_label = label.trim_end_matches(BLANKS).eq_ignore_ascii_case("url");
    is_label.then(|| rest.trim_start_matches(BLANKS))
}

/// The closing quote may be missing.
fn unquoted(text: &str) -> &str {
    let Some(rest) = text.strip_prefix(['"', '\'']) else { return text };
    rest.rsplit_once(&text[..1]).map_or(rest, |(quoted, _)| quoted)
}
