//! Accounts: issuing and revoking their keys, inviting their members, and suspending them.

use askama::Template;
use shorthop_domain::{ApiKey, Tier};
use shorthop_service::views::{AccountPage, AccountSummary, LinkPage};
use shorthop_service::{LinkSearch, Operator};

use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};
use crate::team::members::{self, Roster};
use crate::wording::counted;
use crate::{place, wording};

const LINKS_SHOWN: u32 = 10;

#[derive(Template)]
#[template(path = "console/accounts.html")]
struct List<'a> {
    req: &'a PageRequest<'a>,
    page: Option<AccountPage>,
}

#[derive(Template)]
#[template(path = "console/account.html")]
struct One<'a> {
    req: &'a PageRequest<'a>,
    account: AccountSummary,
    /// Of its key.
    version: String,
    /// Its key, if the form that led here issued the one that it has now.
    key: Option<String>,
    latest: LinkPage,
    roster: Roster,
}

pub(crate) async fn list(req: &PageRequest<'_>) -> Outcome {
    let operator = req.shortener().operator(&req.caller)?;
    let page =
        req.attempt(operator.account_page(req.query.get("q"), req.query.get("cursor")).await);
    Ok(req.page("Accounts", &List { req, page }))
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let operator = req.shortener().operator(&req.caller)?;
    let account = operator.account_summary(req.query.get("name")).await?;
    let version = operator.key_version(&account.name).await?;
    let mut search = LinkSearch::default();
    (search.account, search.limit) = (account.name.clone(), Some(LINKS_SHOWN));
    let latest = operator.links(&search).await?;
    let key = req.result::<String>();
    let key = key.filter(|key| ApiKey::parse(key).is_some_and(|key| key.version() == version));
    let roster = Roster::of(req, &operator.acting_for(&account.name).await?).await?;
    Ok(req.page("Account", &One { req, account, version, key, latest, roster }))
}

pub(crate) async fn create(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let (operator, name) = (req.shortener().operator(&req.caller)?, req.form.get("name"));
    let tier: Tier = (req.form.get("tier").parse())
        .map_err(|_| Problem::invalid("The tier must be free, team or admin."))?;
    let key = operator.create_account(name, tier).await?;
    let path = path_of(&operator.account_summary(name).await?.name);
    Ok(Done::to(path).saying("The account was made.").with(key.reveal()))
}

pub(crate) async fn change(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let operator = req.shortener().operator(&req.caller)?;
    let name = operator.account_summary(req.query.get("name")).await?.name;
    let done = Done::to(req.here());
    match req.form.get("action") {
        "invite" => members::invite_new(req, &operator.acting_for(&name).await?, done).await,
        "reinvite" => {
            let caller = operator.acting_for(&name).await?;
            members::issue(req, &caller, req.form.get("member"), None, done).await
        }
        _ if req.caller.account_name() == Some(&name) => {
            Err(Problem::invalid("That would sign you out. Change your own account by command."))
        }
        "suspend" => set_suspended(operator, &name, true, done).await,
        "resume" => set_suspended(operator, &name, false, done).await,
        "rotate" | "revoke" if operator.key_version(&name).await? != req.form.get("shown") => {
            Ok(done.warning("Nothing changed: its key has been replaced or revoked meanwhile."))
        }
        "rotate" => {
            Ok(done.saying("It has a new key.").with(operator.rotate_key(&name).await?.reveal()))
        }
        "revoke" => {
            operator.revoke_key(&name).await?;
            Ok(done.saying(
                "Its keys were revoked, and its members signed out. Its links are as they were.",
            ))
        }
        _ => Err(Problem::no_such_action()),
    }
}

async fn set_suspended(
    operator: Operator<'_>,
    name: &str,
    is_suspended: bool,
    done: Done,
) -> Result<Done, Problem> {
    let links = operator.set_suspended(name, is_suspended).await?;
    Ok(match (links.map(|links| counted(links, "link")), is_suspended) {
        (Some(links), true) => done.saying(format!("Suspended it, with {links}.")),
        (Some(links), false) => done.saying(format!("Resumed it, with {links}.")),
        (None, true) => done.warning("Nothing changed: it was already suspended."),
        (None, false) => done.warning("Nothing changed: it was not suspended."),
    })
}

fn path_of(name: &str) -> String {
    place::with("/admin/account", "name", name)
}
