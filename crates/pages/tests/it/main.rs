//! The pages, pictures and assets as a client gets them.
#![allow(clippy::unwrap_used)]

mod branding;
mod files;
mod qr_styles;
mod short_host;

use shorthop_pages::{Branding, Pages, Response};

fn pages() -> Pages {
    pages_at(Branding::default(), "https://example.org")
}

fn pages_at(branding: Branding, site: &str) -> Pages {
    Pages::new(branding, site.parse().unwrap(), "https://go.example.org".parse().unwrap())
}

fn text(response: &Response) -> &str {
    str::from_utf8(response.body()).unwrap()
}
