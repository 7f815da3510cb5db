//! From a row to the links that it asks for, or to the reason why it is rejected.

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use shorthop_domain::{
    BaseUrl, Code, Destination, DomainName, LinkLabels, LinkOptions, Refusal, Route,
};
use shorthop_service::ImportRights;

use super::Purpose;
use super::entry::{Entry, Fate, names};
use crate::error::{Error, Result};
use crate::read::status::{self, Closing};
use crate::read::{Address, Choices, Row, TimeError, read_count, read_time};
use crate::rejection::{Rejection, quoted};
use crate::rejects::Tally;
use crate::{DateOrder, Problem};

/// What reading a row depends on.
pub(super) struct Reading<'a> {
    pub(super) destination: &'a (dyn Fn(&str) -> Result<Destination, Refusal> + Sync),
    pub(super) short_base: Option<&'a BaseUrl>,
    pub(super) date_order: Option<DateOrder>,
    pub(super) choices: &'a Choices,
    pub(super) rights: &'a ImportRights,
    pub(super) now: Timestamp,
    pub(super) purpose: Purpose,
}

impl Reading<'_> {
    /// Gives `keep` an entry for each address of `row`. Its clicks go with the first alone.
    pub(super) fn entries(
        &self,
        mut row: Row,
        tally: &mut Tally,
        mut keep: impl FnMut(Entry, &mut Tally) -> Result<()>,
    ) -> Result<()> {
        let (first, more) = (row.address.clone(), std::mem::take(&mut row.more_addresses));
        // Dub lists a domain's own page even when it leads nowhere.
        if first.is_root && row.url.is_empty() {
            return Ok(());
        }
        let own = (more.is_empty() || !first.code.is_empty()).then(|| first.clone());
        let more = more.into_iter().map(|mut address| {
            if address.host.is_empty() {
                address.host.clone_from(&first.host);
            }
            address
        });
        for address in own.into_iter().chain(more.filter(|address| *address != first)) {
            row.address = address;
            let entry = self.entry(&row, tally)?;
            keep(entry, tally)?;
            // A cap that is used up must be so under every code.
            if read_count(&row.max_clicks) == Some(0) {
                (row.clicks, row.all_visits) = Default::default();
            }
        }
        Ok(())
    }

    fn entry(&self, row: &Row, tally: &mut Tally) -> Result<Entry> {
        let Address { host, base, code, is_root } = &row.address;
        let domain = self.rights.domain.clone().unwrap_or_else(|| self.domain(host, tally));
        if let Some(domain) =
            domain.as_ref().filter(|it| self.rights.others_domains.contains(it.as_str()))
        {
            tally.report.others_domains.add(domain.as_str());
        }
        let mut entry =
            Entry { line: row.line, domain, old_host: host.clone(), ..Entry::default() };
        if entry.domain.is_none() && !base.is_empty() && base.trim_matches('/') != self.base_path()
        {
            entry.has_lost_its_path = true;
            tally.report.trimmed.add("a path before its code, which only a branded domain keeps");
        }
        let rest = self.fill(&mut entry, row)?;
        let lacks_only_rules = rest.is_ok() && row.status == Closing::HasRules.word();
        let Err(rejection) = status::check(&row.status).and(rest) else { return Ok(entry) };

        entry.fate = match rejection.0 {
            Problem::Banned | Problem::NotActive => Fate::Closed,
            _ if lacks_only_rules && !is_root => Fate::LacksRules,
            _ => {
                let name =
                    if *is_root { format!("{host}/") } else { format!("{host}/{base}{code}") };
                Fate::Lost { name, reason: rejection.1.clone() }
            }
        };
        let mut row = row.clone();
        if let Some(domain) = &entry.domain {
            (row.address.host, row.address.code) = (domain.to_string(), [&**base, code].concat());
        }
        tally.reject(row, rejection)?;
        Ok(entry)
    }

    /// What stands before the code in a short link of ours.
    fn base_path(&self) -> &str {
        self.short_base.map_or("", |base| base.as_str()[base.origin().len()..].trim_matches('/'))
    }

    /// Where a link that was on `host` goes. A host that is dropped is counted.
    fn domain(&self, host: &str, tally: &mut Tally) -> Option<DomainName> {
        let name = match DomainName::in_authority(host) {
            name if name.is_ascii() => DomainName::from_stored(name),
            name => DomainName::parse(name).ok()?,
        };
        if self.rights.domains.contains(name.as_str()) {
            return Some(name);
        }
        let own = self.short_base.map(|base| DomainName::in_authority(base.authority()));
        if !host.is_empty() && own != Some(name.as_str()) {
            tally.report.hosts.add(&name.as_str()[..name.as_str().len().min(253)]);
        }
        None
    }

    /// The code and the destination are filled in as far as they can be, even for a rejected row.
    fn fill(&self, entry: &mut Entry, row: &Row) -> Result<Result<(), Rejection>> {
        let code = match &entry.domain {
            Some(_) if row.address.is_root => {
                entry.fate = Fate::Root;
                Ok(None)
            }
            Some(domain) => branded_code(domain, &row.address),
            None => self.code(&row.address),
        };
        let code = code.map(|code| entry.code = code);
        let url = self.url(&row.url).map(|url| entry.url = url);
        let [created_at, expires_at, starts_at] =
            [&row.created_at, &row.expires_at, &row.starts_at].map(|it| self.time(row.line, it));
        let (created_at, expires_at, starts_at) = (created_at?, expires_at?, starts_at?);
        Ok(url.and(code).and_then(|()| {
            entry.created_at = created_at?;
            let times = LinkOptions { starts_at: starts_at?, ..LinkOptions::NONE };
            self.set_options(entry, row, times.expiring(expires_at?))?;
            let mut labels = LinkLabels::default();
            // Reading has made them fit.
            labels.set_title(&row.title).and(labels.set_tags(&row.tags)).ok();
            (entry.title, entry.tags) = (labels.title, names(&labels.tags));
            Ok(())
        }))
    }

    fn set_options(
        &self,
        entry: &mut Entry,
        row: &Row,
        mut options: LinkOptions,
    ) -> Result<(), Rejection> {
        let visits = count(&row.all_visits)?;
        entry.clicks = if row.clicks.is_empty() { visits } else { count(&row.clicks)? };
        entry.bots = visits.saturating_sub(entry.clicks);
        let cap = count(&row.max_clicks)?;
        options.max_clicks = (cap > 0).then(|| u32::try_from(cap).unwrap_or(u32::MAX));
        options.forward_query = row.forward_query;
        if !row.fallback_url.is_empty() {
            options.fallback_url = Some(self.further_url(&row.fallback_url, "fallback")?);
        }
        if !row.routes.is_empty() {
            options.routes = serde_json::from_str::<Vec<Route>>(&row.routes)
                .map_err(|_| Closing::HasRules.rejection())?;
            for route in &mut options.routes {
                route.url = self.further_url(&route.url, "route")?;
            }
        }
        if cap > LinkOptions::MOST_CLICKS.into() {
            return Err(Rejection::new(Problem::BadValue, "A cap is at most 1,000,000,000."));
        }
        let is_steered = !options.routes.is_empty() || options.max_clicks.is_some();
        let is_plain =
            options == LinkOptions { forward_query: row.forward_query, ..LinkOptions::NONE };
        if !is_plain && entry.fate == Fate::Root {
            let reason = "A domain's own page can have no expiry, routes or other option.";
            return Err(Rejection::new(Problem::BadValue, reason));
        }
        if !is_plain && !options.are_valid() {
            return Err(Closing::HasRules.rejection());
        }
        if is_steered && !self.rights.may_route_and_cap {
            let reason = "Routes and caps on clicks need an account of the team tier.";
            return Err(Rejection::new(Problem::NotInTier, reason));
        }
        (entry.expires_at, entry.options) = (options.expires_at, options.to_column());
        Ok(())
    }

    fn code(&self, address: &Address) -> Result<Option<String>, Rejection> {
        if address.is_root {
            let reason = "It is a host's own page, which only a branded domain has.";
            return Err(Rejection::new(Problem::ImpossibleCode, reason));
        }
        let under_base = address.code.strip_prefix(self.base_path());
        let cell = under_base.and_then(|rest| rest.strip_prefix('/')).unwrap_or(&address.code);
        match Code::parse(cell) {
            None if address.code.is_empty() => Ok(None),
            Some(code) if !code.is_reserved() => match Code::parse_alias(cell) {
                Err(why) if !self.rights.is_admin => {
                    Err(Rejection::new(Problem::ImpossibleCode, format!("{}: {why}", quoted(cell))))
                }
                _ => Ok(Some(code.to_string())),
            },
            _ => {
                let Rejection(problem, mut reason) = unusable_code(&address.code);
                if self.purpose != Purpose::Upload && address.code.contains('/') {
                    reason +=
                        " It can be kept on a branded domain, or under a path in --short-base.";
                }
                Err(Rejection(problem, reason))
            }
        }
    }

    fn url(&self, cell: &str) -> Result<String, Rejection> {
        if cell.contains('\u{fffd}') {
            return Err(Rejection::new(Problem::BadUrl, "The URL has a damaged character."));
        }
        let destination = (self.destination)(cell);
        let destination =
            destination.map_err(|it| Rejection::new(Problem::BadUrl, it.message()))?;
        Ok(destination.as_str().to_owned())
    }

    fn further_url(&self, cell: &str, role: &str) -> Result<String, Rejection> {
        self.url(cell).map_err(|it| Rejection::new(it.0, format!("In its {role}: {}", it.1)))
    }

    /// An ambiguous date stops the import, since one answer settles every row.
    fn time(&self, line: u64, cell: &str) -> Result<Result<Option<Timestamp>, Rejection>> {
        match read_time(cell, self.date_order) {
            Ok(time) => Ok(Ok(time.map(as_stored))),
            Err(TimeError::Ambiguous) => {
                Err(Error::AmbiguousDate { line, value: cell.chars().take(80).collect() })
            }
            Err(TimeError::Unreadable) => {
                let reason = format!("{} is not a date like 2024-01-31 09:30.", quoted(cell));
                Ok(Err(Rejection::new(Problem::BadValue, reason)))
            }
        }
    }
}

