//! Finding the members that match what an OpenID Connect provider says of someone.

use std::net::IpAddr;

use jiff::Timestamp;
use shorthop_domain::Email;
use shorthop_storage::{MemberRecord, Membership, Opened, Sessions};

use super::SignedIn;
use super::attempts::SIGN_INS;
use crate::Shortener;
use crate::error::{Error, Result};

/// What a provider has said of someone, under its signature.
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, missing_docs, reason = "a person's claims, by their names")]
pub struct ProviderIdentity<'a> {
    pub issuer: &'a str,
    pub subject: &'a str,
    /// `None` unless the provider has verified it.
    pub verified_email: Option<&'a str>,
}

#[doc(hidden)]
impl Shortener {
    /// Pays for one call to the provider, which a stranger can make us send.
    pub async fn admit_provider_call(&self, from: IpAddr) -> Result<()> {
        self.attempt(from, SIGN_INS).await.map(drop)
    }

    pub async fn sign_in_by_provider(&self, identity: ProviderIdentity<'_>) -> Result<SignedIn> {
        let email = identity.verified_email.and_then(|email| email.parse::<Email>().ok());
        let email = email.ok_or_else(|| {
            Error::forbidden(
                "Your provider has not verified your email address, so it cannot sign you in.",
            )
        })?;
        if identity.subject.is_empty() || identity.subject.contains(char::is_control) {
            return Err(Error::forbidden("Your provider did not say who you are."));
        }
        let subject = format!("{} {}", identity.issuer, identity.subject);
        let found = Sessions::of(self.store()).find(&email, Some(&subject)).await?;

        // Where they are known under an earlier address, they stay that member.
        let is_known = |it: &Membership| it.member.subject.as_ref() == Some(&subject);
        let known_in =
            Vec::from_iter(found.iter().filter(|it| is_known(it)).map(|it| it.account.id));
        let opened = Vec::from_iter(found.into_iter().filter_map(|it| {
            let opened = match is_known(&it) {
                true => Opened::AsTheyAre,
                false if known_in.contains(&it.account.id) => return None,
                false => first_match(&it.member, identity.issuer, &subject, self.store().now())?,
            };
            Some((it, opened))
        }));
        if opened.is_empty() {
            return Err(Error::forbidden(format!(
                "{email} has no account here that this sign-in opens. Ask an owner to invite you."
            )));
        }
        self.begin_session(opened).await
    }
}

/// For a member who has the verified address, but not yet this subject. An address that has passed
/// to someone else at the same provider opens nothing without a new invitation.
fn first_match(
    member: &MemberRecord,
    issuer: &str,
    subject: &str,
    now: Timestamp,
) -> Option<Opened> {
    let known = member.subject.as_deref().and_then(|known| known.split_once(' '));
    let is_another = known.is_some_and(|(known_issuer, _)| known_issuer == issuer);
    if member.has_joined() && !is_another {
        return Some(Opened::Subject(subject.to_owned()));
    }
    let afresh = Opened::Afresh { password_hash: None, subject: Some(subject.to_owned()) };
    member.is_invited(now).then_some(afresh)
}
