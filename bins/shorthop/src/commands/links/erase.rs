//! `shorthop links erase`

use anyhow::bail;
use shorthop_service::Operator;

use super::show::describe;
use crate::output::{self, inert};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Its code or its short URL
    code: String,
    /// Do it; without this, the link is only shown
    #[arg(long)]
    yes: bool,
}

pub(super) async fn run(Args { code, yes }: Args, operator: Operator<'_>) -> anyhow::Result<()> {
    if !yes {
        output::line(describe(&operator.link(&code).await?))?;
        bail!("nothing was erased; erasing cannot be undone, so it needs --yes");
    }
    let erasure = operator.erase(&code, None).await?;
    if erasure.already_erased {
        return output::line(format_args!("{} was already erased.", erasure.code));
    }
    output::line(format_args!("Erased {}. Its code stays taken, and answers 410.", erasure.code))?;
    erasure.remains().iter().try_for_each(|sentence| output::line(inert(sentence)))?;
    output::line(
        "Earlier backups and exports still hold it, and so may unused space in the database's files.",
    )
}
