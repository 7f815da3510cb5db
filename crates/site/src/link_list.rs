//! The query of a page that lists links.

use shorthop_service::LinkSearch;
use shorthop_service::views::Link;

use crate::request::PageRequest;

const FILTERS: [&str; 5] = ["q", "tag", "state", "account", "domain"];

/// Someone who has more domains than this types a name.
pub(crate) const DOMAINS_IN_MENU: usize = 200;

impl PageRequest<'_> {
    /// The branded domains on which the visitor can make links.
    pub(crate) fn domains(&self) -> Vec<String> {
        self.shortener().domains_of(&self.caller)
    }

    /// The page of links that the query asks for.
    pub(crate) fn search(&self) -> LinkSearch {
        let mut search = LinkSearch::default();
        [search.text, search.tag, search.state, search.account, search.domain] =
            FILTERS.map(|it| self.query.get(it).to_owned());
        [search.sort, search.cursor] = ["sort", "cursor"].map(|it| self.query.get(it).to_owned());
        search.may_be_long = true;
        search
    }

    /// The names of the links that were ticked. The box for the whole page holds them all.
    pub(crate) fn ticked_links(&self) -> impl Iterator<Item = &str> {
        let boxes = self.form.pairs().filter(|(name, _)| name.starts_with("link"));
        boxes.flat_map(|(_, names)| names.split_ascii_whitespace())
    }

    pub(crate) fn is_ticked(&self, link: &Link) -> bool {
        let name = link.name();
        self.ticked_links().any(|ticked| ticked == name)
    }

    pub(crate) fn is_filtered(&self) -> bool {
        FILTERS.iter().any(|name| !self.query.get(name).is_empty())
    }

    /// The query of this list's first page, with `name` set to `value`.
    pub(crate) fn list_query(&self, name: &str, value: &str) -> String {
        let kept = FILTERS.into_iter().chain(["sort"]).filter(|other| *other != name);
        let pairs = kept.map(|other| (other, self.query.get(other))).chain([(name, value)]);
        let given = pairs.filter(|(_, value)| !value.is_empty());
        form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish()
    }
}

/// What a list can be searched by.
pub(crate) fn hint(is_own: bool) -> &'static str {
    if is_own { "Ending, title or destination" } else { "Ending, title, destination or owner" }
}

/// What the box for a whole page of links sends.
pub(crate) fn names(links: &[Link]) -> String {
    Vec::from_iter(links.iter().map(Link::name)).join(" ")
}
