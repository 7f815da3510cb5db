//! Tags.

use serde_json::{Value, json};
use shorthop_domain::fold_case;
use shorthop_service::input::text;
use shorthop_service::views::TagCount;
use shorthop_service::{ErrorCode, LinkSearch, Scope};

use super::bodies::{no_content, object_in, ok};
use super::paging::{Paging, order, visits_summary};
use super::problem::{Outcome, Problem};
use crate::call::{Call, invalid};

/// They are sorted and paged in memory.
const MOST_TAGS: usize = 10_000;
const TAGS_PER_QUERY: usize = 1000;

pub(super) async fn list(call: &Call) -> Outcome {
    let mut names = Vec::from_iter(all(call).await?.into_iter().map(|tag| Value::from(tag.name)));
    if let (_, false) = order(call, "tag") {
        names.reverse();
    }
    Ok(ok(&json!({ "tags": Paging::of(call, -1)?.cut(names) })))
}

pub(super) async fn stats(call: &Call) -> Outcome {
    let (tags, mut clicks) = (all(call).await?, Vec::new());
    for chunk in tags.chunks(TAGS_PER_QUERY) {
        let names = Vec::from_iter(chunk.iter().map(|tag| tag.name.as_str()));
        clicks.extend(call.shortener.tag_clicks(&call.caller, &names).await?.value);
    }
    let (mut tags, (field, ascends)) =
        (Vec::from_iter(tags.into_iter().zip(clicks)), order(call, "tag"));
    match field {
        "tag" => {}
        "shortUrlsCount" => tags.sort_by_key(|(tag, _)| tag.links),
        "visits" | "nonBotVisits" => tags.sort_by_key(|(_, clicks)| *clicks),
        _ => {
            return Err(
                invalid("orderBy", "Tags are ordered by tag, shortUrlsCount or visits.").into()
            );
        }
    }
    if !ascends {
        tags.reverse();
    }
    let data = tags.into_iter().map(|(tag, clicks)| {
        json!({ "tag": tag.name, "shortUrlsCount": tag.links, "visitsSummary": visits_summary(clicks) })
    });
    Ok(ok(&json!({ "tags": Paging::of(call, -1)?.cut(data.collect()) })))
}

/// Shlink refuses another tag's name, where the service would merge the two. Only a key that may
/// read can find that out.
pub(super) async fn rename(call: &Call) -> Outcome {
    let sent = object_in(call)?;
    let [old, new] =
        ["oldName", "newName"].map(|it| text(sent.get(it), it, ErrorCode::InvalidParameter));
    let (old, new, mut search) = (old?.trim(), new?.trim(), LinkSearch::default());
    (search.tag, search.limit) = (new.to_owned(), Some(1));
    if call.caller.scopes().has(Scope::Read)
        && !new.is_empty()
        && fold_case(old) != fold_case(new)
        && !call.shortener.own_links(&call.caller, &search).await?.value.links.is_empty()
    {
        let problem =
            Problem::new(409, "tag-conflict", "Tag conflict", "Another tag has that name.");
        return Err(problem.with(json!({ "oldName": old, "newName": new })));
    }
    let absent = Problem::new(404, "tag-not-found", "Tag not found", "There is no such tag.");
    let renamed = call.shortener.rename_tag(&call.caller, old, new).await;
    renamed
        .map_err(|error| absent.with(json!({ "tag": old })).if_code(ErrorCode::NotFound, error))?;
    Ok(no_content())
}

pub(super) async fn delete(call: &Call) -> Outcome {
    for tag in call.parameters("tags[]") {
        match call.shortener.remove_tag(&call.caller, tag).await {
            Err(error) if error.code() != ErrorCode::NotFound => return Err(error.into()),
            _ => {}
        }
    }
    Ok(no_content())
}

/// Those that `searchTerm` is part of, by name.
async fn all(call: &Call) -> Result<Vec<TagCount>, Problem> {
    let (mut tags, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(at) = cursor {
        if tags.len() >= MOST_TAGS {
            return Err(Problem::unsupported(
                "Over 10,000 tags are listed only by /v1/account/tags.",
            ));
        }
        let page = call.shortener.tags(&call.caller, &at).await?.value;
        tags.extend(page.tags);
        cursor = page.next_cursor;
    }
    let term = fold_case(call.parameter("searchTerm"));
    tags.retain(|tag| fold_case(&tag.name).contains(&term));
    Ok(tags)
}
