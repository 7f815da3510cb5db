//! This instance's limits, as the reference lists them.

use shorthop_service::Shortener;

use crate::wording::number;

/// What is limited, with its limit for an address and for a key. Empty if the limits are off.
pub(super) fn table(shortener: &Shortener) -> Vec<[String; 3]> {
    let Some(limits) = shortener.limits() else { return Vec::new() };
    let per = |limit: u32, period: &str| format!("{} {period}", number(limit.into()));
    let both = |minute, day| format!("{}, {}", per(minute, "a minute"), per(day, "a day"));
    let alike = |name: &str, limit: String| [name.to_owned(), limit.clone(), limit];
    let keyless_links = match shortener.allows_anonymous() {
        true => both(limits.links_per_minute, limits.links_per_day),
        false => "None".to_owned(),
    };
    let key_links = format!(
        "{} (free) or {} (team)",
        both(limits.key_links_per_minute, limits.free_links_per_day),
        per(limits.team_links_per_month, "a month"),
    );
    let edits = format!(
        "{} (free) or {} (team)",
        per(limits.free_edits_per_day, "a day"),
        per(limits.team_edits_per_day, "a day"),
    );
    vec![
        ["New links".to_owned(), keyless_links, key_links],
        ["Edits".to_owned(), "None".to_owned(), edits],
        alike("Lookups", per(limits.lookups_per_minute, "a minute")),
        alike("Expansions", both(limits.expands_per_minute, limits.expands_per_day)),
        alike("Reports", per(limits.reports_per_hour, "an hour")),
    ]
}
