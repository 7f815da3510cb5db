//! A custom uploader for ShareX that holds a key which has just been made.

use serde_json::json;

use super::keys::Made;
use crate::download;
use crate::problem::Problem;
use crate::request::{Outcome, PageRequest};

pub(crate) async fn download(req: &PageRequest<'_>) -> Outcome {
    let keys = req.shortener().keys(&req.caller).await?.value.keys;
    let message = "That file is offered only for a day after its key is made. Make another key.";
    let key = Made::by(req, &keys).ok_or_else(|| Problem::gone(message))?;
    let uploader = json!({
        // ShareX reads the braces as its older syntax unless this is above 13.7.1.
        "Version": "15.0.0",
        "Name": req.shortener().short_base().authority(),
        "DestinationType": "URLShortener",
        "RequestMethod": "POST",
        "RequestURL": format!("{}/links", req.site.api_base),
        "Headers": { "Authorization": format!("Bearer {}", key.secret) },
        "Body": "JSON",
        "Data": r#"{"url":"{input}"}"#,
        "URL": "{json:short_url}",
        "ErrorMessage": "{json:error.message}",
    });
    let disposition = r#"attachment; filename="shorthop.sxcu""#;
    Ok(download::file(format!("{uploader:#}\n"), "application/json", disposition))
}
