//! Who may use a route.

use http::Method;
use http::header::SET_COOKIE;
use shorthop_pages::Response;
use shorthop_service::{ErrorCode, Scope};

use crate::problem::Problem;
use crate::request::PageRequest;
use crate::{cookie, origin};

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

/// Checks the visitor's key. The response, if there is one, leads to the sign-in page.
pub(crate) async fn admit(
    request: &mut PageRequest<'_>,
    access: Access,
) -> Result<Option<Response>, Problem> {
    if access == Access::Files {
        return Ok(None);
    }
    let (head, site_base) = (request.head, request.site.pages.site_base());
    let key = cookie::read(&head.headers, site_base);
    let is_post = head.method == Method::POST;
    let acts_for_key = match access {
        Access::Account | Access::Admin => true,
        Access::Creator => is_post && key.is_some(),
        _ => false,
    };
    let is_guarded = is_post && (acts_for_key || access == Access::Session);
    if is_guarded && !origin::is_own(&head.headers, site_base) {
        return Err(Problem::other_site(site_base));
    }
    match request.shortener().authenticate(request.address, key).await {
        Ok(caller) => request.caller = caller,
        Err(error) if error.code() == ErrorCode::InvalidKey => request.has_stale_key = true,
        Err(error) if acts_for_key => return Err(error.into()),
        // The status page, above all, must work while the database does not.
        Err(_) => {}
    }
    if acts_for_key && request.caller.is_anonymous() {
        let ended = if request.has_stale_key { "&ended" } else { "" };
        return Ok(Some(request.redirect(&format!("/login?next={}{ended}", request.section))));
    }
    if let Some(scope) = access.scope(is_post) {
        let refused =
            |error| if scope == Scope::Admin { Problem::not_admin() } else { Problem::from(error) };
        request.caller.require(scope).map_err(refused)?;
    }
    Ok(None)
}

/// Clears a revoked key's cookie, unless the response brings a new one.
pub(crate) fn forget_stale_key(request: &PageRequest<'_>, response: &mut Response) {
    if request.has_stale_key && !response.headers().contains_key(SET_COOKIE) {
        cookie::write(response.headers_mut(), request.site.pages.site_base(), None);
    }
}
