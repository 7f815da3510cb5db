//! Running an uploaded file through the importer, for a preview or for real.

use shorthop_service::{Caller, Shortener};
use shorthop_transfer::{DateOrder, Error, Import, Progress, Report};

use super::upload;
use crate::fields::Fields;
use crate::problem::Problem;
use crate::request::PageRequest;

/// An uploaded file, and how the query says to read it.
pub(super) struct Job {
    pub(super) shortener: Shortener,
    caller: Caller,
    query: Fields,
}

/// What reading a file gave.
pub(super) struct Read {
    pub(super) file_name: String,
    /// The report, and the rejected rows as CSV.
    pub(super) outcome: Result<(Report, Vec<u8>), Error>,
}

impl Job {
    pub(super) fn of(req: &PageRequest<'_>) -> Self {
        let (shortener, caller) = (req.shortener().clone(), req.caller.clone());
        Self { shortener, caller, query: req.query.clone() }
    }

    pub(super) async fn run(
        self,
        dry_run: bool,
        on_progress: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Result<Read, Problem> {
        let Self { shortener, caller, query } = &self;
        let _turn = shortener.import_turn(caller).await?;
        let (file_name, file) = upload::load(shortener, caller, query.get("upload")).await?;
        let given = |name| query.all(name).filter(|value| !value.trim().is_empty());
        let import = Import::new(shortener).caller(caller).domain(query.get("to"));
        let import = given("code_column").fold(import, Import::code_column);
        let import = given("url_column").fold(import, Import::url_column);
        let import = given("ignore").fold(import, Import::ignore_column);
        let import = match query.get("dates") {
            "day-first" => import.date_order(DateOrder::DayFirst),
            "month-first" => import.date_order(DateOrder::MonthFirst),
            _ => import,
        };
        let import = import.keep_first(query.find("keep_first").is_some()).dry_run(dry_run);
        Ok(Read { file_name, outcome: import.on_progress(on_progress).run_upload(file).await })
    }
}

/// The error, with the page's fields in place of the command's flags.
pub(super) fn problem(error: Error) -> Problem {
    Problem::invalid(match error {
        Error::Refused(error) | Error::Service(error) => return error.into(),
        Error::Storage(error) => return shorthop_service::Error::from(error).into(),
        Error::Temporary(_) | Error::Write(_) | Error::Read(_) | Error::Stopped => {
            tracing::error!(%error, "an upload could not be imported");
            let message = "Something went wrong on our side.";
            return shorthop_service::Refusal::new(shorthop_service::ErrorCode::Internal, message)
                .into();
        }
        Error::NoUrls => {
            "No column of destinations was found. Say below which column holds what.".to_owned()
        }
        Error::UnknownColumn { name, .. } => format!(
            "No column of endings is known, but {name:?} looks like one. Say below which column \
             holds what, or leave that one unread to give every link a random ending."
        ),
        Error::AmbiguousDate { line, value } => {
            format!(
                "The date {value:?} on line {line} could be read two ways. Say below which is meant."
            )
        }
        Error::Restrictions(_) => {
            "The columns below may have closed or limited links. Remove those \
            rows from the file, or tick the columns to publish the links all the same."
                .to_owned()
        }
        other => {
            let mut text = format!("{other}.");
            text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
            text
        }
    })
}
