//! What each action does.

use serde_json::{Map, Value, json};
use shorthop_service::views::Link;
use shorthop_service::{Error, LinkSearch, NewLink};

use super::formats::Answer;
use crate::call::{Call, invalid};

/// The release of YOURLS whose replies these follow.
const VERSION: &str = "1.10.0";

const NOT_SIMPLE: &str = "Need either XML or JSON format for stats";

pub(super) async fn shorten(call: &Call) -> Result<Answer, Error> {
    let wanted = NewLink::to(call.parameter("url")).alias(call.parameter("keyword"));
    let wanted = wanted.title(call.parameter("title")).domain(&call.home);
    let made = call.shortener.shorten(&call.caller, wanted).await?.value;
    let link = &made.link;
    let (status, code, message) = match made.created {
        true => ("success", "", format!("{} added to database", link.url)),
        false => ("fail", "error:url", format!("{} already exists in database", link.url)),
    };
    let fields = json!({
        "status": status, "code": code, "message": message, "errorCode": "", "statusCode": "200",
        "url": {
            "keyword": link.code, "url": link.url, "title": title(link), "date": created(link),
            "ip": "", "clicks": link.clicks,
        },
        "title": title(link), "shorturl": link.short_url,
    });
    Ok(Answer { status: 200, fields, simple: made.link.short_url })
}

pub(super) async fn expand(call: &Call) -> Result<Answer, Error> {
    let link = find(call).await?;
    let fields = json!({
        "keyword": link.code, "shorturl": link.short_url, "longurl": link.url, "title": title(&link),
    });
    Ok(success(fields, &link.url))
}

pub(super) async fn link_stats(call: &Call) -> Result<Answer, Error> {
    Ok(success(json!({ "link": describe(&find(call).await?) }), NOT_SIMPLE))
}

pub(super) async fn stats(call: &Call) -> Result<Answer, Error> {
    let [skipped, count] = [call.number("start", 0)?, call.number("limit", 0)?];
    let places = (skipped.max(0).unsigned_abs(), count.max(0).unsigned_abs());
    let (list, totals) = match call.parameter("filter") {
        "rand" | "random" => {
            return Err(invalid("filter", "The filter must be top, bottom or last here.").into());
        }
        "last" => {
            (call.links(&LinkSearch::default(), places, false).await?, Some(sums(call).await?))
        }
        filter => (call.links(&by_clicks(), places, filter == "bottom").await?, None),
    };
    let totals =
        totals.unwrap_or_else(|| json!({ "total_links": list.total, "total_clicks": list.clicks }));
    let mut fields = json!({ "stats": totals });
    if !list.links.is_empty() {
        let numbered =
            (1..).zip(&list.links).map(|(n, link)| (format!("link_{n}"), describe(link)));
        fields["links"] = Map::from_iter(numbered).into();
    }
    Ok(success(fields, NOT_SIMPLE))
}

pub(super) async fn totals(call: &Call) -> Result<Answer, Error> {
    Ok(success(json!({ "db-stats": sums(call).await? }), NOT_SIMPLE))
}

pub(super) fn version() -> Answer {
    Answer { status: 200, fields: json!({ "version": VERSION }), simple: VERSION.to_owned() }
}

async fn sums(call: &Call) -> Result<Value, Error> {
    let list = call.links(&by_clicks(), (0, 0), false).await?;
    Ok(json!({ "total_links": list.total, "total_clicks": list.clicks }))
}

/// The link that a keyword or a whole short URL names.
async fn find(call: &Call) -> Result<Link, Error> {
    let given = call.parameter("shorturl").trim();
    let name = match call.shortener.link_name(given, &call.home) {
        // On a branded domain, a short URL without its scheme could pass for a keyword.
        name if !name.is_empty() && !given.starts_with(&format!("{}/", call.home)) => name,
        _ => given.to_owned(),
    };
    Ok(call.shortener.lookup(&call.caller, &name).await?.value)
}

fn by_clicks() -> LinkSearch {
    let mut search = LinkSearch::default();
    "clicks".clone_into(&mut search.sort);
    search
}

fn success(mut fields: Value, simple: &str) -> Answer {
    (fields["statusCode"], fields["message"]) = ("200".into(), "success".into());
    Answer { status: 200, fields, simple: simple.to_owned() }
}

/// No author's address is stored, but clients expect the field.
fn describe(link: &Link) -> Value {
    json!({
        "shorturl": link.short_url, "url": link.url, "title": title(link),
        "timestamp": created(link), "ip": "", "clicks": link.clicks,
    })
}

fn title(link: &Link) -> &str {
    link.labels.as_ref().and_then(|labels| labels.title.as_deref()).unwrap_or(&link.url)
}

fn created(link: &Link) -> String {
    link.created_at.strftime("%F %T").to_string()
}
