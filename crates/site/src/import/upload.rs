//! Receiving a file, and keeping it for a day.

use std::time::Duration;

use askama::Template;
use bytes::Bytes;
use sha2::{Digest, Sha256};
use shorthop_http::{BodyError, BodyLimit, FormPart, MAX_BODY_BYTES};
use shorthop_service::{Caller, ErrorCode, Refusal, Shortener};
use shorthop_transfer::Import;

use super::{PREVIEW, receipt_id};
use crate::fields::Fields;
use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest, new_token};
use crate::{place, wording};

/// The one path whose form has a file.
pub const PATH: &str = "/account/import";

/// For the file with the rest of its form.
pub const LIMIT: BodyLimit =
    BodyLimit { bytes: MAX_FILE_BYTES + MAX_BODY_BYTES, time: Duration::from_secs(60) };

const MAX_FILE_BYTES: usize = 5 << 20;
const TOO_LARGE: &str = "A file can have at most 5 MB. Split it, or ask the operator to import it.";

#[derive(Template)]
#[template(path = "import/upload.html")]
struct Upload<'a> {
    req: &'a PageRequest<'a>,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    Ok(req.page("Import links", &Upload { req }))
}

/// Gives the request its file, and returns the other fields. The file's digest is among them, so
/// that the same form with another file is no repeat.
pub(crate) async fn receive(req: &mut PageRequest<'_>, body: Result<Bytes, BodyError>) -> Fields {
    let parts = match &body {
        Ok(body) => FormPart::all(&req.head.headers, body).await,
        Err(error) => Err(*error),
    };
    let mut fields = Fields::default();
    match (parts, body) {
        (Ok(Some(parts)), _) => {
            for part in parts {
                if part.name == "file" {
                    fields.set("digest", hex::encode(Sha256::digest(&part.bytes)));
                    req.file = Some(Ok(part));
                } else if ["token", "account"].contains(&&*part.name) && part.bytes.len() < 1024 {
                    fields.set(&part.name, String::from_utf8_lossy(&part.bytes).into());
                }
            }
        }
        // A form that is sent again after signing in has lost its file.
        (Ok(None), Ok(body)) if body.len() <= MAX_BODY_BYTES => fields = Fields::parse(&body),
        (parts, _) => req.file = Some(Err(parts.err().unwrap_or(BodyError::TooLarge))),
    }
    fields
}

pub(crate) async fn keep(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let refuse = |code, message| Problem::from(Refusal::new(code, message).on("file"));
    let file = match &req.file {
        Some(Ok(file)) if file.bytes.len() > MAX_FILE_BYTES => {
            Err(refuse(ErrorCode::TooLarge, TOO_LARGE))
        }
        Some(Err(BodyError::TooLarge)) => Err(refuse(ErrorCode::TooLarge, TOO_LARGE)),
        Some(Err(_)) => {
            Err(refuse(ErrorCode::RequestTimeout, "Only part of the file arrived. Send it again."))
        }
        Some(Ok(file)) if !file.bytes.is_empty() => Ok(file),
        _ => Err(refuse(ErrorCode::InvalidParameter, "Choose a file that is not empty.")),
    }?;
    let name = file.file_name.as_deref().unwrap_or_default().chars().filter(|c| !c.is_control());
    let contents = [String::from_iter(name.take(100)).as_bytes(), b"\n", &file.bytes].concat();
    let token = new_token();
    let id = receipt_id(&req.caller, "upload", &token);
    req.shortener().keep_upload(&req.caller, id, contents).await?;
    Ok(Done::to(place::with(PREVIEW, "upload", &token)))
}

/// The name and the contents of the file that was uploaded as `token`.
pub(super) async fn load(
    shortener: &Shortener,
    caller: &Caller,
    token: &str,
) -> Result<(String, Vec<u8>), Problem> {
    let gone =
        || Problem::gone("A file is kept for a day, for its account alone. Upload it again.");
    let mut contents =
        shortener.receipt(caller, receipt_id(caller, "upload", token)).await?.ok_or_else(gone)?;
    let end = contents.iter().position(|&byte| byte == b'\n').ok_or_else(gone)?;
    let name = String::from_utf8_lossy(&contents[..end]).into_owned();
    contents.drain(..=end);
    Ok((name, contents))
}
