//! libpq's connection keywords: which we take, and where each value comes from.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::str::FromStr;

use super::url::{ESCAPE_THE_PASSWORD, Url};

#[derive(Clone, Copy)]
enum Use {
    Taken,
    /// Taken, but its variable would lead a URL that names a host to other data than in release 1.0.
    Place,
    /// It makes no difference to us.
    Ignored,
    /// It asks for something that we lack, unless it has one of these values.
    Only(&'static [&'static str]),
}

/// Each keyword, and the variable that stands in for it.
const KEYWORDS: &[(&str, &str, Use)] = &[
    ("host", "PGHOST", Use::Place),
    ("hostaddr", "PGHOSTADDR", Use::Place),
    ("port", "PGPORT", Use::Place),
    ("dbname", "PGDATABASE", Use::Place),
    ("options", "PGOPTIONS", Use::Place),
    ("user", "PGUSER", Use::Taken),
    ("passfile", "PGPASSFILE", Use::Taken),
    ("channel_binding", "PGCHANNELBINDING", Use::Taken),
    ("connect_timeout", "PGCONNECT_TIMEOUT", Use::Taken),
    ("target_session_attrs", "PGTARGETSESSIONATTRS", Use::Taken),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS", Use::Taken),
    ("application_name", "PGAPPNAME", Use::Taken),
    ("fallback_application_name", "", Use::Taken),
    ("keepalives", "", Use::Taken),
    ("keepalives_idle", "", Use::Taken),
    ("keepalives_interval", "", Use::Taken),
    ("keepalives_count", "", Use::Taken),
    ("keepalives_retries", "", Use::Taken),
    ("tcp_user_timeout", "", Use::Taken),
    ("ssl", "", Use::Taken),
    ("requiressl", "PGREQUIRESSL", Use::Taken),
    ("sslmode", "PGSSLMODE", Use::Taken),
    ("sslrootcert", "PGSSLROOTCERT", Use::Taken),
    ("sslcert", "PGSSLCERT", Use::Taken),
    ("sslkey", "PGSSLKEY", Use::Taken),
    ("sslsni", "PGSSLSNI", Use::Taken),
    ("sslnegotiation", "PGSSLNEGOTIATION", Use::Taken),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", Use::Taken),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION", Use::Taken),
    ("client_encoding", "", Use::Ignored),
    ("sslcompression", "", Use::Ignored),
    ("krbsrvname", "", Use::Ignored),
    ("gsslib", "", Use::Ignored),
    ("gssdelegation", "", Use::Ignored),
    ("max_protocol_version", "", Use::Ignored),
    ("gssencmode", "PGGSSENCMODE", Use::Only(&["disable", "prefer"])),
    ("sslcertmode", "PGSSLCERTMODE", Use::Only(&["allow"])),
    ("min_protocol_version", "PGMINPROTOCOLVERSION", Use::Only(&["3.0"])),
    ("replication", "", Use::Only(&["0", "false", "no", "off"])),
    ("service", "PGSERVICE", Use::Only(&[])),
    ("require_auth", "PGREQUIREAUTH", Use::Only(&[])),
    ("requirepeer", "PGREQUIREPEER", Use::Only(&[])),
    ("sslcrl", "PGSSLCRL", Use::Only(&[])),
    ("sslcrldir", "PGSSLCRLDIR", Use::Only(&[])),
    ("sslpassword", "", Use::Only(&[])),
];

/// The values of a URL, and of the environment where the URL is silent. An error names the keyword
/// or variable, and never its value.
pub(super) struct Keywords {
    /// Each value, with the name under which it was given.
    values: BTreeMap<&'static str, (String, &'static str)>,
    pub(super) password: Option<Vec<u8>>,
    pub(super) is_ambiguous: bool,
}

