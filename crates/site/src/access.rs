//! Who may use a route.

use shorthop_service::Scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// Not a page. The cookie is not read, and the answer may be cached.
    Files,
    /// The cookie only names the account in the header, so any site may post here.
    Anyone,
    /// Takes a password, or sets or clears the cookie. Only our own pages may post here.
    Session,
    /// Acts for the account if one is signed in, and else for the address.
    Creator,
    /// Needs any member or key.
    SignedIn,
    /// Needs one that may read, and for a post also edit.
    Reader,
    /// Needs one that may read and edit.
    Editor,
    /// Needs one that may manage members, keys and webhooks.
    Manager,
    /// Needs one that may also read and create, as an owner may.
    Owner,
    /// Needs the operator's rights.
    Admin,
}

impl Access {
    /// Whether what a form does here is done in an account's name, if one is signed in.
    pub(crate) fn acts_for_account(self) -> bool {
        !matches!(self, Self::Files | Self::Anyone | Self::Session)
    }

    pub(crate) fn scopes(self, is_post: bool) -> &'static [Scope] {
        match self {
            Self::Creator if is_post => &[Scope::Create],
            Self::Files | Self::Anyone | Self::Session | Self::Creator | Self::SignedIn => &[],
            Self::Reader if !is_post => &[Scope::Read],
            // Its forms show the link, and compare it with what they showed.
            Self::Reader | Self::Editor => &[Scope::Read, Scope::Edit],
            Self::Manager => &[Scope::Manage],
            Self::Owner => &[Scope::Manage, Scope::Read, Scope::Create],
            Self::Admin => &[Scope::Admin],
        }
    }
}
