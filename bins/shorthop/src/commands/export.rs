//! `shorthop export`

use std::io;

use shorthop_service::Shortener;
use shorthop_transfer::{Error, Format, export};

use super::spool::Spool;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to write to standard output
    #[arg(long, default_value = "jsonl", ignore_case = true)]
    format: Form,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    /// Everything that lasts, which `shorthop import` restores
    Jsonl,
    /// One row a link, for spreadsheets
    Csv,
}

pub(crate) async fn run(args: Args, shortener: &Shortener) -> anyhow::Result<()> {
    let format = match args.format {
        Form::Jsonl => Format::JsonLines,
        Form::Csv => Format::Csv,
    };
    let (spool, copier) = Spool::before(io::stdout())?;
    let result = match export(shortener, format, spool).await {
        // A write to the spool fails only once the copier has, which knows why.
        written @ (Ok(()) | Err(Error::Write(_))) => {
            copier.finish().await.map_err(Error::Write).and(written)
        }
        failed => failed,
    };
    match result {
        // The reader, such as `head`, has all that it wants.
        Err(Error::Write(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}
