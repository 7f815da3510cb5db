//! Identifying the visitor by their cookie, and checking that they may use the route.

use http::Method;
use shorthop_domain::{ApiKey, Token};
use shorthop_pages::Response;
use shorthop_service::{ErrorCode, Scope};

use crate::access::Access;
use crate::cookie::{Cookie, CookieValue, Ended};
use crate::forms::unsent;
use crate::problem::Problem;
use crate::request::PageRequest;
use crate::{origin, place};

/// Checks the visitor's cookie. The response, if there is one, asks them to sign in.
pub(crate) async fn admit(request: &mut PageRequest<'_>) -> Result<Option<Response>, Problem> {
    let (access, head, site_base) = (request.access, request.head, request.site.pages.site_base());
    if access == Access::Files {
        return Ok(None);
    }
    let cookie = Cookie::SIGNED_IN.read(&head.headers, site_base);
    let is_post = head.method == Method::POST;
    let names_account = ["account", "key"].iter().any(|name| !request.form.get(name).is_empty());
    let needs_account = match access {
        Access::Creator => is_post && (cookie.is_some() || names_account),
        _ => access.acts_for_account(),
    };
    let is_own = origin::is_own(&head.headers, site_base);
    if is_post && (needs_account || access == Access::Session) && !is_own {
        return Err(Problem::other_site(site_base));
    }
    // A page that needs no account, such as the status page, works while the database is away.
    let mut checked =
        identify(request, cookie).await.or_else(|it| if needs_account { Err(it) } else { Ok(()) });
    if is_post && access.acts_for_account() {
        if checked.is_ok() {
            checked = check_sender(request).await.and_then(|()| check_scopes(request, is_post));
        }
        // Another site's form is never offered for sending again: that would lend it our origin.
        if is_own && let Err(problem) = checked {
            return Ok(Some(unsent::refuse(request, problem)));
        }
    }
    checked?;
    if needs_account && request.caller.is_anonymous() {
        let path = request.sign_in_path();
        let path =
            request.ended.iter().fold(path, |path, it| place::with(&path, "ended", it.name()));
        return Ok(Some(request.redirect(&path)));
    }
    check_scopes(request, is_post).map(|()| None)
}

async fn identify(request: &mut PageRequest<'_>, cookie: Option<&str>) -> Result<(), Problem> {
    let (shortener, from) = (request.shortener(), request.address);
    let (caller, kind) = match cookie.and_then(Token::parse) {
        Some(token) => (shortener.authenticate_session(from, &token).await, Ended::Session),
        None => (shortener.authenticate(from, cookie).await, Ended::Key),
    };
    match caller {
        Err(error) if error.code() == ErrorCode::InvalidKey => request.ended = Some(kind),
        caller => request.caller = caller?,
    }
    Ok(())
}

fn check_scopes(request: &PageRequest<'_>, is_post: bool) -> Result<(), Problem> {
    request.access.scopes(is_post).iter().try_for_each(|&scope| {
        let refused =
            |error| if scope == Scope::Admin { Problem::not_admin() } else { Problem::from(error) };
        request.caller.require(scope).map_err(refused)
    })
}

/// Refuses a form unless the account that it was shown to is still signed in, or signs in with it.
async fn check_sender(request: &mut PageRequest<'_>) -> Result<(), Problem> {
    let key = request.form.find("key").filter(|key| !key.is_empty());
    if let Some(key) = key {
        request.caller = request.shortener().authenticate(request.address, Some(key)).await?;
        request.set_cookie(ApiKey::parse(key).map_or(CookieValue::Nothing, CookieValue::Key));
    }
    let shown_to = request.form.find("account");
    let was_keyless = shown_to.is_none_or(str::is_empty);
    let message = match request.caller.account_name() {
        Some(now) if shown_to.is_none_or(|then| then == now) => return Ok(()),
        Some(_) if was_keyless && key.is_some() => return Ok(()),
        Some(now) if was_keyless => {
            format!("You have signed in as {now} since you opened this form.")
        }
        Some(now) => {
            format!(
                "This form was for {}, and you are now signed in as {now}.",
                shown_to.unwrap_or_default()
            )
        }
        None if let Some(ended) = request.ended => ended.message().to_owned(),
        None if !was_keyless => "You have been signed out since you opened this form.".to_owned(),
        None if request.access == Access::Creator && !request.needs_key() => return Ok(()),
        None => "This needs a key. Members can sign in instead.".to_owned(),
    };
    Err(Problem::wrong_account(message))
}

/// Stores what the request has signed in with, or clears what no longer works. A session that the
/// cookie gives up is ended.
pub(crate) async fn update_cookie(request: &PageRequest<'_>, response: &mut Response) {
    let Some(value) = request.new_cookie().or(request.ended.map(|_| &CookieValue::Nothing)) else {
        return;
    };
    let site_base = request.site.pages.site_base();
    value.write(response.headers_mut(), site_base);
    let former = Cookie::SIGNED_IN.read(&request.head.headers, site_base);
    let former = former.filter(|&former| request.ended.is_none() && former != value.text());
    if let Some(token) = former.and_then(Token::parse)
        && let Err(error) = request.shortener().sign_out(request.address, &token).await
    {
        // The browser forgets it all the same, and it expires by itself.
        tracing::warn!(cause = error.cause(), "a session could not be ended");
    }
}
