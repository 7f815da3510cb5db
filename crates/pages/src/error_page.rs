//! The pages of a link that leads nowhere.

use askama::Template;
use http::header::RETRY_AFTER;
use http::{HeaderValue, StatusCode};

use crate::frame::Frame;
use crate::{Brand, Page, Response};

/// Why a visitor is not sent on.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    NotFound,
    Disabled,
    Expired,
    Unavailable,
}

#[derive(Template)]
#[template(path = "error_page.html")]
struct ErrorPage<'a> {
    /// What `/` is appended to for the home page, if there is one.
    home: Option<&'a str>,
    status: u16,
    title: &'a str,
    advice: &'a str,
}

impl Failure {
    pub(crate) const ALL: [Self; 4] =
        [Self::NotFound, Self::Disabled, Self::Expired, Self::Unavailable];

    pub(crate) fn render(self, frame: &Frame, brand: Option<Brand<'_>>) -> Response {
        let (status, title, advice) = self.wording();
        let home = brand.map_or(Some(frame.site.as_str()), |it| it.has_home.then_some(""));
        let html = ErrorPage { home, status: status.as_u16(), title, advice }.to_string();
        let mut response = frame.render(&Page::new(title, &html).status(status).brand(brand));
        if self == Self::Unavailable {
            response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("5"));
        }
        response
    }

    fn wording(self) -> (StatusCode, &'static str, &'static str) {
        match self {
            Self::NotFound => (
                StatusCode::NOT_FOUND,
                "Link not found",
                "Nothing is at this address. Check it for a missing or mistyped character.",
            ),
            Self::Disabled => (
                StatusCode::GONE,
                "This link was disabled",
                "Its owner removed it, or it was taken down to keep people safe. \
                 It no longer leads anywhere.",
            ),
            Self::Expired => (
                StatusCode::GONE,
                "This link has expired",
                "It was made to work for a limited time. Ask whoever shared it for a new one.",
            ),
            Self::Unavailable => (
                StatusCode::SERVICE_UNAVAILABLE,
                "Back in a moment",
                "This link cannot be looked up just now. Reload the page in a few seconds.",
            ),
        }
    }
}
