//! Writing a database out.

mod spreadsheet;

use std::io::{self, BufWriter, Write};

use shorthop_service::Shortener;
use shorthop_storage::dump::{self, Extent, Record};
use tokio::sync::{mpsc, oneshot};
use tokio::task::spawn_blocking;

use self::spreadsheet::Spreadsheet;
use crate::archive;
use crate::error::{Error, Result, joined};

/// The form of an [`export`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Everything that lasts, which an [`Import`](crate::Import) restores.
    JsonLines,
    /// One row a link, for spreadsheets: `code,short_url,url,created_at,clicks,state`, and
    /// `title,tags` if any link has labels.
    Csv,
}

/// Writes the database, as of one moment, to `out`.
pub async fn export(
    shortener: &Shortener,
    format: Format,
    out: impl Write + Send + 'static,
) -> Result<()> {
    let (sender, mut pages) = mpsc::channel(2);
    let (tell_contents, contents) = oneshot::channel();
    let (confirm, confirmed) = oneshot::channel::<()>();
    let (short_base, now) = (shortener.short_base().clone(), shortener.store().now());
    let write = move || -> io::Result<()> {
        let Ok(contents) = contents.blocking_recv() else { return Ok(()) };
        let mut records = std::iter::from_fn(|| pages.blocking_recv()).flatten();
        let out = BufWriter::with_capacity(64 << 10, out);
        match format {
            Format::JsonLines => {
                let mut writer = archive::Writer::start(out, contents)?;
                records.try_for_each(|record: Record| writer.write(&record))?;
                // An export that broke off must not get the trailer that vouches for it.
                confirmed.blocking_recv().map_or(Ok(()), |()| writer.finish())
            }
            Format::Csv => Spreadsheet { short_base, now, contents }.write(out, records),
        }
    };
    let writer = spawn_blocking(|| write().map_err(Error::Write));
    let extent = if format == Format::Csv { Extent::LinkStates } else { Extent::Everything };
    let read = dump::send(shortener.store(), extent, tell_contents, sender).await;
    let read = read.map(move |()| confirm.send(()).ok());
    // A writer that fails makes the reader fail too, so its error is the cause.
    joined(writer).await?;
    Ok(read.map(drop)?)
}