impl Keywords {
    pub(super) fn gather(
        mut url: Url,
        environment: impl Fn(&str) -> Option<OsString>,
    ) -> Result<Self, String> {
        let variable = |name: &str| environment(name).filter(|value| !value.is_empty());
        let names_host = url.values.contains_key("host") || url.values.contains_key("hostaddr");
        // The database is otherwise the one named after the user.
        let user_is_place = !url.values.contains_key("dbname");
        let mut values = BTreeMap::new();
        for &(keyword, name, usage) in KEYWORDS {
            let in_url = url.values.remove(keyword).map(|value| (value, keyword));
            let in_environment = || Some((variable(name)?.to_string_lossy().into_owned(), name));
            let Some((value, source)) = in_url.or_else(in_environment) else { continue };
            // Such a URL worked whatever the environment held, and must go on doing so.
            let may_skip = names_host && source != keyword;
            match if keyword == "user" && user_is_place { Use::Place } else { usage } {
                Use::Ignored => {}
                Use::Only(harmless) if harmless.contains(&&*value) => {}
                Use::Only(_) if may_skip => {
                    tracing::warn!("{source} is not supported, and is ignored");
                }
                Use::Only([]) => return Err(format!("{source} is not supported")),
                Use::Only(harmless) => {
                    return Err(format!("{source} can only be {}", harmless.join(" or ")));
                }
                Use::Place if may_skip => tracing::warn!(
                    "{source} is ignored, since the database URL names a host; \
                     write {keyword} in the URL"
                ),
                Use::Taken | Use::Place => drop(values.insert(keyword, (value, source))),
            }
        }
        let mut keywords = Self { values, password: None, is_ambiguous: url.is_ambiguous };
        keywords.let_the_url_decide_on_verifying();
        match url.values.keys().next() {
            Some(_) if url.is_ambiguous => return Err(ESCAPE_THE_PASSWORD.into()),
            Some(unknown) => return Err(format!("the option {unknown:?} is not supported")),
            None => {}
        }
        keywords.password = url.password.or_else(|| variable("PGPASSWORD").map(OsString::into_vec));
        Ok(keywords)
    }

    /// `sslrootcert=system` implies a mode. Where it meets another, the one in the URL counts.
    fn let_the_url_decide_on_verifying(&mut self) {
        let is_in_url = |keyword| self.text(keyword).is_some() && self.source(keyword) == keyword;
        let has_mode = ["sslmode", "ssl", "requiressl"].into_iter().any(is_in_url);
        let overruled: &[&str] = match (is_in_url("sslrootcert"), has_mode) {
            _ if self.text("sslrootcert") != Some("system") => &[],
            (true, false) => &["sslmode", "requiressl"],
            (false, true) if self.text("sslmode") != Some("verify-full") => &["sslrootcert"],
            _ => &[],
        };
        for (_, source) in overruled.iter().filter_map(|keyword| self.values.remove(keyword)) {
            tracing::warn!("{source} is ignored, since the database URL says how to verify");
        }
    }

    pub(super) fn text(&self, keyword: &str) -> Option<&str> {
        self.values.get(keyword).map(|(value, _)| &**value)
    }

    /// The keyword itself, or the variable that gave its value.
    pub(super) fn source(&self, keyword: &'static str) -> &'static str {
        self.values.get(keyword).map_or(keyword, |&(_, source)| source)
    }

    pub(super) fn number<T: FromStr>(&self, keyword: &'static str) -> Result<Option<T>, String> {
        let number = self.text(keyword).map(|text| text.trim().parse()).transpose();
        number.map_err(|_| format!("{} must be a whole number", self.source(keyword)))
    }

    pub(super) fn choice<T: Copy>(
        &self,
        keyword: &'static str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, String> {
        let Some(text) = self.text(keyword) else { return Ok(None) };
        match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)) {
            Some(&(_, choice)) => Ok(Some(choice)),
            None => {
                let names = itertools::join(choices.iter().map(|(name, _)| name), ", ");
                Err(format!("{} must be one of {names}", self.source(keyword)))
            }
        }
    }
}
