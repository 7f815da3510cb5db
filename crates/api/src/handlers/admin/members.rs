//! Any account's members.

use http::Method;
use shorthop_service::Error;
use shorthop_service::views::{Invited, MemberList};

use super::ADMIN;
use crate::endpoint::{Call, Endpoint, Operation};
use crate::handlers::members::{InvitationRequest, invite_member};
use crate::input::{AccountName, Json};
use crate::reply::Reply;

pub(crate) fn endpoints() -> Vec<Endpoint> {
    vec![
        Operation {
            id: "adminListMembers",
            method: Method::GET,
            path: "/admin/accounts/{name}/members",
            summary: "List an account's members",
            description: "Gives what its owners see.",
            answers: &["The members."],
            ..ADMIN
        }
        .handled_by(list),
        Operation {
            id: "adminInviteMember",
            path: "/admin/accounts/{name}/members",
            summary: "Invite a member to an account",
            description: "This is also how an owner who has lost their password gets back in.",
            answers: &["The member with their invitation, which is shown only here."],
            ..ADMIN
        }
        .handled_by(invite),
    ]
}

async fn list(call: Call, AccountName(name): AccountName) -> Result<Reply<MemberList>, Error> {
    let caller = call.operator()?.acting_for(&name).await?;
    Ok(call.shortener().members(&caller).await?.into())
}

async fn invite(
    call: Call,
    (AccountName(name), sent): (AccountName, Json<InvitationRequest>),
) -> Result<Reply<Invited, 201>, Error> {
    let caller = call.operator()?.acting_for(&name).await?;
    invite_member(Call { caller, ..call }, sent).await
}
