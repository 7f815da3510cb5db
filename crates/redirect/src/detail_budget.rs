//! Bounding the rows of click detail that visitors can add in a day.
//!
//! Anyone can visit every link with a made-up referrer, and each such visit would be a new row. A
//! row that exists costs nothing more, and totals are never affected.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::time::Duration;

use foldhash::quality::FixedState;
use shorthop_domain::Referrer;
use shorthop_shares::Holder;
use shorthop_storage::Click;
use tokio::time::Instant;

/// Of running time, so that a wrong clock neither renews nor freezes it.
const PERIOD: Duration = Duration::from_secs(86_400);

/// A row counts once more for each this many characters of its referrer.
const CHARS_PER_ROW: usize = 48;

/// A client names new referrers until it has added this fraction of what is left. That keeps the
/// rest of its share for the rows of `direct` and `other`.
const REFERRERS_PART: u32 = 4;

/// One of 65,536 groups of clients, drawn anew at each start. No address is kept.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ClientGroup(u16);

#[derive(Debug)]
pub(crate) struct Grouping(FixedState);

#[derive(Debug)]
pub(crate) struct DetailBudget {
    rows_per_day: u32,
    began: Instant,
    left: u32,
    /// For each [`ClientGroup`].
    spent: Vec<u32>,
    /// A keyed hash of each row that is paid for.
    rows: HashSet<u64, FixedState>,
    hasher: FixedState,
}

/// How much of a click's detail there was room for.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Kept {
    All,
    AllButReferrer,
    Nothing,
}

impl Grouping {
    pub(crate) fn new() -> Self {
        Self(FixedState::with_seed(rand::random()))
    }

    pub(crate) fn of(&self, client: Holder) -> ClientGroup {
        ClientGroup(self.0.hash_one(client) as u16)
    }
}

impl DetailBudget {
    pub(crate) fn new(rows_per_day: u32) -> Self {
        Self {
            rows_per_day,
            began: Instant::now(),
            left: rows_per_day,
            spent: vec![0; usize::from(u16::MAX) + 1],
            rows: HashSet::default(),
            hasher: FixedState::with_seed(rand::random()),
        }
    }

    pub(crate) fn renew_if_due(&mut self) {
        if self.began.elapsed() >= PERIOD {
            *self = Self::new(self.rows_per_day);
        }
    }

    /// Takes from `click` the detail that its client has no share left for.
    pub(crate) fn fit(&mut self, click: &mut Click, group: ClientGroup) -> Kept {
        if self.pay_for(click, group) {
            return Kept::All;
        }
        if let Some(detail) = &mut click.key.detail
            && matches!(detail.referrer, Referrer::Host(_))
        {
            detail.referrer = Referrer::Other;
            if self.pay_for(click, group) {
                return Kept::AllButReferrer;
            }
        }
        click.drop_detail();
        Kept::Nothing
    }

    /// The row for a destination's systems and browsers comes with the first that is paid for.
    fn pay_for(&mut self, Click { key, software, .. }: &Click, group: ClientGroup) -> bool {
        let row = self.hasher.hash_one((key, software.map(|it| it.destination)));
        if self.rows.contains(&row) {
            return true;
        }
        let (cost, share) = match key.detail.as_ref().map(|detail| &detail.referrer) {
            Some(Referrer::Host(host)) => {
                (1 + (host.len() / CHARS_PER_ROW) as u32, self.left / REFERRERS_PART)
            }
            _ => (1, self.left),
        };
        let spent = &mut self.spent[usize::from(group.0)];
        let fits = *spent + cost <= share;
        if fits {
            (*spent, self.left) = (*spent + cost, self.left - cost);
            self.rows.insert(row);
        }
        fits
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use shorthop_domain::{Agent, Day};
    use shorthop_storage::{ClickDetail, ClickKey, LinkId};

    use super::*;

    fn visit(budget: &mut DetailBudget, client: u16, link: i64, referrer: &str) -> Kept {
        let referrer = Referrer::Host(referrer.into());
        let detail = Some(ClickDetail { day: Day(1), referrer, country: None });
        budget.fit(
            &mut ClickKey { link: LinkId(link), agent: Agent::Desktop, detail }.into(),
            ClientGroup(client),
        )
    }

    /// The lengths of the runs of equal results, over a thousand links.
    fn flood(budget: &mut DetailBudget, referrer: &str) -> Vec<(usize, Kept)> {
        (0..1000).map(|link| visit(budget, 1, link, referrer)).dedup_with_count().collect()
    }

    #[tokio::test(start_paused = true)]
    async fn a_client_loses_referrers_then_all_detail_until_the_next_day_and_others_nothing() {
        let mut budget = DetailBudget::new(1000);
        let expected = [(200, Kept::All), (300, Kept::AllButReferrer), (500, Kept::Nothing)];
        assert_eq!(flood(&mut budget, "a.example"), expected);
        assert_eq!(flood(&mut budget, "a.example"), expected, "rows that exist are free");
        assert_eq!(visit(&mut budget, 2, 999, "b.example"), Kept::All);

        tokio::time::advance(PERIOD - Duration::from_secs(1)).await;
        budget.renew_if_due();
        assert_eq!(visit(&mut budget, 1, 999, "c.example"), Kept::Nothing);
        tokio::time::advance(Duration::from_secs(1)).await;
        budget.renew_if_due();
        assert_eq!(flood(&mut budget, &"a.".repeat(120))[0], (33, Kept::All));
    }
}
