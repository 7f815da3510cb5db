//! Which paths are the API's.

/// The part of `path` that names an endpoint, if it is under one of our prefixes.
pub(crate) fn endpoint_path(path: &str) -> Option<&str> {
    match path.strip_prefix("/v1").or_else(|| path.strip_prefix("/api/v1")) {
        Some(rest) => (rest.is_empty() || rest.starts_with('/')).then_some(rest),
        None => (path == "/openapi.json").then_some(path),
    }
}
