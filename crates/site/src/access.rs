//! Who may use a route.

use http::Method;
use http::header::SET_COOKIE;
use shorthop_domain::ApiKey;
use shorthop_pages::Response;
use shorthop_service::{ErrorCode, Scope};

use crate::forms::unsent;
use crate::problem::Problem;
use crate::request::PageRequest;
use crate::{cookie, origin, place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// Not a page. The cookie is not read, and the answer may be cached.
    Files,
    /// The key only names the account in the header, so any site may post here.
    Anyone,
    /// Sets or clears the cookie.
    Session,
    /// Acts for the key if there is one, and else for the address.
    Creator,
    /// Needs a key that may read, or for a post one that may edit.
    Account,
    /// Needs an admin key.
    Admin,
}

impl Access {
    /// Whether what a form does here is done in an account's name, if one is signed in.
    pub(crate) fn acts_for_account(self) -> bool {
        matches!(self, Self::Creator | Self::Account | Self::Admin)
    }

    /// What a key must be allowed to do.
    fn scope(self, is_post: bool) -> Option<Scope> {
        match self {
            Self::Files | Self::Anyone | Self::Session => None,
            Self::Creator => is_post.then_some(Scope::Create),
            Self::Account => Some(if is_post { Scope::Edit } else { Scope::Read }),
            Self::Admin => Some(Scope::Admin),
        }
    }
}

/// Checks the visitor's key. The response, if there is one, asks for another.
pub(crate) async fn admit(request: &mut PageRequest<'_>) -> Result<Option<Response>, Problem> {
    let (access, head, site_base) = (request.access, request.head, request.site.pages.site_base());
    if access == Access::Files {
        return Ok(None);
    }
    let key = cookie::read(&head.headers, site_base);
    let is_post = head.method == Method::POST;
    let names_account = ["account", "key"].iter().any(|name| !request.form.get(name).is_empty());
    let acts_for_key = match access {
        Access::Account | Access::Admin => true,
        Access::Creator => is_post && (key.is_some() || names_account),
        _ => false,
    };
    let is_own = origin::is_own(&head.headers, site_base);
    if is_post && (acts_for_key || access == Access::Session) && !is_own {
        return Err(Problem::other_site(site_base));
    }
    let mut checked = match request.shortener().authenticate(request.address, key).await {
        Ok(caller) => {
            request.caller = caller;
            Ok(())
        }
        Err(error) if error.code() == ErrorCode::InvalidKey => {
            request.has_stale_key = true;
            Ok(())
        }
        Err(error) if acts_for_key => Err(error.into()),
        // The status page, above all, must work while the database does not.
        Err(_) => Ok(()),
    };
    if is_post && access.acts_for_account() {
        if checked.is_ok() {
            checked = check_sender(request).await;
        }
        // Another site's form is never offered for sending again: that would lend it our origin.
        if is_own && let Err(problem) = checked {
            request.refuse(problem);
            return Ok(Some(unsent::page(request)));
        }
    }
    checked?;
    if acts_for_key && request.caller.is_anonymous() {
        let path = request.sign_in_path();
        let path = if request.has_stale_key { place::with(&path, "ended", "1") } else { path };
        return Ok(Some(request.redirect(&path)));
    }
    if let Some(scope) = access.scope(is_post) {
        let refused =
            |error| if scope == Scope::Admin { Problem::not_admin() } else { Problem::from(error) };
        request.caller.require(scope).map_err(refused)?;
    }
    Ok(None)
}

/// Refuses a form unless the account that it was shown to is still signed in, or signs in with it.
async fn check_sender(request: &mut PageRequest<'_>) -> Result<(), Problem> {
    if let Some(key) = request.form.find("key").filter(|key| !key.is_empty()) {
        request.caller = request.shortener().authenticate(request.address, Some(key)).await?;
        request.new_key = ApiKey::parse(key);
    }
    let shown_to = request.form.find("account");
    let was_keyless = shown_to.is_none_or(str::is_empty);
    let message = match request.caller.account_name() {
        Some(now) if shown_to.is_none_or(|then| then == now) => return Ok(()),
        Some(_) if was_keyless && request.new_key.is_some() => return Ok(()),
        Some(now) if was_keyless => {
            format!("You have signed in as {now} since you opened this form.")
        }
        Some(now) => {
            format!(
                "This form was for {}, and you are now signed in as {now}.",
                shown_to.unwrap_or_default()
            )
        }
        None if request.has_stale_key => {
            "You were signed out, because your key has been replaced or revoked.".to_owned()
        }
        None if !was_keyless => "You have been signed out since you opened this form.".to_owned(),
        None if request.access == Access::Creator && !request.needs_key() => return Ok(()),
        None => "This needs a key.".to_owned(),
    };
    Err(Problem::wrong_account(message))
}

/// Stores a key that came with a form, or clears a revoked one, unless the response does either.
pub(crate) fn update_cookie(request: &PageRequest<'_>, response: &mut Response) {
    let has_changed = request.has_stale_key || request.new_key.is_some();
    if has_changed && !response.headers().contains_key(SET_COOKIE) {
        let site_base = request.site.pages.site_base();
        cookie::write(response.headers_mut(), site_base, request.new_key.as_ref());
    }
}
