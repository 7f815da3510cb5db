//! Whether this machine's clock agrees with the others that it deals with.

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use shorthop_storage::Checkup;

use super::finding::Finding::{self, Fine, Note, Problem};
use super::finding::Findings;
use super::installation::Installation;
use super::web;
use crate::output::time;

const TOLERANCE_SECONDS: i64 = 30;
const REMEDY: &str = "Expiries, limits and certificates go by it. Run: timedatectl set-ntp true";

pub(super) async fn check(it: &Installation<'_>) -> Findings {
    let mut findings = Vec::new();
    if let Some(checkup) = it.store.as_ref().map(Checkup::of) {
        findings.extend(checkup.clock().await?.map(|theirs| compare("PostgreSQL", theirs)));
        let is_ahead =
            |at: &Timestamp| at.duration_since(Timestamp::now()).as_secs() > TOLERANCE_SECONDS;
        findings.extend(checkup.latest_link().await?.filter(is_ahead).map(|at| {
            Problem(format!(
                "The latest link is dated {}, so this clock is behind, or one was ahead then. {REMEDY}",
                time(at)
            ))
        }));
    }
    let https = &it.settings.node.https;
    if https.acme {
        findings.push(match date_at(&https.acme_directory).await {
            Ok(theirs) => compare("the certificate authority", theirs),
            Err(error) => {
                Note(format!("The certificate authority does not tell its time: {error:#}."))
            }
        });
    }
    if findings.is_empty() {
        let now = time(Timestamp::now());
        findings.push(Note(format!("It says {now}. There is no other clock to compare it with.")));
    }
    Ok(findings)
}

fn compare(whose: &str, theirs: Timestamp) -> Finding {
    match Timestamp::now().duration_since(theirs).as_secs() {
        ahead if ahead.abs() <= TOLERANCE_SECONDS => Fine(format!("It agrees with {whose}'s.")),
        ahead => {
            let side = if ahead > 0 { "ahead of" } else { "behind" };
            Problem(format!("It is {} seconds {side} {whose}'s. {REMEDY}", ahead.abs()))
        }
    }
}

async fn date_at(url: &str) -> anyhow::Result<Timestamp> {
    let head = web::get(url).await?;
    let date = head.headers.get(http::header::DATE).map(|date| date.as_bytes());
    Ok(DateTimeParser::new().parse_timestamp(date.unwrap_or_default())?)
}
