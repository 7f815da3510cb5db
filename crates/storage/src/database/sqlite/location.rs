//! Which file an SQLite address names: a path, a `sqlite:` URL, or SQLite's own `file:` URI.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::error::{Error, Result};

/// The options that SQLite is given, besides `mode`. Others are some driver's, or are `cache`,
/// whose shared mode would make readers wait for the writer.
const OPTIONS: [&str; 5] = ["vfs", "nolock", "immutable", "psow", "modeof"];

#[derive(Debug, PartialEq)]
pub(super) struct Location {
    pub(super) path: PathBuf,
    /// `rwc`, `rw` or `ro`.
    mode: &'static str,
    /// Each as `&name=value`.
    options: String,
}

impl Location {
    pub(super) fn parse(url: &str, exists: impl Fn(&Path) -> bool) -> Result<Self> {
        // The address is never echoed, since it may hold a password.
        let refuse = |why: &str| Err(Error::Url(why.to_owned()));
        let after_scheme = url.strip_prefix("sqlite://").or(url.strip_prefix("sqlite:"));
        let name = after_scheme.unwrap_or(url);
        let uri = name.strip_prefix("file:");
        let bare = uri.unwrap_or(name);
        if bare.contains("://") && !url.starts_with("sqlite://") {
            return refuse("give an SQLite path or a postgres:// URL");
        }
        let has_credentials = bare.split_once('@').is_some_and(|(start, _)| start.contains(':'));
        if has_credentials
            || ["dbname=", "password=", "postgres:"].iter().any(|it| bare.contains(it))
        {
            return refuse("write PostgreSQL's settings as a postgres:// URL");
        }
        if let Some(uri) = uri {
            let uri = uri.split_once('#').map_or(uri, |(uri, _)| uri);
            let (place, query) = uri.split_once('?').unwrap_or((uri, ""));
            let path = match place.strip_prefix("//").map(|it| it.trim_start_matches("localhost")) {
                Some(path) if path.starts_with('/') => path,
                Some(_) => return refuse("write file:relative/path or file:///absolute/path"),
                None => place,
            };
            return Self::new(decode(path), query);
        }
        let (path, query) = match name.split_once('?') {
            Some((path, query)) if query.is_empty() || query.contains('=') => (path, query),
            _ => (name, ""),
        };
        let path = if after_scheme.is_some() { decode(path) } else { path.into() };
        // Release 1.0 took options and escapes for part of the name, and may have data there.
        if path != Path::new(name) && exists(Path::new(name)) {
            tracing::warn!(
                "using the file {name:?}, which an earlier version made, and not {path:?}; \
                 to change that, stop every server and rename it with its -wal file"
            );
            return Self::new(name.into(), "");
        }
        Self::new(path, query)
    }

    fn new(path: PathBuf, query: &str) -> Result<Self> {
        let no_file = || Err(Error::Url("SQLite needs the path of a file".into()));
        let text = path.to_string_lossy();
        if text.is_empty() || text.contains(":memory:") || text.contains('\0') {
            return no_file();
        }
        let (mut mode, mut options) = ("rwc", String::new());
        for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            match (name, value) {
                ("mode", "memory") | ("vfs", "memdb") => return no_file(),
                ("mode", _) => {
                    let known = ["rwc", "rw", "ro"].into_iter().find(|known| *known == value);
                    mode = known.ok_or(Error::Url("mode must be rwc, rw or ro".into()))?;
                }
                _ if OPTIONS.contains(&name) => options += &format!("&{name}={value}"),
                _ => {}
            }
        }
        Ok(Self { path, mode, options })
    }

    /// The URI that opens the file at `absolute`, whatever characters are in its name.
    pub(super) fn uri(&self, absolute: &Path, may_create: bool) -> String {
        let path = percent_encode(absolute.as_os_str().as_bytes(), NON_ALPHANUMERIC);
        let mode = if self.mode == "rwc" && !may_create { "rw" } else { self.mode };
        format!("file:{path}?mode={mode}{}", self.options)
    }
}

fn decode(path: &str) -> PathBuf {
    OsString::from_vec(percent_decode_str(path).collect()).into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn path_of(url: &str, existing: &str) -> Result<String> {
        let location = Location::parse(url, |path| path == Path::new(existing))?;
        Ok(location.path.display().to_string())
    }

    #[test]
    fn each_form_names_its_file() {
        for (url, path) in [
            ("a.db", "a.db"),
            ("100%20 #1?.db", "100%20 #1?.db"),
            ("a.db?_journal=WAL", "a.db"),
            ("sqlite:a.db", "a.db"),
            ("sqlite://a.db?mode=rwc", "a.db"),
            ("sqlite:///srv/my%20links.db", "/srv/my links.db"),
            ("sqlite:file:a.db", "a.db"),
            ("file:a.db?cache=shared&mode=rwc#top", "a.db"),
            ("file:/srv/a%3F.db", "/srv/a?.db"),
            ("file:///srv/a.db", "/srv/a.db"),
            ("file://localhost/srv/a.db", "/srv/a.db"),
        ] {
            assert_eq!(path_of(url, "").unwrap(), path, "{url}");
        }
    }

    #[test]
    fn what_is_no_file_is_refused() {
        for url in [
            "file:",
            "file::memory:",
            "sqlite::memory:",
            "file:a?mode=memory",
            "sqlite://a?vfs=memdb",
            "sqlite://?mode=rwc",
            "file://server/a.db",
            "file:a%00.db",
            "a.db?mode=fast",
        ] {
            assert!(matches!(path_of(url, ""), Err(Error::Url(_))), "{url}");
        }
    }

    #[test]
    fn a_file_under_the_whole_name_comes_first() {
        for name in ["a.db?mode=rwc", "a.db?mode=memory", "my%20links.db"] {
            assert_eq!(path_of(&format!("sqlite://{name}"), name).unwrap(), name);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_uri_names_the_same_file(url in "(sqlite:(//)?|file:(//)?)?[a/é%20?#=& ]{0,10}") {
            if let Ok(location) = Location::parse(&url, |_| false) {
                let again = Location::parse(&location.uri(&location.path, true), |_| false);
                prop_assert_eq!(again.unwrap(), location);
            }
        }
    }
}
