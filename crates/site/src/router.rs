//! Looking a path up among the patterns of the routes.

#[derive(Debug)]
pub(crate) struct Router<T>(matchit::Router<T>);

impl<T: Copy> Router<T> {
    pub(crate) fn new(patterns: impl Iterator<Item = (&'static str, T)>) -> Self {
        let mut router = matchit::Router::new();
        for (pattern, value) in patterns {
            router.insert(pattern, value).expect("no two routes overlap");
        }
        Self(router)
    }

    /// The value for `path`, with or without a trailing slash, and the `{code}` in it.
    pub(crate) fn find<'p>(&self, path: &'p str) -> Option<(T, &'p str)> {
        let path = path.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(path);
        let found = self.0.at(path).ok()?;
        Some((*found.value, found.params.get("code").unwrap_or_default()))
    }
}
