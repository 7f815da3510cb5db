//! The query of a page that lists links.

use shorthop_service::LinkSearch;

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
