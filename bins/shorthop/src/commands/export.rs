//! `shorthop export`

use std::io;

use shorthop_service::Shortener;
use shorthop_transfer::{Error, Format, export};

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
    match export(shortener, format, io::stdout()).await {
        // The reader, such as `head`, has all that it wants.
        Err(Error::Write(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}
