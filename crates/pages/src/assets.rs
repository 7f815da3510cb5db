//! The style sheet, the script and the icon, embedded and named by their content.

use std::sync::LazyLock;

use bytes::Bytes;
use http::HeaderValue;
use http::header::CACHE_CONTROL;
use sha2::{Digest, Sha256};

use crate::{Response, headers};

macro_rules! joined {
    ($($file:literal),+) => { concat!($(include_str!(concat!("../assets/", $file))),+) };
}

pub(crate) static STYLE: LazyLock<Asset> = LazyLock::new(|| {
    let sheets = joined!(
        "theme.css",
        "frame.css",
        "controls.css",
        "options.css",
        "content.css",
        "figures.css"
    );
    Asset::new("css", "text/css; charset=utf-8", sheets)
});
pub(crate) static SCRIPT: LazyLock<Asset> = LazyLock::new(|| {
    let scripts = joined!("copy.js", "drafts.js", "forms.js", "recent.js");
    Asset::new("js", "text/javascript; charset=utf-8", scripts)
});
pub(crate) static ICON: LazyLock<Asset> =
    LazyLock::new(|| Asset::new("svg", headers::SVG, joined!("icon.svg")));

/// The asset at `path`: one under `/-/assets/`, or `/favicon.ico`.
pub fn asset(path: &str) -> Option<Response> {
    if path == "/favicon.ico" {
        let icon = include_bytes!("../assets/favicon.ico");
        return Some(cached("image/x-icon", icon, "public, max-age=86400"));
    }
    let found = [&STYLE, &SCRIPT, &ICON].into_iter().find(|asset| asset.path == path)?;
    let caching = "public, max-age=31536000, immutable";
    Some(cached(found.content_type, found.content.as_bytes(), caching))
}

pub(crate) struct Asset {
    pub(crate) path: String,
    content_type: &'static str,
    content: &'static str,
}

impl Asset {
    fn new(extension: &str, content_type: &'static str, content: &'static str) -> Self {
        let hash = hex::encode(&Sha256::digest(content)[..8]);
        Self { path: format!("/-/assets/{hash}.{extension}"), content_type, content }
    }
}

fn cached(content_type: &'static str, content: &'static [u8], caching: &'static str) -> Response {
    let mut response = headers::file(content_type, Bytes::from_static(content));
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static(caching));
    response
}
