//! Statistics and a spreadsheet over many of an account's links.

use std::collections::HashMap;

use futures_util::{Stream, TryStreamExt, stream};
use shorthop_domain::{Scope, Tag, formula, trim_pasted};
use shorthop_shares::Holder;
use shorthop_storage::{AccountRecord, ClickSelection, LinkQuery, LinkRecord, Position};

use crate::error::Result;
use crate::input::ReportFilter;
use crate::stats::{MOST_SHOWN, summarise};
use crate::views::{AccountStats, Count};
use crate::{Caller, Metered, Shortener};

/// It begins with the mark by which a spreadsheet knows UTF-8.
const HEADER: &str = "\u{feff}short_url,url,title,tags,created_at,clicks\r\n";

/// A CSV file with a row for each link, which is read from the database a piece at a time.
#[doc(hidden)]
#[derive(Debug)]
pub struct Spreadsheet {
    shortener: Shortener,
    holder: Holder,
    selection: ClickSelection,
    /// Where the next piece begins; `None` after the last.
    next: Option<Position>,
    /// It is read at once, so that most failures come before any byte is sent.
    first: Vec<u8>,
}

#[doc(hidden)]
impl Shortener {
    /// The statistics of the caller's links that `filter` selects, deleted ones too.
    pub async fn account_stats(
        &self,
        caller: &Caller,
        filter: &ReportFilter,
    ) -> Result<Metered<AccountStats>> {
        self.as_owner(caller, Scope::Read, |account| async move {
            let _turn = self.0.queues.reports.take(caller.holder()).await?;
            let selection = self.selection(caller, account, filter).await?;
            let all_time = selection.days.is_none();
            let (breakdown, busiest) = selection.breakdown(self.store(), MOST_SHOWN).await?;
            let ids = Vec::from_iter(busiest.iter().map(|(id, _)| *id));
            let records = self.store().links(&ids).await?.into_iter().map(|link| (link.id, link));
            let mut records: HashMap<_, _> = records.collect();
            let both = busiest.into_iter().filter_map(|(id, clicks)| {
                let link = self.view(caller, records.remove(&id)?);
                Some((Count { key: link.short_url.clone(), clicks }, link))
            });
            let (links, busiest) = both.unzip();
            Ok(AccountStats { stats: summarise(breakdown, all_time), links, busiest })
        })
        .await
    }

    /// The same links, each with its clicks.
    pub async fn account_report(
        &self,
        caller: &Caller,
        filter: &ReportFilter,
    ) -> Result<Metered<Spreadsheet>> {
        self.as_owner(caller, Scope::Read, |account| async move {
            let turn = self.0.queues.reports.take(caller.holder()).await?;
            let selection = self.selection(caller, account, filter).await?;
            drop(turn);
            let (shortener, holder) = (self.clone(), caller.holder());
            let mut sheet =
                Spreadsheet { shortener, holder, selection, next: None, first: Vec::new() };
            sheet.first = sheet.read(HEADER.into()).await?;
            Ok(sheet)
        })
        .await
    }

    async fn selection(
        &self,
        caller: &Caller,
        account: &AccountRecord,
        filter: &ReportFilter,
    ) -> Result<ClickSelection> {
        let given = |text| Some(trim_pasted(text)).filter(|text: &&str| !text.is_empty());
        let days = filter.days()?;
        let tag = given(&filter.tag).map(Tag::parse).transpose().map_err(|it| it.on("tag"))?;
        let domain = given(&filter.domain).map(|it| self.named_domain(it)).transpose()?;
        // An account may have links on a domain where it can make none.
        if let Err(refusal) = self.domain_for(caller, &filter.domain).await {
            let (account, domain) = (Some(account.id), domain.clone());
            let there = LinkQuery { account, domain, ..LinkQuery::default() };
            there.run(self.store(), None, 1).await?.first().ok_or(refusal)?;
        }
        Ok(ClickSelection { account: account.id, tag, domain, days })
    }
}

impl Spreadsheet {
    pub const MEDIA_TYPE: &str = "text/csv; charset=utf-8";
    pub const DISPOSITION: &str = "attachment; filename=\"report.csv\"";

    /// The first piece, and the rest or the cause of a failure. No turn and no connection is held
    /// between two pieces.
    pub fn into_pieces(mut self) -> (Vec<u8>, impl Stream<Item = Result<Vec<u8>, String>> + Send) {
        let first = std::mem::take(&mut self.first);
        let rest = stream::try_unfold(self, |mut sheet| async move {
            match sheet.next {
                Some(_) => sheet.read(Vec::new()).await.map(|piece| Some((piece, sheet))),
                None => Ok(None),
            }
        });
        (first, rest.map_err(|error| error.for_log()))
    }

    /// Appends the next rows to `piece`.
    async fn read(&mut self, piece: Vec<u8>) -> Result<Vec<u8>> {
        let _turn = self.shortener.0.queues.reports.take(self.holder).await?;
        let rows;
        (rows, self.next) = self.selection.clone().page(self.shortener.store(), self.next).await?;
        let mut table =
            csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(piece);
        for (link, clicks) in rows {
            let cells = self.cells(link, clicks);
            let cells = cells.iter().map(|cell| formula::guard(cell).into_owned());
            table.write_record(cells).expect("rows of one length can be written to memory");
        }
        Ok(table.into_inner().unwrap_or_default())
    }

    fn cells(&self, link: LinkRecord, clicks: u64) -> [String; 6] {
        [
            link.full_code().short_url(self.shortener.short_base()),
            if link.is_erased() { String::new() } else { link.url },
            // The file may be printed to a terminal.
            link.labels.title.unwrap_or_default().replace(char::is_control, " "),
            Tag::join_list(link.labels.tags),
            link.created_at.to_string(),
            clicks.to_string(),
        ]
    }
}
