//! What each tool does: arguments in, one use case, JSON out.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use shorthop_service::{Caller, Error, ErrorCode, NewLink, Refusal, Shortener};

pub(crate) const SHORTEN: &str = "shorten_url";
pub(crate) const LOOKUP: &str = "lookup_link";
pub(crate) const EXPAND: &str = "expand_url";
pub(crate) const REPORT: &str = "report_link";

/// A report was taken.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Receipt {
    /// Always true.
    ok: bool,
}

/// Runs the tool `name`. `None` means that there is no such tool.
pub(crate) async fn call(
    shortener: &Shortener,
    caller: &Caller,
    name: &str,
    arguments: &JsonObject,
) -> Result<Option<Value>, Error> {
    let text = |name, code| text(arguments, name, code);
    Ok(Some(match name {
        SHORTEN => {
            let link = NewLink::to(text("url", ErrorCode::InvalidUrl)?)
                .alias(text("alias", ErrorCode::InvalidAlias)?);
            json!(shortener.shorten(caller, link).await?.value)
        }
        LOOKUP => match text("code", ErrorCode::InvalidCode)? {
            // "Not found" would hide from an assistant that it misnamed the argument.
            "" => {
                let refusal =
                    Refusal::new(ErrorCode::InvalidCode, "Give a short link or its code.");
                return Err(refusal.on("code").into());
            }
            code => json!(shortener.lookup(caller, code).await?.value),
        },
        EXPAND => json!(shortener.expand(caller, text("url", ErrorCode::InvalidUrl)?).await?.value),
        REPORT => {
            let link = text("short_url", ErrorCode::InvalidCode)?;
            shortener.report(caller, link, text("reason", ErrorCode::InvalidParameter)?).await?;
            json!(Receipt { ok: true })
        }
        _ => return Ok(None),
    }))
}

/// A missing or null argument is empty, which the use case refuses in its own words if it must.
fn text<'a>(
    arguments: &'a JsonObject,
    name: &'static str,
    code: ErrorCode,
) -> Result<&'a str, Refusal> {
    match arguments.get(name) {
        None | Some(Value::Null) => Ok(""),
        Some(Value::String(text)) => Ok(text),
        Some(_) => Err(Refusal::new(code, "The value must be a string.").on(name)),
    }
}
