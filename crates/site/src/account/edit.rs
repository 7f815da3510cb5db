//! Saving the form that edits a link.

use shorthop_domain::LinkState;
use shorthop_service::views::Link;
use shorthop_service::{ErrorCode, Refusal, input};

use super::edit_form::EditForm;
use crate::link_options::as_the_api_takes;
use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::PageRequest;

pub(crate) async fn save(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let (shortener, now) = (req.shortener(), req.shortener().store().now());
    let link = shortener.own_link(&req.caller, req.link).await?.value;
    if state(&link) == LinkState::Disabled {
        let message =
            format!("{} has been deleted or disabled, so it cannot be changed.", link.label());
        return Err(Problem::gone(message));
    }
    let posted = as_the_api_takes(&req.form);
    let form = EditForm::new(&link, &posted);
    let mut fields = form.changes();
    let expires_now = req.form.find("expire").is_some();
    fields.retain(|(name, _)| !(expires_now && *name == "expires_at"));
    if let Some((_, typed)) = fields.iter().find(|(name, _)| *name == "expires_at")
        && input::parse_expiry(typed)?.is_some_and(|time| time <= now)
    {
        let message = "That time has passed, in UTC. To stop the link at once, press Expire now.";
        return Err(Problem::invalid(message).on("expires_at"));
    }
    let (typed, posted) = (Vec::from_iter(fields.iter().map(|(name, _)| *name)), posted.clone());
    let (has_typed, was_expired) = (!typed.is_empty(), state(&link) == LinkState::Expired);
    if expires_now && !was_expired {
        fields.push(("expires_at", now.to_string()));
    }
    let guard = move |link: &Link| {
        let form = EditForm::new(link, &posted);
        let conflict = typed.into_iter().find(|field| form.is_in_conflict(field));
        let message = "This was also changed elsewhere. Save again to replace that with yours.";
        conflict.map_or(Ok(()), |it| Err(Refusal::new(ErrorCode::InvalidParameter, message).on(it)))
    };
    let saved = shortener.edit_own_link_if(&req.caller, req.link, input::from_form(fields)?, guard);
    let is_expired = state(&saved.await?.value) == LinkState::Expired;

    let done = Done::to(req.here());
    Ok(match (has_typed, expires_now, was_expired) {
        (true, true, false) => done.saying("Your changes were saved, and the link has expired."),
        (true, _, true) if is_expired => {
            done.warning("Your changes were saved. The link is still expired.")
        }
        (true, ..) if is_expired => {
            done.warning("Your changes were saved. The link has had that many clicks, so it has expired.")
        }
        (true, ..) if form.has_outdated_field() => done.warning(
            "Your changes were saved. Another field had been changed elsewhere, and keeps that value.",
        ),
        (true, ..) => done.saying("Your changes were saved."),
        (false, true, false) => done.saying("The link has expired."),
        (false, true, true) => done.warning("The link had already expired."),
        (false, false, _) => done.warning("There was nothing to save: the link is already so."),
    })
}

pub(super) fn state(link: &Link) -> LinkState {
    link.standing.map_or(LinkState::Active, |standing| standing.state)
}