/// All of the old path is kept. A code that was cut from a short URL is percent-encoded.
fn branded_code(domain: &DomainName, address: &Address) -> Result<Option<String>, Rejection> {
    let path = [&*address.base, &address.code].concat();
    match Code::parse_alias_on(Some(domain), &percent_decode_str(&path).decode_utf8_lossy()) {
        Ok(code) => Ok(code.map(|code| code.to_string())),
        Err(why) => {
            let reason = format!("{} on {domain}: {why}", quoted(&path));
            Err(Rejection::new(Problem::ImpossibleCode, reason))
        }
    }
}

/// Why no link may have `code`.
pub(super) fn unusable_code(code: &str) -> Rejection {
    let (problem, rule) = match Code::parse(code) {
        Some(_) => (Problem::ReservedCode, "is kept for the service's own pages"),
        None => (Problem::ImpossibleCode, "is not 1 to 64 of the letters A to Z, digits, - and _"),
    };
    Rejection::new(problem, format!("{} {rule}.", quoted(code)))
}

fn as_stored(time: Timestamp) -> Timestamp {
    Timestamp::from_millisecond(time.as_millisecond()).unwrap_or(time)
}

fn count(cell: &str) -> Result<u64, Rejection> {
    let unreadable =
        || Rejection::new(Problem::BadValue, format!("{} is not a count.", quoted(cell)));
    read_count(cell).ok_or_else(unreadable)
}
