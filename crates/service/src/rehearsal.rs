//! Where a link would send a visitor, before it is saved.

use std::borrow::Cow;

use shorthop_domain::{Link, LinkOptions, Refusal, Resolution, Visitor, resolve};
use shorthop_storage::Revision;

use crate::Shortener;
use crate::input::EditRequest;

impl Shortener {
    /// The URLs that such visitors would get from the link in `request` while it is active, each
    /// with its percentage of them.
    #[doc(hidden)]
    pub fn rehearse(
        &self,
        request: &EditRequest,
        visitor: Visitor<'_>,
    ) -> Result<Vec<(String, u8)>, Refusal> {
        let mut wanted = Revision::default();
        request.apply(&mut wanted, self)?;
        let url = wanted.destination.map_or_else(|| self.destination(""), Ok)?;
        let options = &LinkOptions { starts_at: None, expires_at: None, ..wanted.options };
        let link = Link { url: url.as_str(), held: false, clicks: 0, options };
        let mut shares = Vec::<(Cow<'_, str>, u8)>::new();
        for draw in 0..Visitor::DRAWS {
            let answer = resolve(link, Visitor { draw, ..visitor }, self.store().now());
            let Resolution::Redirect { url, .. } = answer else { continue };
            match shares.iter_mut().find(|(known, _)| *known == url) {
                Some((_, percent)) => *percent += 1,
                None => shares.push((url, 1)),
            }
        }
        Ok(shares.into_iter().map(|(url, percent)| (url.into_owned(), percent)).collect())
    }
}
