//! What an import would do, found by a dry run each time that it is asked for.

use askama::Template;
use shorthop_transfer::{Error, Report};

use super::REJECTS;
use super::job::{Job, problem};
use super::summary::Summary;
use crate::request::{Outcome, PageRequest};
use crate::{download, wording};

#[derive(Template)]
#[template(path = "import/preview.html")]
struct Preview<'a> {
    req: &'a PageRequest<'a>,
    file_name: String,
    read: Option<(Report, Summary)>,
    /// The columns that can be left unread, each with the number of rows that stopped the reading.
    ignorable: Vec<(String, u64)>,
    /// Whether the form can settle what stopped it.
    asks: bool,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let read = Job::of(req).run(true, drop).await?;
    let mut ignorable = Vec::from_iter(req.query.all("ignore").map(|name| (name.to_owned(), 0)));
    let asks = match &read.outcome {
        Err(Error::Restrictions(columns)) => {
            ignorable.extend(columns.iter().cloned());
            true
        }
        Err(Error::UnknownColumn { name, .. }) => {
            ignorable.push((name.clone(), 0));
            true
        }
        Err(
            Error::NoUrls
            | Error::NoSuchColumn(_)
            | Error::AmbiguousDate { .. }
            | Error::Refused(_),
        ) => true,
        _ => false,
    };
    let report = req.attempt(read.outcome.map_err(problem)).map(|(report, _)| report);
    let summary = report.as_ref().map(Summary::from);
    let page =
        Preview { req, file_name: read.file_name, read: report.zip(summary), ignorable, asks };
    Ok(req.page("Check the import", &page))
}

pub(crate) async fn rejects(req: &PageRequest<'_>) -> Outcome {
    let (_, rejects) = Job::of(req).run(true, drop).await?.outcome.map_err(problem)?;
    // Without the mark, Excel garbles titles.
    let rejects = ["\u{feff}".as_bytes(), &rejects].concat();
    Ok(download::csv(rejects, "attachment; filename=\"rejected.csv\""))
}

impl Preview<'_> {
    fn rejects_path(&self) -> String {
        self.req.here().replacen(self.req.head.uri.path(), REJECTS, 1)
    }

    fn is_ignored(&self, column: &str) -> bool {
        self.req.query.all("ignore").any(|ignored| ignored == column)
    }

    fn has_choices(&self) -> bool {
        self.req.query.pairs().any(|(name, value)| name != "upload" && !value.is_empty())
    }
}
