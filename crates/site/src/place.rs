//! Keeping people where they were: the same page, search and row.

use std::borrow::Borrow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use shorthop_domain::Code;

use crate::request::PageRequest;

/// In the query of the page that a form leads to, the id of its receipt.
pub(crate) const DONE: &str = "done";
/// Beside that, a sign that the form had been sent before.
pub(crate) const AGAIN: &str = "again";

/// A list's first rows are in view without any scrolling.
const ROWS_IN_VIEW: usize = 3;

const IN_QUERY: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

const IN_SEGMENT: &AsciiSet = &IN_QUERY.add(b'/');

impl PageRequest<'_> {
    /// The path and query that were asked for.
    pub(crate) fn target(&self) -> &str {
        self.head.uri.path_and_query().map_or("/", |it| it.as_str())
    }

    /// This page, without what an earlier form left on it.
    pub(crate) fn here(&self) -> String {
        let kept = self.query.pairs().filter(|(name, _)| ![DONE, AGAIN].contains(name));
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(kept).finish();
        let path = self.head.uri.path();
        if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
    }

    /// This page at one of its rows, which count from 0 and have the ids `row-0` and so on.
    pub(crate) fn here_at(&self, row: impl Borrow<usize>) -> String {
        let row = *row.borrow();
        if row < ROWS_IN_VIEW { self.here() } else { format!("{}#row-{row}", self.here()) }
    }

    /// `path`, with a way back to a row of this page.
    pub(crate) fn away_to(&self, path: &str, row: impl Borrow<usize>) -> String {
        with(path, "back", &self.here_at(row))
    }

    /// `path`, with the way back that this page was given.
    pub(crate) fn on_to(&self, path: &str) -> String {
        self.own_page("back").map_or_else(|| path.to_owned(), |back| with(path, "back", back))
    }

    /// Where the visitor came from, or else `usual`.
    pub(crate) fn back<'a>(&'a self, usual: &'a str) -> &'a str {
        self.own_page("back").unwrap_or(usual)
    }

    /// The sign-in page, which then leads back here.
    pub(crate) fn sign_in_path(&self) -> String {
        match self.is_page(self.head.uri.path()) {
            true => with("/login", "next", self.target()),
            false => "/login".to_owned(),
        }
    }

    /// The query's field `name`, if that is one of our pages. With any other value, a link could
    /// send people to another site.
    pub(crate) fn own_page(&self, name: &str) -> Option<&str> {
        self.query.find(name).filter(|target| self.is_own_page(target))
    }

    pub(crate) fn is_own_page(&self, target: &str) -> bool {
        let path = target.split(['?', '#']).next().unwrap_or_default();
        self.is_page(path) && !target.contains(char::is_control)
    }

    fn is_page(&self, path: &str) -> bool {
        self.site.return_pages.find(path).is_some_and(|(is_page, _)| is_page)
    }
}

/// The path that has a link's code between `start` and `ending`, with its domain if it has one.
pub(crate) fn of_link(start: &str, code: impl Borrow<Code>, ending: &str) -> String {
    let code = code.borrow();
    let path = format!("{start}/{}{ending}", utf8_percent_encode(code.as_str(), IN_SEGMENT));
    code.domain().map_or_else(|| path.clone(), |domain| with(&path, "domain", domain.as_str()))
}

/// `target` with one more field in its query.
pub(crate) fn with(target: &str, name: &str, value: &str) -> String {
    let (start, fragment) = target.split_at(target.find('#').unwrap_or(target.len()));
    let joint = if start.contains('?') { '&' } else { '?' };
    let [name, value] = [name, value].map(|text| utf8_percent_encode(text, IN_QUERY));
    format!("{start}{joint}{name}={value}{fragment}")
}
