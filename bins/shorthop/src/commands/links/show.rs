//! One link, in words.

use shorthop_domain::Tag;
use shorthop_service::views::{Event, Link, LinkDetail};

use crate::output::{inert, time};

pub(crate) fn state(link: &Link) -> &'static str {
    link.standing.map_or("", |standing| standing.state.as_str())
}

pub(super) fn state_with_causes(detail: &LinkDetail) -> String {
    if detail.is_erased() {
        return "erased".to_owned();
    }
    let by = if detail.held_by.is_empty() { "" } else { " by " };
    format!("{}{by}{}", state(&detail.link), detail.holders())
}

pub(super) fn describe(detail: &LinkDetail) -> String {
    let (link, labels) = (&detail.link, detail.link.labels.clone().unwrap_or_default());
    let options = link.link_options();
    let routes = options.routes.iter().map(|route| ("Route", Some(route.to_string())));
    let start = [
        ("Short URL", Some(link.short_url.clone())),
        ("Destination", Some(link.url.clone()).filter(|_| !detail.is_erased())),
    ];
    let fields = [
        ("Fallback", options.fallback_url.clone()),
        ("Query", options.forward_query.then(|| "forwarded".to_owned())),
        ("Title", labels.title),
        ("Tags", Some(Tag::join_list(labels.tags)).filter(|tags| !tags.is_empty())),
        ("State", Some(state_with_causes(detail))),
        ("Clicks", Some(link.clicks.to_string())),
        ("Cap", options.max_clicks.map(|cap| cap.to_string())),
        ("Owner", detail.owner.clone()),
        ("Starts", options.starts_at.map(time)),
        ("Expires", link.standing.and_then(|standing| standing.expires_at).map(time)),
        ("History", Some(format!("{}  created", time(link.created_at)))),
    ];
    let history = detail.history.iter().map(|event| ("", Some(entry(detail, event))));
    let lines = start
        .into_iter()
        .chain(routes)
        .chain(fields)
        .chain(history)
        .filter_map(|(name, value)| Some(format!("{name:<12} {}", inert(&value?))));
    lines.collect::<Vec<_>>().join("\n")
}

fn entry(detail: &LinkDetail, event: &Event) -> String {
    let colon = if event.detail.is_empty() { "" } else { ": " };
    format!("{}  {}{colon}{}", time(event.at), detail.describe(event), event.detail)
}
