//! Which column holds what, going by the names that shorteners and people give them.

use std::fmt;
use std::net::IpAddr;

use shorthop_domain::{Destination, formula, trim_pasted};

use super::{Row, is_blank};
use crate::error::{Error, Result};

// Names are in lower case with only letters and digits, and the likeliest comes first.
const URL: &str = "destinationurl longurl longlink originalurl originallink targeturl \
    destinationlink redirecturl redirectto fullurl destination target url urls link links to href \
    website";
const CODE: &str = "code shortcode keyword slug alias backhalf slashtag customslug ending key";
const SHORT_LINK: &str = "shorturl shortlink bitlink shortenedurl shortenedlink short";
const SECOND_LINK: &str = "customlink custombitlink customlinks custombitlinks";
const CREATED: &str = "createdat datecreated created createddate creationdate createdon \
    createdatutc createdutc timestamp date";
const CLICKS: &str = "clicks totalclicks clickcount engagements totalengagements visits \
    visitcount visitscount visitssummarytotal clicktotal hits views";
const EXPIRY: &str = "expiresat expirein expirytime expires expiry expirydate expiration \
    expirationdate expireson validuntil metavaliduntil";
const STATUS: &str = "status state active isactive enabled isenabled";
const DISABLED: &str = "disabled isdisabled deleted isdeleted";

/// Parts of a name that suggest a column of codes.
const HINTS_AT_CODE: [&str; 6] = ["short", "tiny", "code", "slug", "alias", "hash"];

/// How many ignored columns a report names.
const IGNORED_SHOWN: usize = 12;

/// Names that mean the short link only beside a certain name for the destination.
const SHORT_LINK_BESIDE: [(&str, &str); 3] =
    [("target", "address source"), ("destination", "source"), ("to", "from")];

pub(super) struct Columns {
    names: Vec<String>,
    pub(super) url: usize,
    code: Option<usize>,
    short_link: Option<usize>,
    second_link: Option<usize>,
    created_at: Option<usize>,
    clicks: Option<usize>,
    expires_at: Option<usize>,
    status: Option<usize>,
    banned: Option<usize>,
    disabled: Option<usize>,
    password: Option<usize>,
    domain: Option<usize>,
    has_addresses: bool,
    /// Whether we wrote the file, and so guarded its cells against being taken for formulas.
    guarded: bool,
}

impl Columns {
    /// `None` unless one of `names` is that of a column of destinations.
    pub(super) fn named(names: &[String]) -> Option<Self> {
        let plain = |name: &String| name.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
        let plain: Vec<String> = names.iter().map(plain).collect();
        let find =
            |wanted: &str| wanted.split(' ').find_map(|it| plain.iter().position(|n| n == it));
        let mentions_url = |name: &String| {
            let mut words = name.split(|c: char| !c.is_alphanumeric());
            words.any(|word| word.eq_ignore_ascii_case("url"))
                && !name.to_lowercase().contains("short")
        };
        let url = find(URL).or_else(|| names.iter().position(mentions_url))?;
        let beside = SHORT_LINK_BESIDE.iter().find(|(name, _)| *name == plain[url]);
        let short_link = find(SHORT_LINK)
            .or_else(|| find(beside?.1))
            .or_else(|| ["link", "url"].into_iter().filter_map(find).find(|&it| it != url));
        let has = |names: [&str; 2]| names.into_iter().all(|name| find(name).is_some());
        Some(Self {
            names: names.iter().map(|name| trim_pasted(name).chars().take(40).collect()).collect(),
            url,
            code: find(CODE),
            short_link,
            second_link: find(SECOND_LINK),
            created_at: find(CREATED),
            clicks: find(CLICKS),
            expires_at: find(EXPIRY),
            status: find(STATUS),
            banned: find("banned isbanned"),
            disabled: find(DISABLED),
            password: find("password haspassword passwordprotected"),
            domain: find("domain"),
            has_addresses: find("ip").is_some(),
            guarded: has(["line", "reason"]) || has(["shorturl", "state"]),
        })
    }

    /// How many columns there are, and how many of them are understood.
    pub(super) fn counts(&self) -> (usize, usize) {
        (self.names.len(), self.roles().count())
    }

    pub(super) fn is_header(&self, cells: &[String]) -> bool {
        cells.get(self.url).is_some_and(|cell| trim_pasted(cell) == self.names[self.url])
    }

