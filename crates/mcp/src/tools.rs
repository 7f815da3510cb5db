//! What each tool does: arguments in, one use case, JSON out.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use shorthop_service::input::{self, LinkRequest};
use shorthop_service::{Caller, Error, ErrorCode, Refusal, Shortener};

/// A report was taken.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Receipt {
    /// Always true.
    ok: bool,
}

pub(crate) struct Call<'a> {
    pub(crate) shortener: &'a Shortener,
    pub(crate) caller: Caller,
    pub(crate) arguments: JsonObject,
}

pub(crate) async fn shorten_url(call: Call<'_>) -> Result<Value, Error> {
    let wanted = input::from_json::<LinkRequest>(call.arguments)?.into();
    Ok(json!(call.shortener.shorten(&call.caller, wanted).await?.value))
}

pub(crate) async fn lookup_link(call: Call<'_>) -> Result<Value, Error> {
    match call.text("code", ErrorCode::InvalidCode)? {
        // "Not found" would hide from an assistant that it misnamed the argument.
        "" => {
            let refusal = Refusal::new(ErrorCode::InvalidCode, "Give a short link or its code.");
            Err(refusal.on("code").into())
        }
        code => Ok(json!(call.shortener.lookup(&call.caller, code).await?.value)),
    }
}

pub(crate) async fn expand_url(call: Call<'_>) -> Result<Value, Error> {
    let url = call.text("url", ErrorCode::InvalidUrl)?;
    Ok(json!(call.shortener.expand(&call.caller, url).await?.value))
}

pub(crate) async fn report_link(call: Call<'_>) -> Result<Value, Error> {
    let link = call.text("short_url", ErrorCode::InvalidCode)?;
    let reason = call.text("reason", ErrorCode::InvalidParameter)?;
    call.shortener.report(&call.caller, link, reason).await?;
    Ok(json!(Receipt { ok: true }))
}

impl Call<'_> {
    /// A missing or null argument is empty, which the use case refuses in its own words if it must.
    fn text(&self, name: &'static str, code: ErrorCode) -> Result<&str, Refusal> {
        input::text(self.arguments.get(name), name, code)
    }
}
