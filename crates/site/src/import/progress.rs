//! An import that has been confirmed. It goes on without its page.

use std::time::Duration;

use askama::Template;
use http::HeaderValue;
use http::header::REFRESH;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use shorthop_service::{ReceiptId, Shortener};
use tokio::sync::watch;
use tokio::time::timeout;

use super::job::{Job, problem};
use super::summary::Summary;
use super::{PROGRESS, REJECTS, receipt_id};
use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest, new_token};
use crate::{place, wording};

const SAVED_EVERY: Duration = Duration::from_secs(1);

/// A node that has saved nothing for so long has been stopped.
const LONGEST_SILENCE: SignedDuration = SignedDuration::from_secs(60);

#[derive(Serialize, Deserialize)]
struct State {
    /// The preview's query.
    query: String,
    saved_at: Timestamp,
    /// Links so far and in all, once the file has been read.
    links: (u64, u64),
    outcome: Option<Result<Summary, String>>,
}

#[derive(Template)]
#[template(path = "import/progress.html")]
struct Page<'a> {
    req: &'a PageRequest<'a>,
    state: State,
}

pub(crate) async fn start(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let (shortener, token) = (req.shortener(), new_token());
    shortener.check_may_import(&req.caller).await?;
    if req.query.get("upload").is_empty() {
        return Err(Problem::invalid("Upload a file first."));
    }
    let id = receipt_id(&req.caller, "progress", &token);
    let query = req.here().split_once('?').map(|(_, query)| query.to_owned()).unwrap_or_default();
    let state = State { query, saved_at: shortener.store().now(), links: (0, 0), outcome: None };
    shortener.keep_receipt(id, state.to_bytes()).await?;
    tokio::spawn(follow(Job::of(req), id, state));
    Ok(Done::to(place::with(PROGRESS, "import", &token)))
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let id = receipt_id(&req.caller, "progress", req.query.get("import"));
    let saved = req.shortener().receipt(&req.caller, id).await?;
    let state = saved.and_then(|bytes| serde_json::from_slice::<State>(&bytes).ok());
    let gone = || Problem::gone("An import's result is kept for a day, for its account alone.");
    let mut state = state.ok_or_else(gone)?;
    if req.shortener().store().now().duration_since(state.saved_at) > LONGEST_SILENCE {
        state.outcome.get_or_insert_with(|| Err("The server was stopped meanwhile.".to_owned()));
    }
    let is_running = state.outcome.is_none();
    let mut response = req.page("Import", &Page { req, state });
    response.headers_mut().extend(is_running.then(|| (REFRESH, HeaderValue::from_static("1"))));
    Ok(response)
}

/// Runs the import, and keeps saving how far it has come.
async fn follow(job: Job, id: ReceiptId, mut state: State) {
    let (shortener, (sender, links)) = (job.shortener.clone(), watch::channel((0, 0)));
    let mut import = tokio::spawn(job.run(false, move |progress| {
        if progress.writing {
            sender.send_replace((progress.done, progress.total));
        }
    }));
    while state.outcome.is_none() {
        state.outcome = timeout(SAVED_EVERY, &mut import).await.ok().map(|ended| {
            let read = ended.unwrap_or_else(|_| Err(problem(shorthop_transfer::Error::Stopped)));
            let report = read.and_then(|read| read.outcome.map_err(problem));
            report.map(|(report, _)| Summary::from(&report)).map_err(|it| it.message().to_owned())
        });
        state.links = *links.borrow();
        state.save(&shortener, id).await;
    }
}

impl State {
    fn to_bytes(&self) -> Vec<u8> {
        serde_json::json!(self).to_string().into_bytes()
    }

    async fn save(&mut self, shortener: &Shortener, id: ReceiptId) {
        self.saved_at = shortener.store().now();
        if let Err(error) = shortener.fill_receipt(id, self.to_bytes()).await {
            tracing::warn!(cause = error.cause(), "an import's progress could not be saved");
        }
    }
}

impl Page<'_> {
    fn rejects_path(&self) -> String {
        format!("{REJECTS}?{}", self.state.query)
    }
}
