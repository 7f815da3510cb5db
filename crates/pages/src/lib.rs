//! What Shorthop's two hosts show to a browser alike: the page frame with its security headers, the
//! embedded assets and QR pictures. The short-link host's own few pages are here too.
//!
//! ```
//! use shorthop_pages::{Branding, Pages};
//!
//! let (site, short) = ("https://example.org".parse()?, "https://go.example.org".parse()?);
//! let pages = Pages::new(Branding::default(), site, short);
//! assert_eq!(pages.disabled().status(), 410);
//! assert_eq!(pages.qr("k7m2p").headers()["content-type"], "image/svg+xml");
//! # Ok::<(), shorthop_domain::BaseUrlError>(())
//! ```

mod assets;
mod branding;
mod error_page;
mod frame;
mod headers;
mod pages;
mod preview;
mod qr;
mod qr_style;
pub mod text;

pub use assets::asset;
pub use branding::{Branding, BrandingError, Contact};
pub use error_page::Failure;
pub use frame::{Brand, Page};
pub use pages::Pages;
pub use preview::Previewed;
pub use qr_style::QrStyle;

/// A complete response.
pub type Response = http::Response<bytes::Bytes>;
