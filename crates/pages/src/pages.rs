//! One instance's pages.

use std::sync::Arc;

use http::HeaderValue;
use http::header::CACHE_CONTROL;
use jiff::Timestamp;
use shorthop_domain::{BaseUrl, Code, Refusal};

use crate::frame::Frame;
use crate::qr::Qr;
use crate::{Brand, Branding, Failure, Page, Previewed, QrStyle, Response, headers};

/// Renders pages with an instance's name and addresses. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Pages(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    site_base: BaseUrl,
    short_base: BaseUrl,
    site: Frame,
    short_host: Frame,
    branded: Frame,
    /// Anyone can ask for these as fast as for a redirect, so they are rendered once.
    failures: [Response; 4],
}

impl Pages {
    /// The pages of the instance whose website and short links are at these addresses.
    pub fn new(branding: Branding, site_base: BaseUrl, short_base: BaseUrl) -> Self {
        let short_host = Frame::of_short_host(branding.clone(), &short_base, &site_base);
        let branded = Frame::of_branded_domains(branding.clone(), &short_base, &site_base);
        let failures = Failure::ALL.map(|failure| failure.render(&short_host, None));
        let site = Frame::of_site(branding, &site_base);
        Self(Arc::new(Parts { site_base, short_base, site, short_host, branded, failures }))
    }

    /// The public page of an active link that leads to `url`.
    pub fn preview(&self, code: &str, url: &str, created_at: Timestamp, clicks: u64) -> Response {
        self.preview_on(None, Previewed { code, url, options: None, created_at, clicks })
    }

    /// [`Self::preview`], on a branded domain or the instance's own.
    #[doc(hidden)]
    pub fn preview_on(&self, brand: Option<Brand<'_>>, link: Previewed<'_>) -> Response {
        let frame = if brand.is_some() { &self.0.branded } else { &self.0.short_host };
        link.render(frame, brand, &self.0.short_base)
    }

    /// The page for `failure`, on a branded domain or the instance's own.
    #[doc(hidden)]
    pub fn failure(&self, brand: Option<Brand<'_>>, failure: Failure) -> Response {
        match brand {
            None => self.0.failures[failure as usize].clone(),
            Some(_) => failure.render(&self.0.branded, brand),
        }
    }

    /// 404, for a code that no link has.
    pub fn not_found(&self) -> Response {
        self.failure(None, Failure::NotFound)
    }

    /// 410, for a disabled link.
    pub fn disabled(&self) -> Response {
        self.failure(None, Failure::Disabled)
    }

    /// 410, for an expired link.
    pub fn expired(&self) -> Response {
        self.failure(None, Failure::Expired)
    }

    /// 503, for a link that cannot be looked up.
    pub fn unavailable(&self) -> Response {
        self.failure(None, Failure::Unavailable)
    }

    /// The short link as a QR code in SVG.
    pub fn qr(&self, code: &str) -> Response {
        self.svg_of(&Code::from_stored(None, code))
    }

    /// The short link as a QR code in PNG, at 16 pixels a module.
    pub fn qr_png(&self, code: &str) -> Response {
        let png = self.styled_png(&Code::from_stored(None, code), QrStyle::default());
        png.unwrap_or_else(|_| self.not_found())
    }

    /// [`Self::qr`], for a link on any domain.
    #[doc(hidden)]
    pub fn svg_of(&self, code: &Code) -> Response {
        self.styled_svg(code, QrStyle::default()).unwrap_or_else(|_| self.not_found())
    }

    #[doc(hidden)]
    pub fn styled_svg(&self, code: &Code, style: QrStyle) -> Result<Response, Refusal> {
        Ok(picture(headers::SVG, Qr::of(&code.short_url(&self.0.short_base), style)?.svg()))
    }

    #[doc(hidden)]
    pub fn styled_png(&self, code: &Code, style: QrStyle) -> Result<Response, Refusal> {
        Ok(picture("image/png", Qr::of(&code.short_url(&self.0.short_base), style)?.png()))
    }

    /// A page of the website, in its frame.
    pub fn site_page(&self, page: &Page<'_>) -> Response {
        self.0.site.render(page)
    }

    /// The website's address.
    pub fn site_base(&self) -> &BaseUrl {
        &self.0.site_base
    }

    #[doc(hidden)]
    pub fn short_base(&self) -> &BaseUrl {
        &self.0.short_base
    }

    /// What the website's paths begin with. It is empty unless the site's address has a path.
    pub fn site_root(&self) -> &str {
        &self.0.site.root
    }

    /// The instance's name and contact.
    pub fn branding(&self) -> &Branding {
        self.0.site.branding()
    }
}

fn picture(kind: &'static str, bytes: Vec<u8>) -> Response {
    let mut response = headers::file(kind, bytes.into());
    // The picture shows only the short link, which never changes.
    let caching = HeaderValue::from_static("public, max-age=3600");
    response.headers_mut().insert(CACHE_CONTROL, caching);
    response.headers_mut().insert(headers::ROBOTS, headers::NO_INDEX);
    response
}