    pub(super) fn row(&self, line: u64, cells: &[String]) -> Result<Row> {
        if let Some(at) = self.overlooked_codes(cells) {
            return Err(Error::UnknownColumn { line, name: self.names[at].clone() });
        }
        let cell = |column: Option<usize>| {
            let cell = column.and_then(|at| cells.get(at)).map_or("", |cell| trim_pasted(cell));
            // In a misaligned row, its author's address can turn up in any column.
            if self.has_addresses && cell.parse::<IpAddr>().is_ok() { "" } else { cell }
        };
        let text = |column| match cell(column) {
            cell if self.guarded => formula::unguard(cell).into_owned(),
            cell => cell.to_owned(),
        };
        let is_set = |column| {
            let is_no =
                |cell: &str| ["false", "0", "no"].iter().any(|no| no.eq_ignore_ascii_case(cell));
            !is_blank(cell(column)) && !is_no(cell(column))
        };
        let code = match text(self.code) {
            code if code.is_empty() => ending(cell(self.short_link), true).to_owned(),
            code => ending(&code, false).to_owned(),
        };
        let second_link = Some(cell(self.second_link)).filter(|link| !is_blank(link));
        let old_host = [self.short_link, self.code].into_iter().find_map(|at| host(cell(at)));
        Ok(Row {
            line,
            code,
            old_host: old_host.unwrap_or(cell(self.domain)).to_ascii_lowercase(),
            second_code: second_link.map_or("", |link| ending(link, true)).to_owned(),
            url: text(Some(self.url)),
            created_at: text(self.created_at),
            clicks: text(self.clicks),
            expires_at: text(self.expires_at),
            status: match (is_set(self.banned), is_set(self.password)) {
                (true, _) => Row::BANNED.to_owned(),
                (_, true) => Row::PROTECTED.to_owned(),
                _ if is_set(self.disabled) => "disabled".to_owned(),
                _ => text(self.status),
            },
        })
    }

    /// Where no column of codes is known, one that looks like it. Going on would give every link a
    /// random code, for good.
    fn overlooked_codes(&self, cells: &[String]) -> Option<usize> {
        if self.code.or(self.short_link).is_some() {
            return None;
        }
        self.ignored().find(|&at| {
            let name = self.names[at].to_lowercase();
            let is_link = |cell: &String| cell.contains('/') && Destination::parse(cell).is_ok();
            HINTS_AT_CODE.iter().any(|hint| name.contains(hint))
                || cells.get(at).is_some_and(is_link)
        })
    }

    fn ignored(&self) -> impl Iterator<Item = usize> {
        let others = [self.short_link, self.banned, self.disabled, self.password, self.domain];
        (0..self.names.len()).filter(move |&at| {
            !others.contains(&Some(at)) && self.roles().all(|(_, column)| column != at)
        })
    }

    fn roles(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let roles = [
            ("code", self.code.or(self.short_link)),
            ("second code", self.second_link),
            ("destination", Some(self.url)),
            ("creation time", self.created_at),
            ("clicks", self.clicks),
            ("expiry", self.expires_at),
            ("status", self.status),
        ];
        roles.into_iter().filter_map(|(role, column)| Some((role, column?)))
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let roles = self.roles().map(|(role, at)| format!("{role} in {:?}", self.names[at]));
        f.write_str(&roles.collect::<Vec<_>>().join(", "))?;
        let mut ignored = self.ignored().map(|at| &self.names[at]).filter(|it| !it.is_empty());
        for (index, name) in ignored.by_ref().take(IGNORED_SHOWN).enumerate() {
            write!(f, "{} {name:?}", if index == 0 { "; not kept:" } else { "," })?;
        }
        f.write_str(if ignored.next().is_some() { " and more" } else { "" })
    }
}

/// The host in `https://old.example/abc` or `old.example/abc`.
fn host(link: &str) -> Option<&str> {
    let (host, _) = link.split_once("://").map_or(link, |(_, rest)| rest).split_once('/')?;
    host.contains('.').then_some(host)
}

/// The code in `abc`, `/abc/`, `https://old.example/abc`, or if it `is_link`, `old.example/abc`.
fn ending(cell: &str, is_link: bool) -> &str {
    let address = cell.split_once("://").map(|(_, rest)| rest);
    let path = match address.unwrap_or(cell).split_once('/') {
        Some((host, path)) if address.is_some() || (is_link && host.contains(['.', ':'])) => {
            path.split(['?', '#']).next().unwrap_or(path)
        }
        _ => cell,
    };
    // A link with no ending must be rejected, and not pass for a row that wants a random code.
    Some(path.trim_matches('/')).filter(|code| !code.is_empty()).unwrap_or(cell)
}
