//! What `--http-listen` answers itself: the authority's challenges, and the way to HTTPS.

use std::sync::Arc;

use http::header::LOCATION;
use http::{HeaderValue, StatusCode, Uri};
use shorthop_acme::Served;
use shorthop_domain::{BaseUrl, DomainName, ShortPath, View};
use shorthop_http::{Response, Route, plain_text};
use shorthop_storage::{Domains, Store};

use crate::Role;

const CHALLENGES: &str = "/.well-known/acme-challenge/";

pub(crate) struct PlainPort {
    pub(crate) role: Role,
    pub(crate) store: Store,
    pub(crate) served: Option<Arc<Served>>,
    /// The instance's own addresses. A request that names none of them is sent to the first.
    pub(crate) bases: Vec<BaseUrl>,
}

impl PlainPort {
    /// `None` for what the service answers here too: a short link, or a health check.
    pub(crate) fn answer(&self, authority: &str, uri: &Uri) -> Option<Response> {
        let path = uri.path();
        if let Some((served, token)) = self.served.as_ref().zip(path.strip_prefix(CHALLENGES)) {
            let response = match served.key_authorization(authority, token) {
                Some(answer) => plain_text(StatusCode::OK, "").map(|_| answer.into()),
                None => plain_text(StatusCode::NOT_FOUND, "There is no such challenge.\n"),
            };
            return Some(labelled(response, "acme_challenge"));
        }
        Domains::of(&self.store).with_known(|known| {
            let domain = known.find(|| authority).map(|domain| &domain.name);
            let is_link = ShortPath::parse_on(domain, path)
                .is_some_and(|it| it.view() == View::Redirect && !it.is_reserved());
            let passes =
                (is_link && self.role != Role::Api) || matches!(path, "/-/live" | "/-/ready");
            (!passes).then(|| self.to_https(domain, authority, uri))
        })
    }

    /// `Host` only chooses among our own names.
    fn to_https(&self, domain: Option<&DomainName>, authority: &str, uri: &Uri) -> Response {
        let named = DomainName::in_authority(authority);
        let own = || self.bases.iter().map(BaseUrl::authority);
        let matching = own().find(|it| DomainName::in_authority(it).eq_ignore_ascii_case(named));
        let host = domain.map(DomainName::as_str).or(matching).or(own().next()).unwrap_or_default();
        let target = uri.path_and_query().map(|it| it.as_str()).filter(|it| it.starts_with('/'));
        let location = HeaderValue::try_from(format!("https://{host}{}", target.unwrap_or("/")));
        let mut response =
            plain_text(StatusCode::PERMANENT_REDIRECT, "This is served over HTTPS.\n");
        response.headers_mut().extend(location.map(|url| (LOCATION, url)));
        labelled(response, "to_https")
    }
}

fn labelled(mut response: Response, route: &'static str) -> Response {
    response.extensions_mut().insert(Route(route));
    response
}
