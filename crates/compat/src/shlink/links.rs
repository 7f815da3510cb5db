//! Short URLs.

use http::StatusCode;
use http::header::ACCEPT;
use jiff::Timestamp;
use serde_json::{Map, Value, json};
use shorthop_domain::{Cause, LinkState};
use shorthop_service::input::{EditRequest, LinkRequest, from_json, text};
use shorthop_service::views::Link;
use shorthop_service::{Error, ErrorCode, LinkSearch, NumberedLinks, Refusal};

use super::bodies::{no_content, object_in, ok};
use super::paging::{Paging, order, visits_summary};
use super::problem::{LINK_FIELDS, Outcome, Problem};
use crate::call::{Call, invalid, reply};

/// Filters of a list that have no equal here. Leaving one out would list links that it excludes.
const OTHER_FILTERS: [&str; 5] =
    ["endDate", "excludeMaxVisitsReached", "excludePastValidUntil", "excludeTags[]", "apiKeyName"];

pub(super) async fn create(call: &Call) -> Outcome {
    Ok(ok(&describe(call, &make(call, &object_in(call)?).await?)))
}

/// Creating in one step, with everything in the query.
pub(super) async fn shorten(call: &Call) -> Outcome {
    let sent = ["longUrl", "domain"].map(|name| (name.to_owned(), call.parameter(name).into()));
    let link = make(call, &Map::from_iter(sent)).await?;
    let accept = call.head.headers.get(ACCEPT).map_or(&[][..], |value| value.as_bytes());
    Ok(match call.parameter("format") {
        format if format == "txt" || (format.is_empty() && accept.starts_with(b"text/plain")) => {
            reply(StatusCode::OK, "text/plain; charset=utf-8", link.short_url)
        }
        _ => ok(&describe(call, &link)),
    })
}

pub(super) async fn list(call: &Call) -> Outcome {
    let is_given = |name: &&str| !matches!(call.parameter(name), "" | "false");
    if let Some(name) = OTHER_FILTERS.into_iter().find(is_given) {
        return Err(Problem::unsupported(&format!("A list cannot be filtered by {name} here.")));
    }
    let mut search = LinkSearch::default();
    let mut tags = call.parameters("tags[]");
    tags.next().unwrap_or_default().clone_into(&mut search.tag);
    if tags.next().is_some() {
        return Err(Problem::unsupported("A list is filtered by one tag at a time here."));
    }
    [search.text, search.since] =
        ["searchTerm", "startDate"].map(|it| call.parameter(it).to_owned());
    domain_in_query(call).clone_into(&mut search.domain);
    let (field, ascends) = order(call, "dateCreated-DESC");
    search.sort = match field {
        "dateCreated" => "newest".to_owned(),
        "visits" | "nonBotVisits" => "clicks".to_owned(),
        _ => return Err(Problem::unsupported("A list is ordered by dateCreated or visits here.")),
    };
    let paging = Paging::of(call, 10)?;
    let count = paging.size.unwrap_or(NumberedLinks::MOST);
    let list = call.links(&search, (paging.skipped(), count), ascends).await?;
    if paging.size.is_none() && list.total > count {
        let message = format!("A page holds at most {count} links, and there are {}.", list.total);
        return Err(invalid("itemsPerPage", message).into());
    }
    let data = list.links.iter().map(|link| describe(call, link)).collect();
    Ok(ok(&json!({ "shortUrls": paging.wrap(data, list.total) })))
}

pub(super) async fn get(call: &Call, code: &str) -> Outcome {
    let (Call { shortener, caller, .. }, name) = (call, name(call, code));
    let link =
        shortener.own_link(caller, &name).await.map_err(|it| not_found(call, code, it))?.value;
    let is_disabled = link.standing.is_some_and(|it| it.state == LinkState::Disabled);
    if is_disabled && shortener.holds_on_own_link(caller, &name).await?.contains(&Cause::Owner) {
        return Err(not_found(call, code, Refusal::new(ErrorCode::NotFound, "").into()));
    }
    Ok(ok(&describe(call, &link)))
}

pub(super) async fn edit(call: &Call, code: &str) -> Outcome {
    let mut fields = translate(&object_in(call)?)?;
    fields.retain(|name, value| {
        !value.is_null() || !["url", "forward_query"].contains(&name.as_str())
    });
    let request: EditRequest = from_json(fields)?;
    let edited = call.shortener.edit_own_link(&call.caller, &name(call, code), request).await;
    Ok(ok(&describe(call, &edited.map_err(|it| not_found(call, code, it))?.value)))
}

