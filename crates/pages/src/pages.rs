//! One instance's pages.

use std::sync::Arc;

use askama::Template;
use http::header::{CACHE_CONTROL, RETRY_AFTER};
use http::{HeaderValue, StatusCode};
use jiff::Timestamp;
use shorthop_domain::BaseUrl;
use url::Url;

use crate::frame::Frame;
use crate::qr::Qr;
use crate::{Branding, Page, Response, headers, text};

/// Renders pages with an instance's name and addresses. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Pages(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    site_base: BaseUrl,
    short_base: BaseUrl,
    site: Frame,
    short_host: Frame,
    // Anyone can ask for these as fast as for a redirect, so they are rendered once.
    not_found: Response,
    disabled: Response,
    expired: Response,
    unavailable: Response,
}

#[derive(Template)]
#[template(path = "preview.html")]
struct Preview<'a> {
    frame: &'a Frame,
    code: &'a str,
    short_url: &'a str,
    url: &'a str,
    host: &'a str,
    created_at: Timestamp,
    clicks: u64,
    /// By which the website tells a report that was sent twice from two reports.
    token: u128,
}

#[derive(Template)]
#[template(path = "error_page.html")]
struct ErrorPage<'a> {
    site: &'a str,
    status: u16,
    title: &'a str,
    advice: &'a str,
}

impl Pages {
    /// The pages of the instance whose website and short links are at these addresses.
    pub fn new(branding: Branding, site_base: BaseUrl, short_base: BaseUrl) -> Self {
        let short_host = Frame::of_short_host(branding.clone(), &short_base, &site_base);
        let error_page = |status: StatusCode, title, advice| {
            let html = ErrorPage { site: &short_host.site, status: status.as_u16(), title, advice };
            short_host.render(&Page::new(title, &html.to_string()).status(status))
        };
        let not_found = error_page(
            StatusCode::NOT_FOUND,
            "Link not found",
            "Nothing is at this address. Check it for a missing or mistyped character.",
        );
        let disabled = error_page(
            StatusCode::GONE,
            "This link was disabled",
            "Its owner removed it, or it was taken down to keep people safe. \
             It no longer leads anywhere.",
        );
        let expired = error_page(
            StatusCode::GONE,
            "This link has expired",
            "It was made to work for a limited time. Ask whoever shared it for a new one.",
        );
        let mut unavailable = error_page(
            StatusCode::SERVICE_UNAVAILABLE,
            "Back in a moment",
            "This link cannot be looked up just now. Reload the page in a few seconds.",
        );
        unavailable.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("5"));
        let site = Frame::of_site(branding, &site_base);
        Self(Arc::new(Parts {
            site_base,
            short_base,
            site,
            short_host,
            not_found,
            disabled,
            expired,
            unavailable,
        }))
    }

    /// The public page of an active link that leads to `url`.
    pub fn preview(&self, code: &str, url: &str, created_at: Timestamp, clicks: u64) -> Response {
        let (frame, short_url, parsed) = (&self.0.short_host, &self.link(code), Url::parse(url));
        let host = parsed.as_ref().ok().and_then(Url::host_str).unwrap_or(url);
        let html = Preview {
            frame,
            code,
            short_url,
            url,
            host,
            created_at,
            clicks,
            token: rand::random(),
        };
        frame.render(&Page::new("Link preview", &html.to_string()))
    }

    /// 404, for a code that no link has.
    pub fn not_found(&self) -> Response {
        self.0.not_found.clone()
    }

    /// 410, for a disabled link.
    pub fn disabled(&self) -> Response {
        self.0.disabled.clone()
    }

    /// 410, for an expired link.
    pub fn expired(&self) -> Response {
        self.0.expired.clone()
    }

    /// 503, for a link that cannot be looked up.
    pub fn unavailable(&self) -> Response {
        self.0.unavailable.clone()
    }

    /// The short link as a QR code in SVG.
    pub fn qr(&self, code: &str) -> Response {
        self.picture(code, headers::SVG, Qr::svg)
    }

    /// The short link as a QR code in PNG, at 16 pixels a module.
    pub fn qr_png(&self, code: &str) -> Response {
        self.picture(code, "image/png", Qr::png)
    }

    /// A page of the website, in its frame.
    pub fn site_page(&self, page: &Page<'_>) -> Response {
        self.0.site.render(page)
    }

    /// The website's address.
    pub fn site_base(&self) -> &BaseUrl {
        &self.0.site_base
    }

    /// What the website's paths begin with. It is empty unless the site's address has a path.
    pub fn site_root(&self) -> &str {
        &self.0.site.root
    }

    /// The instance's name and contact.
    pub fn branding(&self) -> &Branding {
        self.0.site.branding()
    }

    fn link(&self, code: &str) -> String {
        format!("{}/{code}", self.0.short_base)
    }

    fn picture(
        &self,
        code: &str,
        kind: &'static str,
        draw: fn(&Qr) -> Option<Vec<u8>>,
    ) -> Response {
        let Some(picture) = Qr::of(&self.link(code)).as_ref().and_then(draw) else {
            return self.not_found();
        };
        let mut response = headers::file(kind, picture.into());
        // The picture shows only the short link, which never changes.
        let caching = HeaderValue::from_static("public, max-age=3600");
        response.headers_mut().insert(CACHE_CONTROL, caching);
        response.headers_mut().insert(headers::ROBOTS, headers::NO_INDEX);
        response
    }
}

impl Preview<'_> {
    fn is_punycode(&self) -> bool {
        self.host.split('.').any(|label| label.starts_with("xn--"))
    }
}
