//! `shorthop import`

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;

use anyhow::{Context, bail};
use indicatif::{ProgressBar, ProgressStyle};
use shorthop_service::{Operator, Shortener};
use shorthop_transfer::{DateOrder, Import};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A Shorthop export, another shortener's CSV, JSON or .xlsx, or a list of URLs; - for standard input
    file: PathBuf,
    /// The account whose links they become; they spend none of its allowance
    #[arg(long, value_name = "NAME")]
    pub(super) account: Option<String>,
    /// Put every link on this short domain (default: on its old host, if that is a branded domain)
    #[arg(long, value_name = "HOST")]
    pub(super) domain: Option<String>,
    /// Write nothing, list the file's short URLs that do not lead where it says, and fail if there are any
    #[arg(long, conflicts_with_all = ["rejects", "dry_run"])]
    pub(super) check: bool,
    /// The column of codes or short links, by its name or its number from 1
    #[arg(long, value_name = "COLUMN")]
    code_column: Option<String>,
    /// The column of destinations; with a number, the table needs no header
    #[arg(long, value_name = "COLUMN")]
    url_column: Option<String>,
    /// A column to leave unread, even if it may be a restriction; can be repeated
    #[arg(long, value_name = "COLUMN")]
    ignore_column: Vec<String>,
    /// Report what would happen, and write nothing to the database
    #[arg(long)]
    pub(super) dry_run: bool,
    /// Write the rows that are not kept to this CSV file, which can be fixed and imported
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,
    /// Of rows whose codes differ only in letter case, keep the first rather than none
    #[arg(long)]
    keep_first: bool,
    /// How to read a date such as 01/02/2024
    #[arg(long, value_name = "ORDER", ignore_case = true)]
    date_order: Option<Order>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Order {
    /// As the first of February
    DayFirst,
    /// As the second of January
    MonthFirst,
}

pub(crate) async fn run(
    args: Args,
    shortener: &Shortener,
    operator: Operator<'_>,
) -> anyhow::Result<()> {
    let file = match args.file.to_str() {
        Some("-") => io::stdin().as_fd().try_clone_to_owned().map(File::from),
        _ => File::open(&args.file),
    };
    let file = file.with_context(|| format!("cannot open {}", args.file.display()))?;
    let caller = super::arguments::caller_for(operator, args.account).await?;
    let import = Import::new(shortener).caller(&caller).domain(args.domain.unwrap_or_default());
    let import = args.code_column.into_iter().fold(import, Import::code_column);
    let import = args.url_column.into_iter().fold(import, Import::url_column);
    let import = args.ignore_column.into_iter().fold(import, Import::ignore_column);
    let mut import = import.dry_run(args.dry_run).keep_first(args.keep_first);
    if let Some(path) = &args.rejects {
        import = import.rejects(path);
    }
    import = match args.date_order {
        Some(Order::DayFirst) => import.date_order(DateOrder::DayFirst),
        Some(Order::MonthFirst) => import.date_order(DateOrder::MonthFirst),
        None => import,
    };

    if args.check {
        return check(import, file).await;
    }

    // It draws only on a terminal, and clears itself when the import drops it.
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%")?;
    let bar = ProgressBar::no_length().with_style(style);
    let import = import.on_progress(move |progress| {
        bar.update(|state| {
            state.set_len(progress.total);
            state.set_pos(progress.done);
        });
        bar.set_message(if progress.writing { "Importing" } else { "Reading" });
    });
    let report = import.run(file).await?;

    let note = if args.dry_run { "\nThis was a dry run: the database is unchanged." } else { "" };
    // The exit status is about the import, whether or not anyone reads the summary.
    writeln!(io::stdout(), "{report}{note}").ok();
    match (report.rejected(), args.rejects) {
        (0, _) => Ok(()),
        (count, Some(path)) => bail!("{count} rejected, and listed in {}", path.display()),
        (count, None) => bail!("{count} rejected; run again with --rejects FILE to list them"),
    }
}

async fn check(import: Import, file: File) -> anyhow::Result<()> {
    let mut out = BufWriter::new(io::stdout());
    let verified = import.verify(file, |line| drop(writeln!(out, "{line}"))).await?;
    writeln!(out, "{verified}").and_then(|()| out.flush()).ok();
    match verified.differing() {
        0 if verified.lacks_pages() => bail!("the file is not whole"),
        0 => Ok(()),
        count => bail!("{count} of the file's short URLs would not work as they did"),
    }
}