pub(super) async fn delete(call: &Call, code: &str) -> Outcome {
    let deleted = call.shortener.delete_link(&call.caller, &name(call, code)).await;
    deleted.map(|_| no_content()).map_err(|it| not_found(call, code, it))
}

async fn make(call: &Call, sent: &Map<String, Value>) -> Result<Link, Problem> {
    let [slug, prefix, domain] = ["customSlug", "pathPrefix", "domain"]
        .map(|name| text(sent.get(name), name, ErrorCode::InvalidParameter).map(str::trim));
    let (slug, prefix, domain) = (slug?, prefix?, domain?);
    if slug.is_empty() && !prefix.is_empty() {
        return Err(Problem::unsupported("A pathPrefix needs a customSlug here."));
    }
    let (slug, mut fields) = ([prefix, slug].concat().replace(' ', "-"), translate(sent)?);
    fields.insert("alias".to_owned(), slug.as_str().into());
    fields.insert("domain".to_owned(), if domain.is_empty() { &call.home } else { domain }.into());
    if fields.get("forward_query").is_none_or(Value::is_null) {
        fields.insert("forward_query".to_owned(), true.into());
    }
    let taken = || {
        let detail = format!("Provided slug \"{slug}\" is already in use.");
        let problem = Problem::new(400, "non-unique-slug", "Invalid custom slug", &detail);
        problem.with(json!({ "customSlug": slug, "domain": domain }))
    };
    let made = call.shortener.shorten(&call.caller, from_json::<LinkRequest>(fields)?.into()).await;
    let made = made.map_err(|error| taken().if_code(ErrorCode::AliasTaken, error))?.value;
    let may_exist = slug.is_empty() || sent.get("findIfExists") == Some(&true.into());
    if made.created || may_exist { Ok(made.link) } else { Err(taken()) }
}

/// The fields of a link under our names.
fn translate(sent: &Map<String, Value>) -> Result<Map<String, Value>, Problem> {
    let by_device = sent.get("deviceLongUrls").and_then(Value::as_object);
    if by_device.is_some_and(|urls| urls.values().any(|url| !url.is_null())) {
        return Err(Problem::unsupported("deviceLongUrls are the routes of /v1/links here."));
    }
    let fields = LINK_FIELDS.iter();
    Ok(fields
        .filter_map(|(theirs, ours)| Some(((*ours).to_owned(), sent.get(*theirs)?.clone())))
        .collect())
}

fn name(call: &Call, code: &str) -> String {
    let domain = Some(domain_in_query(call)).filter(|it| !it.is_empty());
    call.shortener.link_name(code, domain.unwrap_or(&call.home))
}

fn domain_in_query(call: &Call) -> &str {
    match call.parameter("domain") {
        "DEFAULT" => super::domains::default(call),
        domain => domain,
    }
}

fn not_found(call: &Call, code: &str, error: Error) -> Problem {
    let detail = format!("No URL found with short code \"{code}\"");
    let problem = Problem::new(404, "short-url-not-found", "Short URL not found", &detail);
    let problem = problem.with(json!({ "shortCode": code, "domain": call.parameter("domain") }));
    problem.if_code(ErrorCode::NotFound, error)
}

fn describe(call: &Call, link: &Link) -> Value {
    let time = |at: Timestamp| at.strftime("%FT%T+00:00").to_string();
    let (options, labels) = (link.link_options(), link.labels.clone().unwrap_or_default());
    let domain = link.domain.as_deref().unwrap_or(call.shortener.short_base().authority());
    json!({
        "shortCode": link.code,
        "shortUrl": link.short_url,
        "longUrl": link.url,
        "dateCreated": time(link.created_at),
        "tags": labels.tags,
        "meta": {
            "validSince": options.starts_at.map(time),
            "validUntil": link.standing.and_then(|it| it.expires_at).map(time),
            "maxVisits": options.max_clicks,
        },
        "domain": (domain != super::domains::default(call)).then_some(domain),
        "title": labels.title,
        "crawlable": false,
        "forwardQuery": options.forward_query,
        "visitsSummary": visits_summary(link.clicks),
        "hasRedirectRules": !options.routes.is_empty(),
    })
}
