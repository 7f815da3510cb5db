//! A link's QR code in a chosen size, colours and correction level.

use askama::Template;
use http::HeaderValue;
use http::header::{CACHE_CONTROL, CONTENT_DISPOSITION};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use shorthop_domain::Code;
use shorthop_pages::{QrStyle, Response};

use crate::place;
use crate::problem::Problem;
use crate::request::{Outcome, PageRequest};

/// Each field, and what it is at first.
const FIELDS: [(&str, &str); 4] =
    [("size", "1024"), ("dark", "#000000"), ("light", "#ffffff"), ("level", "M")];

#[derive(Template)]
#[template(path = "account/qr.html")]
struct QrPage<'a> {
    req: &'a PageRequest<'a>,
    code: Code,
}

/// The form's buttons ask for this page too, so that a refusal is shown beside its field.
pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let code = req.shortener().code_for_picture(&req.caller, req.link).await?.value;
    let format = req.query.get("download");
    match req.attempt(picture(req, &code, format)) {
        Some(picture) if !format.is_empty() => Ok(picture),
        _ => Ok(req.page("QR code", &QrPage { req, code })),
    }
}

fn picture(req: &PageRequest<'_>, code: &Code, format: &str) -> Result<Response, Problem> {
    let style = QrStyle::parse(|name| value(req, name))?;
    let (mut response, ending) = match format {
        "png" => (req.site.pages.styled_png(code, style)?, "png"),
        _ => (req.site.pages.styled_svg(code, style)?, "svg"),
    };
    let name = utf8_percent_encode(&code.name(), NON_ALPHANUMERIC).to_string();
    let disposition =
        HeaderValue::try_from(format!("attachment; filename*=UTF-8''{name}.{ending}"));
    response.headers_mut().extend(disposition.map(|value| (CONTENT_DISPOSITION, value)));
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    Ok(response)
}

fn value<'a>(req: &'a PageRequest<'_>, name: &str) -> &'a str {
    let usual = || FIELDS.iter().find(|(field, _)| *field == name).map_or("", |(_, value)| value);
    req.query.find(name).unwrap_or_else(usual)
}

impl QrPage<'_> {
    fn preview(&self) -> String {
        let path = place::of_link("/-/qr", &self.code, ".svg");
        FIELDS.iter().fold(path, |path, (name, _)| place::with(&path, name, value(self.req, name)))
    }
}
