//! Signing in with the operator's OpenID Connect provider.

use shorthop_oidc::{Attempt, Provider};
use shorthop_pages::Response;
use shorthop_service::{ErrorCode, ProviderIdentity, Refusal};

use crate::cookie::Cookie;
use crate::fields::Fields;
use crate::problem::Problem;
use crate::request::{Outcome, PageRequest};

/// The redirect URI that the operator registers, under the site's address.
pub const CALLBACK: &str = "/login/provider/callback";

/// How long someone may take at the provider.
const ATTEMPT_SECONDS: i64 = 1800;
/// How many tabs can be there at once. With the longest way back, they still fit a cookie.
const MOST_ATTEMPTS: usize = 3;
const LONGEST_NEXT: usize = 300;

/// The sign-ins that this browser has begun, newest first, each with the page to go on to.
struct Pending(Vec<(Attempt, String)>);

pub(crate) async fn begin(req: &PageRequest<'_>) -> Outcome {
    let (provider, next) = (provider(req)?, req.own_page("next"));
    let begun = async {
        req.shortener().admit_provider_call(req.address).await?;
        provider.begin().await.map_err(unavailable)
    };
    let Some((url, attempt)) = req.attempt(begun.await) else { return Ok(super::page(req, next)) };
    let mut pending = Pending::of(req);
    let next = next.filter(|next| next.len() <= LONGEST_NEXT).unwrap_or_default();
    pending.0.insert(0, (attempt, next.to_owned()));
    Ok(pending.keep(req, req.redirect_to(url.into())))
}

pub(crate) async fn finish(req: &PageRequest<'_>) -> Outcome {
    let (provider, mut pending) = (provider(req)?, Pending::of(req));
    let state = req.query.get("state");
    let Some(at) = pending.0.iter().position(|(attempt, _)| attempt.state() == state) else {
        req.refuse(Problem::forbidden(
            "That sign-in was not begun in this browser, or is over. Try again.",
        ));
        return Ok(super::page(req, None));
    };
    let (attempt, next) = pending.0.remove(at);
    let next = Some(next.as_str()).filter(|next| req.is_own_page(next));
    let response = req.attempt(sign_in(req, provider, &attempt, next).await);
    Ok(pending.keep(req, response.unwrap_or_else(|| super::page(req, next))))
}

async fn sign_in(
    req: &PageRequest<'_>,
    provider: &Provider,
    attempt: &Attempt,
    next: Option<&str>,
) -> Outcome {
    req.shortener().admit_provider_call(req.address).await?;
    let Some(code) = req.query.find("code") else {
        let error = String::from_iter(req.query.get("error").chars().take(64));
        tracing::info!(?error, "the provider refused a sign-in");
        return Err(Problem::forbidden("Your provider did not sign you in."));
    };
    let identity = provider.finish(attempt, code).await.map_err(unavailable)?;
    let session = req.shortener().sign_in_by_provider(ProviderIdentity {
        issuer: provider.issuer(),
        subject: &identity.subject,
        verified_email: identity.verified_email.as_deref(),
    });
    let session = session.await?;
    // Anyone can invite this address to an account, so someone with several is first shown which
    // one they are in.
    let next = next.filter(|_| session.accounts == 1);
    super::enter(req, session, next).await
}

impl Pending {
    fn of(req: &PageRequest<'_>) -> Self {
        let cookie = Cookie::PROVIDER.read(&req.head.headers, req.site.pages.site_base());
        let fields = Fields::parse(cookie.unwrap_or_default().as_bytes());
        let read =
            |(attempt, next): (&str, &str)| Some((Attempt::parse(attempt)?, next.to_owned()));
        Self(fields.pairs().filter_map(read).collect())
    }

    fn keep(self, req: &PageRequest<'_>, mut response: Response) -> Response {
        let pairs = self.0.iter().take(MOST_ATTEMPTS).map(|(it, next)| (it.to_string(), next));
        let value = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
        let site = req.site.pages.site_base();
        Cookie::PROVIDER.write(response.headers_mut(), site, &value, Some(ATTEMPT_SECONDS));
        response
    }
}

fn provider<'a>(req: &PageRequest<'a>) -> Result<&'a Provider, Problem> {
    req.site.provider.as_ref().ok_or_else(Problem::no_such_page)
}

/// Its cause is for the operator, since it may name a private address.
fn unavailable(error: shorthop_oidc::Error) -> Problem {
    tracing::warn!(cause = ?error.to_string(), "signing in with the provider failed");
    let message = match error {
        shorthop_oidc::Error::Failed(..) => {
            "Signing in with your provider failed. The operator's log says why."
        }
        _ => "Your provider is not answering. Try again later.",
    };
    Refusal::new(ErrorCode::Overloaded, message).into()
}
