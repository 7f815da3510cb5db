//! The public page that shows where a link leads.

use askama::Template;
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use shorthop_domain::{BaseUrl, Code, LinkOptions};
use url::Url;

use crate::frame::Frame;
use crate::{Brand, Page, Response, text};

/// What strangers are shown of a link.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Previewed<'a> {
    pub code: &'a str,
    pub url: &'a str,
    /// Those that are in effect.
    pub options: Option<&'a LinkOptions>,
    pub created_at: Timestamp,
    pub clicks: u64,
}

#[derive(Template)]
#[template(path = "preview.html")]
struct Preview<'a> {
    frame: &'a Frame,
    link: Previewed<'a>,
    short_url: &'a str,
    /// The same, with the letters of its code as people read them.
    readable: &'a str,
    is_branded: bool,
    /// By which the website tells a report that was sent twice from two reports.
    token: u128,
}

impl Previewed<'_> {
    pub(crate) fn render(
        self,
        frame: &Frame,
        brand: Option<Brand<'_>>,
        base: &BaseUrl,
    ) -> Response {
        let short_url = &Code::from_stored(brand.map(|it| it.name), self.code).short_url(base);
        let readable = &percent_decode_str(short_url).decode_utf8_lossy();
        let (is_branded, token) = (brand.is_some(), rand::random());
        let html = Preview { frame, link: self, short_url, readable, is_branded, token };
        frame.render(&Page::new("Link preview", &html.to_string()).brand(brand))
    }
}

impl Preview<'_> {
    fn has_routes(&self) -> bool {
        self.link.options.is_some_and(|options| !options.routes.is_empty())
    }

    fn is_punycode(&self) -> bool {
        let further = self.link.options.into_iter().flat_map(LinkOptions::urls).map(|(_, url)| url);
        let mut hosts = further.chain([self.link.url]).map(host);
        hosts.any(|host| host.split('.').any(|label| label.starts_with("xn--")))
    }
}

fn host(url: &str) -> String {
    Url::parse(url).ok().as_ref().and_then(Url::host_str).unwrap_or(url).to_owned()
}
