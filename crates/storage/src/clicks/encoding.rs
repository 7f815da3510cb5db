//! The bytes of a record, and merging many records without unpacking them all at once.

use std::borrow::Borrow;

use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Click, ClickKey, Counts};

/// A record is a postcard list of [`Click`] and count, in order. A change to either needs a new
/// number.
pub(super) const FORMAT: i64 = 2;

/// The first release's, which has a [`ClickKey`] in place of each [`Click`].
pub(super) const FIRST_FORMAT: i64 = 1;

/// Some tens of milliseconds of writing.
const KEYS_PER_PIECE: usize = 4000;

/// Leaves one count for each key, in key order, which visits each page of the tables once.
pub(super) fn combine<C: Borrow<Click> + Ord>(counts: &mut Vec<(C, u64)>) {
    // The link nearly always decides, and is far quicker to compare than the whole key.
    let link = |(click, _): &(C, u64)| click.borrow().key.link;
    counts.sort_unstable_by_key(link);
    counts.chunk_by_mut(|a, b| link(a) == link(b)).for_each(<[_]>::sort_unstable);
    counts.dedup_by(|(key, clicks), (kept, total)| {
        let is_repeat = key == kept;
        *total += if is_repeat { *clicks } else { 0 };
        is_repeat
    });
}

pub(super) fn encode(counts: &[(impl Borrow<Click> + Serialize, u64)]) -> Vec<u8> {
    postcard::to_stdvec(counts).expect("numbers and strings of known length always encode")
}

/// A record of either format, in the present one.
pub(super) fn upgrade(format: i64, record: Vec<u8>) -> Vec<u8> {
    if format != FIRST_FORMAT {
        return record;
    }
    encode(&Vec::from_iter(
        counts::<ClickKey>(&record).map(|(key, count)| (Click::from(key), count)),
    ))
}

pub(super) fn decode(record: &[u8]) -> impl Iterator<Item = (Click, u64)> {
    counts(record)
}

/// A damaged record yields what can be read of it. Keeping it would stop every later fold.
fn counts<Key: DeserializeOwned>(record: &[u8]) -> impl Iterator<Item = (Key, u64)> {
    let (length, mut rest) = postcard::take_from_bytes::<usize>(record).unwrap_or((1, &[]));
    (0..length).map_while(move |_| {
        let next = postcard::take_from_bytes(rest);
        let count;
        (count, rest) = next
            .inspect_err(|error| tracing::error!(%error, "a record of clicks is damaged"))
            .ok()?;
        Some(count)
    })
}

/// The sum of `records`, as records of a bounded size.
pub(super) fn merge(records: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let in_order =
        records.iter().map(|record| decode(record)).kmerge_by(|a, b| a.0.key.link < b.0.key.link);
    let (mut pieces, mut piece, mut of_link) = (Vec::new(), Counts::new(), Counts::new());
    for (index, (_, counts)) in in_order.chunk_by(|(it, _)| it.key.link).into_iter().enumerate() {
        of_link.extend(counts);
        combine(&mut of_link);
        for count in of_link.drain(..) {
            if piece.len() == KEYS_PER_PIECE {
                pieces.push(encode(&piece));
                piece.clear();
            }
            piece.push(count);
        }
        if index % 256 == 255 && records.len() > 1 {
            // On a shared core, requests would otherwise wait out our whole time slice.
            std::thread::yield_now();
        }
    }
    pieces.push(encode(&piece));
    pieces
}

#[cfg(test)]
mod tests {
    use shorthop_domain::{Agent, Browser, Country, Day, Referrer, System, UrlDigest};

    use super::*;
    use crate::{ClickDetail, ClickSoftware, LinkId};

    #[test]
    fn the_stored_formats_do_not_change() {
        let referrer = Referrer::parse(b"https://a.b/");
        let detail = ClickDetail { day: Day(3), referrer, country: Country::parse(b"NZ") };
        let mut counts = [
            (ClickKey { link: LinkId(1), agent: Agent::Tablet, detail: Some(detail) }, 5),
            (ClickKey { link: LinkId(2), agent: Agent::Bot, detail: None }, 300),
        ]
        .map(|(key, count)| (Click::from(key), count));
        let first = b"\x02\x02\x02\x01\x06\x02\x03a.b\x01NZ\x05\x04\x03\x00\xac\x02";
        assert_eq!(upgrade(FIRST_FORMAT, first.to_vec()), encode(&counts));

        let (destination, system, browser) = (UrlDigest(9), System::Linux, Browser::Opera);
        counts[0].0.software = Some(ClickSoftware { destination, system, browser });
        counts[0].0.is_in_total = true;
        assert_eq!(
            encode(&counts),
            b"\x02\x02\x02\x01\x06\x02\x03a.b\x01NZ\x01\x09\x04\x05\x01\x05\x04\x03\x00\x00\x00\xac\x02"
        );
    }
}
