//! Whether each blocklist feed has loaded lately.

use super::finding::Finding::{Fine, Note, Problem};
use super::finding::{Findings, needs_database};
use super::installation::Installation;
use crate::output::time;

const STALE_HOURS: i64 = 48;

pub(super) async fn check(it: &Installation<'_>) -> Findings {
    let sources = it.settings.api.job_options(&it.addresses.site_base)?.feeds;
    if sources.is_empty() {
        let text =
            "The blocklist is off, so known phishing sites can be shortened. See --blocklist.";
        return Ok(vec![Note(text.to_owned())]);
    }
    let Some(store) = &it.store else { return needs_database() };
    let (stored, now) = (store.feeds().await?, store.now());
    let findings = sources.iter().map(|source| {
        let feed = stored.iter().find(|feed| feed.id == source.id());
        let remedy = "Check that this machine can read it, or change --blocklist.";
        match feed.map_or((None, None), |feed| (feed.updated_at, feed.error.as_ref())) {
            (Some(at), _) if now.duration_since(at).as_hours() >= STALE_HOURS => Problem(format!(
                "{source} last loaded at {}. Check that the server runs. {remedy}",
                time(at)
            )),
            (Some(at), Some(error)) => {
                Note(format!("{source} is failing: {error}. Its copy of {} is in use.", time(at)))
            }
            (Some(at), None) => Fine(format!("{source} loaded at {}.", time(at))),
            (None, Some(error)) => Problem(format!("{source} has never loaded: {error}. {remedy}")),
            (None, None) => Problem(format!(
                "{source} has not loaded yet. A server with these settings loads it as it starts."
            )),
        }
    });
    Ok(findings.collect())
}
