//! Keeping a link's history within a bound, however often the link is edited.

use diesel::prelude::*;
use diesel::sql_types::Text;
use shorthop_domain::Action;

use crate::LinkId;
use crate::database::{Connection, LIST_LENGTH};
use crate::error::Result;
use crate::schema::events;

/// For each kind of edit, so that changing a title cannot push out an earlier destination.
const EDITS_KEPT: usize = 200;
const CHARS_KEPT: i64 = 256 * 1024;

define_sql_function!(fn length(text: Text) -> Integer);

/// Deletes the edits of this kind that lie between the first and the latest that fit.
pub(crate) async fn trim(db: &mut Connection, link: LinkId, action: Action) -> Result<()> {
    let query = events::table
        .filter(events::link_id.eq(link.0).and(events::action.eq(action.as_str())))
        .order(events::id.desc())
        .select((events::id, length(events::detail)));
    let mut newest_first: Vec<(i64, i32)> = db.load(query).await?;
    // It shows what the link was made with.
    newest_first.pop();

    let (mut chars, mut surplus) = (0, Vec::new());
    for (newer, (id, length)) in newest_first.into_iter().enumerate() {
        chars += i64::from(length);
        if newer >= EDITS_KEPT || (newer > 0 && chars > CHARS_KEPT) {
            surplus.push(id);
        }
    }
    for chunk in surplus.chunks(LIST_LENGTH) {
        db.execute(diesel::delete(events::table.filter(events::id.eq_any(chunk.to_vec())))).await?;
    }
    Ok(())
}
