//! YOURLS's API: one path, whose parameters name an action and a format.

mod actions;
mod formats;

use http::header::ALLOW;
use http::{HeaderValue, Method};
use serde_json::json;
use shorthop_http::{FormPart, Response, Route};
use shorthop_service::{Error, ErrorCode, Refusal};

use self::formats::Answer;
use crate::call::{Call, invalid, unreadable};

pub(crate) const PATH: &str = "/yourls-api.php";

pub(crate) async fn answer(mut call: Call) -> Response {
    let outcome = run(&mut call).await;
    let mut response = match &outcome {
        Ok(answer) => formats::write(answer, call.parameter("format")),
        Err(error) => {
            let mut response = formats::write(&failure(error), call.parameter("format"));
            call.record(error, &mut response);
            response
        }
    };
    if response.status() == http::StatusCode::METHOD_NOT_ALLOWED {
        response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, POST"));
    }
    response.extensions_mut().insert(Route(PATH));
    response
}

async fn run(call: &mut Call) -> Result<Answer, Error> {
    if ![Method::GET, Method::POST].contains(&call.head.method) {
        return Err(
            Refusal::new(ErrorCode::MethodNotAllowed, "This API takes GET and POST.").into()
        );
    }
    read_form(call).await?;
    let key = ["signature", "password"].map(|name| call.parameter(name).to_owned());
    if !call.parameter("timestamp").is_empty()
        && !key[0].is_empty()
        && !shorthop_domain::ApiKey::has_prefix(&key[0])
    {
        let message = "A signature that is limited in time cannot be checked here, since no key is \
            stored. Send the API key itself as the signature.";
        return Err(Refusal::new(ErrorCode::InvalidKey, message).into());
    }
    if let Some(key) = key.iter().find(|key| !key.is_empty()) {
        call.authenticate(key).await?;
    }
    if call.parameter("format") == "jsonp" {
        return Err(invalid("format", "The format jsonp is not offered here. Use json.").into());
    }
    match call.parameter("action") {
        "shorturl" => actions::shorten(call).await,
        "expand" => actions::expand(call).await,
        "url-stats" => actions::link_stats(call).await,
        "stats" => actions::stats(call).await,
        "db-stats" => actions::totals(call).await,
        "version" => Ok(actions::version()),
        _ => Err(invalid("action", "Unknown or missing \"action\" parameter").into()),
    }
}

/// PHP's own curl sends an array of fields as multipart.
async fn read_form(call: &mut Call) -> Result<(), Refusal> {
    let body = call.body()?.clone();
    match FormPart::all(&call.head.headers, &body).await.map_err(unreadable)? {
        None => call.add_parameters(form_urlencoded::parse(&body).into_owned()),
        Some(parts) => call.add_parameters(
            parts.into_iter().map(|it| (it.name, String::from_utf8_lossy(&it.bytes).into())),
        ),
    }
    Ok(())
}

fn failure(error: &Error) -> Answer {
    use ErrorCode::*;
    let (status, code) = match error.code() {
        MissingUrl | InvalidUrl | UrlTooLong => (400, "nourl"),
        AlreadyShort => (400, "noloop"),
        // Clients tell this failure by its code only under a 200, which YOURLS long sent with it.
        AliasTaken | InvalidAlias => (200, "keyword"),
        InvalidKey => (403, "auth"),
        code @ (InvalidParameter | UnsafeDestination) => (400, code.as_str()),
        code => (code.status(), code.as_str()),
    };
    let message = match error.code() {
        NotFound => "Error: short URL not found".to_owned(),
        _ => error.to_string(),
    };
    let simple = match error.code() {
        NotFound => "not found".to_owned(),
        // A script takes whatever comes with a 200 for the short URL.
        _ if status == 200 => String::new(),
        _ => message.clone(),
    };
    let error_code = if status == 200 { String::new() } else { status.to_string() };
    let fields = json!({
        "status": "fail", "code": format!("error:{code}"), "message": message,
        "errorCode": error_code, "statusCode": status.to_string(),
    });
    Answer { status, fields, simple }
}
