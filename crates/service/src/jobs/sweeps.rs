//! When the links are swept.

use jiff::{SignedDuration, Timestamp};
use shorthop_storage::Timeline;

use super::{TICK, watched};
use crate::Shortener;

/// Every node has the new list by then, so a second sweep catches the links that were made while
/// one still had the old.
const SETTLING: SignedDuration = SignedDuration::from_secs(8);

/// Sweeps at start and after each change to the feeds or rules, and once more when that settles.
pub(super) async fn keep_swept(shortener: &Shortener) {
    let done = tokio::sync::Mutex::new((None::<(Timeline, i64)>, None::<Timestamp>));
    watched(shortener, "sweeping links", TICK, || async {
        let (swept, again_at) = &mut *done.lock().await;
        let (store, now) = (shortener.store(), shortener.store().now());
        let version = (Timeline::of(store).await?, store.safety_version().await?);
        let changed = *swept != Some(version);
        // If the clock has gone back, the second sweep must not wait for it to catch up.
        let is_due = |at: Timestamp| at <= now || at.duration_since(now) > SETTLING;
        if changed || again_at.is_some_and(is_due) {
            // Holds first, so that a link passing from one cause to another is never active.
            let editor = store.editor(None);
            let disabled = shortener.disable_unsafe(&editor, None).await?;
            let restored = shortener.release_cleared(&editor).await?;
            if disabled + restored > 0 {
                tracing::info!(disabled, restored, "swept the links");
            }
            (*swept, *again_at) =
                (Some(version), now.checked_add(SETTLING).ok().filter(|_| changed));
        }
        Ok(())
    })
    .await;
}
