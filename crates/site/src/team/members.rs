//! Inviting, changing and removing the account's members.

use askama::Template;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use shorthop_domain::{Email, Role};
use shorthop_service::views::Member;
use shorthop_service::{Caller, Removal};

use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};
use crate::wording;

const LIST: &str = "/account/members";

/// An account's members, as its owners and the console see them.
pub(crate) struct Roster {
    pub(crate) members: Vec<Member>,
    /// The one that the form which led here made, while it works.
    pub(crate) invitation: Option<Invitation>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Invitation {
    pub(crate) email: Email,
    pub(crate) url: String,
    until: Option<Timestamp>,
}

#[derive(Template)]
#[template(path = "team/members.html")]
struct List<'a> {
    req: &'a PageRequest<'a>,
    roster: Roster,
}

#[derive(Template)]
#[template(path = "team/member.html")]
struct One<'a> {
    req: &'a PageRequest<'a>,
    member: Member,
}

impl Roster {
    pub(crate) async fn of(req: &PageRequest<'_>, caller: &Caller) -> Result<Self, Problem> {
        let members = req.shortener().members(caller).await?.value.members;
        let invitation = req.result::<Invitation>().filter(|made| {
            members.iter().any(|it| it.email == made.email && it.invited_until == made.until)
        });
        Ok(Self { members, invitation })
    }
}

pub(crate) async fn list(req: &PageRequest<'_>) -> Outcome {
    Ok(req.page("Members", &List { req, roster: Roster::of(req, &req.caller).await? }))
}

pub(crate) async fn invite(req: &PageRequest<'_>) -> Result<Done, Problem> {
    invite_new(req, &req.caller, Done::to(LIST)).await
}

/// Refuses someone who is listed, whose role the form would otherwise change unseen.
pub(crate) async fn invite_new(
    req: &PageRequest<'_>,
    caller: &Caller,
    done: Done,
) -> Result<Done, Problem> {
    let (email, members) = (req.form.get("email"), Roster::of(req, caller).await?.members);
    if email.parse().is_ok_and(|email: Email| members.iter().any(|it| it.email == email)) {
        let message =
            "They are a member already, or invited. Below you can give them a new invitation.";
        return Err(Problem::invalid(message).on("email"));
    }
    issue(req, caller, email, Some(role(req)?), done).await
}

pub(crate) async fn issue(
    req: &PageRequest<'_>,
    caller: &Caller,
    email: &str,
    role: Option<Role>,
    done: Done,
) -> Result<Done, Problem> {
    let invited =
        req.shortener().invite(caller, email, role, req.site.pages.site_base()).await?.value;
    let Member { email, invited_until: until, .. } = invited.member;
    let done =
        done.saying(format!("{email} is invited. Nothing was sent: pass the invitation on."));
    Ok(done.with(Invitation { email, url: invited.invitation_url, until }))
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    Ok(req.page("Member", &One { req, member: named(req).await? }))
}

pub(crate) async fn change(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let (shortener, Member { id, email, role: current, .. }) = (req.shortener(), named(req).await?);
    if req.form.find("shown").is_some_and(|shown| shown != current.as_str()) {
        let message = format!("Nothing was changed, because their role is now {current}.");
        return Err(Problem::invalid(message));
    }
    match req.form.get("action") {
        "invite" => issue(req, &req.caller, email.as_str(), None, Done::to(LIST)).await,
        "role" => {
            let role = shortener.set_role(&req.caller, &id, role(req)?).await?.value.role;
            let is_self = req.caller.member().is_some_and(|member| member.email == email);
            let next = if is_self && role != Role::Owner { "/account" } else { LIST };
            Ok(Done::to(next).saying(format!("The role of {email} is now {role}.")))
        }
        "remove" => {
            let erase = req.form.find("erase").is_some();
            shortener.remove_member(&req.caller, &id, Removal { erase, force: false }).await?;
            Ok(Done::to(LIST).saying(match erase {
                true => "They were removed, and their address was erased.".to_owned(),
                false => format!("{email} was removed."),
            }))
        }
        _ => Err(Problem::invalid("There is no such action.")),
    }
}

async fn named(req: &PageRequest<'_>) -> Result<Member, Problem> {
    let members = req.shortener().members(&req.caller).await?.value.members;
    let member = members.into_iter().find(|member| member.id == req.query.get("id"));
    member.ok_or_else(|| Problem::gone("The account has no such member any more."))
}

fn role(req: &PageRequest<'_>) -> Result<Role, Problem> {
    req.form.get("role").parse().map_err(|_| Problem::invalid("Choose viewer, editor or owner."))
}
