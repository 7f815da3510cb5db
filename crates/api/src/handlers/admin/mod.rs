//! All that the console does, for an admin key.

pub(super) mod accounts;
pub(super) mod domains;
pub(super) mod links;
pub(super) mod members;
pub(super) mod reports;
pub(super) mod rules;
pub(super) mod signups;
pub(super) mod waves;

use http::Method;
use serde_json::Value;
use shorthop_service::ErrorCode::{InvalidParameter, NotFound};
use shorthop_service::{Error, Operator, Refusal, Scope, input};

use crate::endpoint::{Call, Key, Operation};
use crate::reply::Reply;

/// What an operation under `/admin` has, unless it says otherwise.
const ADMIN: Operation = Operation {
    id: "",
    method: Method::POST,
    path: "",
    summary: "",
    description: "",
    key: Key::For(Scope::Admin),
    answers: &["What was done."],
    refusals: &[NotFound, InvalidParameter],
};

impl Call {
    fn operator(&self) -> Result<Operator<'_>, Error> {
        self.shortener().operator(&self.caller)
    }
}

/// A reply without rate-limit headers, since an admin key has no limits.
fn reply<T>(value: T) -> Result<Reply<T>, Error> {
    Ok(Reply(value, None))
}

fn flag(value: Option<&Value>, field: &'static str) -> Result<bool, Refusal> {
    input::typed(value, field, "true or false")
}

fn texts<'a>(value: Option<&'a Value>, field: &'static str) -> Result<Vec<&'a str>, Refusal> {
    let texts =
        value.and_then(Value::as_array).and_then(|all| all.iter().map(Value::as_str).collect());
    let message = || format!("The {field} must be an array of strings.");
    texts.ok_or_else(|| Refusal::new(InvalidParameter, message()).on(field))
}
