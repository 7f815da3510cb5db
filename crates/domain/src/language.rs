//! Language tags, in routes and in `Accept-Language`.

/// What RFC 5646 asks room for.
const MAX_TAG_BYTES: usize = 35;

/// A browser sends a handful.
const MOST_PREFERENCES: usize = 32;

/// The language that an `Accept-Language` header prefers most. Of equals, it is the first.
#[doc(hidden)]
pub fn preferred_language(header: &str) -> Option<&str> {
    let (mut best, mut best_weight) = (None, 0.0);
    for entry in header.split(',').take(MOST_PREFERENCES) {
        let (tag, weight) = match entry.split_once(';') {
            Some((tag, rest)) => (tag.trim_ascii(), weight(rest).unwrap_or(0.0)),
            None => (entry.trim_ascii(), 1.0),
        };
        if weight > best_weight && !matches!(tag, "" | "*") {
            (best, best_weight) = (Some(tag), weight);
        }
        if best_weight >= 1.0 {
            break;
        }
    }
    best
}

/// Whether `tag` is `range` or a kind of it, as `fr-CH` is of `fr`.
pub(crate) fn covers(range: &str, tag: &str) -> bool {
    tag.split_at_checked(range.len()).is_some_and(|(start, rest)| {
        start.eq_ignore_ascii_case(range) && (rest.is_empty() || rest.starts_with('-'))
    })
}

/// A tag in its usual spelling, such as `zh-Hant-TW`. `None` if it is not one.
pub(crate) fn canonical(text: &str) -> Option<String> {
    let spell = |(index, part): (usize, &str)| {
        let is_made_of = |is: fn(&u8) -> bool| part.as_bytes().iter().all(is);
        match (index, part.len()) {
            (0, 2..=3) if is_made_of(u8::is_ascii_alphabetic) => Some(part.to_ascii_lowercase()),
            (0, _) | (_, 0 | 9..) => None,
            _ if !is_made_of(u8::is_ascii_alphanumeric) => None,
            (_, 2) => Some(part.to_ascii_uppercase()),
            (_, 4) => Some(part[..1].to_ascii_uppercase() + &part[1..].to_ascii_lowercase()),
            _ => Some(part.to_ascii_lowercase()),
        }
    };
    let text = Some(text).filter(|text| text.len() <= MAX_TAG_BYTES)?;
    Some(text.split(['-', '_']).enumerate().map(spell).collect::<Option<Vec<_>>>()?.join("-"))
}

fn weight(parameter: &str) -> Option<f32> {
    let (name, value) = parameter.split_once('=')?;
    let weight = value.trim_ascii().parse().ok()?;
    (name.trim_ascii().eq_ignore_ascii_case("q") && (0.0..=1.0).contains(&weight)).then_some(weight)
}
