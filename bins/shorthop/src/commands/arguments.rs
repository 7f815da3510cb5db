//! Turning a command's arguments into what the use cases take.

use shorthop_service::{Caller, Operator};

/// The operator, acting for the account that `--account` names, if it was given.
pub(super) async fn caller_for(
    operator: Operator<'_>,
    account: Option<String>,
) -> anyhow::Result<Caller> {
    Ok(match account {
        Some(name) => operator.acting_for(&name).await?,
        None => Caller::operator(),
    })
}

pub(super) fn strs(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}
