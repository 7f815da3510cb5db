//! `shorthop import`

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;

use anyhow::{Context, bail};
use indicatif::{ProgressBar, ProgressStyle};
use shorthop_service::Shortener;
use shorthop_transfer::{DateOrder, Import};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A Shorthop export, another shortener's CSV or JSON, or a list of URLs; - for standard input
    file: PathBuf,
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

pub(crate) async fn run(args: Args, shortener: &Shortener) -> anyhow::Result<()> {
    let file = match args.file.to_str() {
        Some("-") => io::stdin().as_fd().try_clone_to_owned().map(File::from),
        _ => File::open(&args.file),
    };
    let file = file.with_context(|| format!("cannot open {}", args.file.display()))?;
    let mut import = Import::new(shortener).dry_run(args.dry_run).keep_first(args.keep_first);
    if let Some(path) = &args.rejects {
        import = import.rejects(path);
    }
    import = match args.date_order {
        Some(Order::DayFirst) => import.date_order(DateOrder::DayFirst),
        Some(Order::MonthFirst) => import.date_order(DateOrder::MonthFirst),
        None => import,
    };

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
