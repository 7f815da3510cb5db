//! Adding parameters to a destination's query, and leaving the rest of it as it is.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

/// What could not stand in a `Location` header, or would end the query.
const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'#');

/// `url` with the parameters of `query` appended, but for those whose name it has already.
pub(crate) fn forward<'a>(url: &'a str, query: &str) -> Cow<'a, str> {
    if query.is_empty() {
        return url.into();
    }
    let (path, own, fragment) = split(url);
    let mut taken = Vec::from_iter(pairs(own).map(name));
    taken.sort_unstable();
    let mut added =
        pairs(query).filter(|pair| taken.binary_search(&name(pair)).is_err()).peekable();
    if added.peek().is_none() {
        return url.into();
    }
    let mut joined = String::with_capacity(url.len() + 1 + query.len());
    joined.extend([path, "?", own]);
    let mut joint = if own.is_empty() || own.ends_with('&') { "" } else { "&" };
    for pair in added {
        joined.push_str(std::mem::replace(&mut joint, "&"));
        joined.extend(utf8_percent_encode(pair, UNSAFE));
    }
    joined.push_str(fragment);
    joined.into()
}

/// `url` with these names and values at the end of its query, in place of any of the same names.
#[doc(hidden)]
pub fn with_parameters(url: &str, parameters: &[(&str, &str)]) -> String {
    let (path, own, fragment) = split(url);
    let kept = pairs(own).filter(|pair| parameters.iter().all(|(new, _)| name(pair) != *new));
    let mut query = form_urlencoded::Serializer::new(Vec::from_iter(kept).join("&"));
    format!("{path}?{}{fragment}", query.extend_pairs(parameters).finish())
}

/// All before the `?`, the query, and the fragment with its `#`.
fn split(url: &str) -> (&str, &str, &str) {
    let (page, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
    let (path, query) = page.split_once('?').unwrap_or((page, ""));
    (path, query, fragment)
}

fn pairs(query: &str) -> impl Iterator<Item = &str> {
    query.split('&').filter(|pair| !pair.is_empty())
}

/// As the destination's server would read it, so that `%69d` cannot stand in for `id`.
fn name(pair: &str) -> Cow<'_, str> {
    let name = pair.split_once('=').map_or(pair, |(name, _)| name);
    if !name.contains(['%', '+']) {
        return name.into();
    }
    form_urlencoded::parse(name.as_bytes()).next().unwrap_or_default().0
}
