//! Making, listing and deleting the account's keys.

use askama::Template;
use shorthop_domain::{ApiKey, Scopes};
use shorthop_service::views::Key;
use shorthop_service::{ErrorCode, Scope};

use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};
use crate::{place, wording};

const LIST: &str = "/account/keys";
pub(crate) const SHAREX: &str = "/account/keys/sharex";

#[derive(Template)]
#[template(path = "team/keys.html")]
struct List<'a> {
    req: &'a PageRequest<'a>,
    keys: Vec<Key>,
    made: Option<Made>,
}

#[derive(Template)]
#[template(path = "team/key.html")]
struct Confirm<'a> {
    req: &'a PageRequest<'a>,
    key: Key,
}

/// The key that the form which led here made.
pub(super) struct Made {
    pub(super) secret: String,
    pub(super) may_create: bool,
}

impl Made {
    /// `None` too if it is no longer among `keys`.
    pub(super) fn by(req: &PageRequest<'_>, keys: &[Key]) -> Option<Self> {
        let secret = req.result::<String>()?;
        let id = ApiKey::id_of(&ApiKey::parse(&secret)?.digest());
        let key = keys.iter().find(|key| key.id == id)?;
        Some(Self { secret, may_create: key.scopes.has(Scope::Create) })
    }
}

pub(crate) async fn list(req: &PageRequest<'_>) -> Outcome {
    let keys = req.shortener().keys(&req.caller).await?.value.keys;
    let made = Made::by(req, &keys);
    Ok(req.page("Keys", &List { req, keys, made }))
}

pub(crate) async fn create(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let scopes = req.form.all("scope").map(str::parse::<Scope>).collect::<Result<Scopes, _>>();
    let scopes = scopes.map_err(|error| Problem::invalid(error.to_string()).on("scopes"))?;
    let made = req.shortener().add_key(&req.caller, req.form.get("name"), scopes).await?.value;
    Ok(Done::to(LIST).saying("The key was made.").with(made.key))
}

pub(crate) async fn confirm(req: &PageRequest<'_>) -> Outcome {
    let keys = req.shortener().keys(&req.caller).await?.value.keys;
    let key = keys.into_iter().find(|key| key.id == req.query.get("id"));
    let key = key.ok_or_else(|| Problem::gone("The account has no such key any more."))?;
    Ok(req.page("Delete a key", &Confirm { req, key }))
}

pub(crate) async fn delete(req: &PageRequest<'_>) -> Result<Done, Problem> {
    match req.shortener().delete_key(&req.caller, req.query.get("id")).await {
        Err(error) if error.code() == ErrorCode::NotFound => {
            Ok(Done::to(LIST).warning("Nothing changed: that key had been deleted already."))
        }
        deleted => Ok(deleted.map(|_| Done::to(LIST).saying("The key was deleted."))?),
    }
}

impl List<'_> {
    fn sharex_path(&self) -> String {
        place::with(SHAREX, place::DONE, self.req.query.get(place::DONE))
    }

    fn is_ticked(&self, scope: &Scope) -> bool {
        self.req.form.all("scope").any(|name| name == scope.as_str())
    }
}

fn meaning(scope: &Scope) -> &'static str {
    match scope {
        Scope::Read => "see links and statistics",
        Scope::Create => "make links",
        Scope::Edit => "change and delete links",
        Scope::Manage => "manage members, keys and webhooks",
        _ => "do all that the console does",
    }
}
