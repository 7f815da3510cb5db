//! Each link's clicks on one day, packed for a block of consecutive ids.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use diesel::prelude::*;
use diesel::sql_types::Binary;
use itertools::Itertools;

use super::Owner;
use crate::database::{Connection, Insert, Sql, Value};
use crate::error::Result;
use crate::schema::account_links as rows;

/// With more, a fold has more to rewrite. With fewer, a report reads more rows.
const IDS_PER_BLOCK: i64 = 8192;

const REPLACE: Insert<5> = Insert {
    into: "account_links (account_id, block, day, domain, clicks)",
    then: "ON CONFLICT (account_id, block, day, domain) DO UPDATE SET clicks = excluded.clicks",
};

/// The clicks of every link in one block, over some days.
pub(in crate::clicks) struct BlockSums {
    block: i64,
    clicks: Vec<u64>,
}

pub(in crate::clicks) fn block_of(link: i64) -> i64 {
    link.div_euclid(IDS_PER_BLOCK)
}

impl BlockSums {
    /// The blocks in which `account` has clicks.
    pub(in crate::clicks) async fn blocks(db: &mut Connection, account: i64) -> Result<Vec<i64>> {
        db.load(rows::table.filter(rows::account_id.eq(account)).select(rows::block).distinct())
            .await
    }

    /// Over one `domain`, or over all.
    pub(in crate::clicks) async fn read(
        db: &mut Connection,
        (account, domain): (i64, Option<&str>),
        block: i64,
        days: &RangeInclusive<i64>,
    ) -> Result<Self> {
        let mut sql = Sql::default();
        sql.push("SELECT clicks FROM account_links WHERE account_id = ").integer(account);
        sql.push(" AND block = ").integer(block).push(" AND day ").between(days);
        if let Some(domain) = domain {
            sql.push(" AND domain = ").text(domain);
        }
        let mut clicks = vec![0_u64; IDS_PER_BLOCK as usize];
        for day in db.load::<_, Vec<u8>>(sql.giving::<Binary>()).await? {
            for (offset, count) in decode(&day) {
                clicks[offset] = clicks[offset].saturating_add(count);
            }
        }
        Ok(Self { block, clicks })
    }

    /// `link` is in this block.
    pub(in crate::clicks) fn of(&self, link: i64) -> u64 {
        self.clicks[offset_of(link)]
    }

    /// Each link that has clicks, with their number.
    pub(in crate::clicks) fn clicked(self) -> impl Iterator<Item = (i64, u64)> {
        (self.block * IDS_PER_BLOCK..).zip(self.clicks).filter(|(_, clicks)| *clicks > 0)
    }
}

/// Applies `changes`, each a link, a day and a number of clicks that may be negative.
pub(super) async fn apply(
    db: &mut Connection,
    owner: &Owner,
    mut changes: Vec<(i64, i64, i64)>,
) -> Result<()> {
    changes.sort_unstable_by_key(|&(link, day, _)| (block_of(link), day, link));
    for changes in changes.chunk_by(|a, b| block_of(a.0) == block_of(b.0)) {
        let (block, first, last) =
            (block_of(changes[0].0), changes[0].1, changes[changes.len() - 1].1);
        let of_block = rows::table
            .filter(rows::account_id.eq(owner.account).and(rows::block.eq(block)))
            .filter(rows::day.between(first, last).and(rows::domain.eq(owner.domain.as_str())));
        let stored = db.load(of_block.select((rows::day, rows::clicks))).await?;
        let stored: HashMap<i64, Vec<u8>> = stored.into_iter().collect();
        let days = changes.chunk_by(|a, b| a.1 == b.1).map(|of_day| {
            let day = of_day[0].1;
            let changes = of_day.iter().map(|&(link, _, clicks)| (offset_of(link), clicks));
            (day, changed(stored.get(&day).map_or(&[], Vec::as_slice), changes))
        });
        let (emptied, kept): (Vec<_>, Vec<_>) = days.partition(|(_, clicks)| clicks.is_empty());
        let replaced = REPLACE.run(db, &kept, |(day, clicks)| {
            let [account, block, day] = [owner.account, block, *day].map(Value::from);
            [account, block, day, owner.domain.as_str().into(), Value::Bytes(Some(clicks))]
        });
        replaced.await?;
        for (day, _) in emptied {
            db.execute(diesel::delete(of_block.filter(rows::day.eq(day)))).await?;
        }
    }
    Ok(())
}

fn offset_of(link: i64) -> usize {
    link.rem_euclid(IDS_PER_BLOCK) as usize
}

/// A row after `changes`, which are in the order of their offsets.
fn changed(row: &[u8], changes: impl Iterator<Item = (usize, i64)>) -> Vec<u8> {
    let both = decode(row).map(|(offset, clicks)| (offset, clicks as i64)).merge(changes);
    let sums = both.coalesce(|a, b| match a.0 == b.0 {
        true => Ok((a.0, a.1.saturating_add(b.1))),
        false => Err((a, b)),
    });
    let (mut bytes, mut last) = (Vec::with_capacity(row.len() + 16), 0);
    for (offset, clicks) in sums.filter(|(_, clicks)| *clicks > 0) {
        let pair = (offset - std::mem::replace(&mut last, offset), clicks as u64);
        bytes = postcard::to_extend(&pair, bytes).expect("numbers always encode");
    }
    bytes
}

/// Each offset in the block, with its clicks. A damaged row yields what can be read of it.
fn decode(mut row: &[u8]) -> impl Iterator<Item = (usize, u64)> {
    let mut offset = 0_usize;
    std::iter::from_fn(move || {
        let (step, clicks): (usize, u64);
        ((step, clicks), row) = postcard::take_from_bytes(row).ok()?;
        offset = offset.checked_add(step).filter(|it| *it < IDS_PER_BLOCK as usize)?;
        Some((offset, clicks))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_stored_format_does_not_change() {
        let row = changed(&[], [(3, 1), (3, 1), (8191, 300)].into_iter());
        assert_eq!(row, b"\x03\x02\xfc\x3f\xac\x02");
        assert_eq!(changed(&row, [(0, 1), (3, -2), (8191, -300)].into_iter()), b"\x00\x01");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_bytes_name_a_link_outside_the_block(row: Vec<u8>) {
            prop_assert!(decode(&row).all(|(offset, _)| offset < 8192));
        }

        #[test]
        fn what_is_added_reads_back(counts in prop::collection::btree_map(0..8192_usize, 1..i64::MAX, 0..50)) {
            let row = changed(&[], counts.clone().into_iter());
            prop_assert!(decode(&row).eq(counts.into_iter().map(|(offset, clicks)| (offset, clicks as u64))));
        }
    }
}
