//! Inserting many rows per statement, which diesel's builder cannot do on async SQLite.

use diesel::QueryResult;
use diesel::backend::Backend;
use diesel::query_builder::{AstPass, Query, QueryFragment, QueryId};
use diesel::serialize::ToSql;
use diesel::sql_types::{BigInt, Binary, HasSqlType, Nullable, Text};

use super::Connection;
use crate::error::Result;

/// The numbers of rows for which a statement stays prepared, largest first.
const PREPARED_SIZES: [usize; 4] = [250, 16, 4, 1];

/// `INSERT INTO <into> VALUES (…), … <then>`, for rows of `N` values.
#[derive(Clone, Copy)]
pub(crate) struct Insert<const N: usize> {
    pub(crate) into: &'static str,
    pub(crate) then: &'static str,
}

pub(crate) enum Value<'a> {
    Integer(Option<i64>),
    Text(Option<&'a str>),
    Bytes(Option<&'a [u8]>),
}

impl<const N: usize> Insert<N> {
    /// Inserts the row that `values` makes of each item, and says how many rows changed.
    pub(crate) async fn run<'a, T: Sync>(
        self,
        db: &mut Connection,
        items: &'a [T],
        values: impl Fn(&'a T) -> [Value<'a>; N] + Send + Sync,
    ) -> Result<usize> {
        let (mut changed, is_sqlite) = (0, db.dialect(true, false));
        for chunk in statements(items, is_sqlite) {
            let rows = chunk.iter().map(&values).collect();
            changed += db.execute(Statement { insert: self, is_sqlite, rows }).await?;
            if is_sqlite && chunk.len() == PREPARED_SIZES[0] {
                // On a shared core, requests would otherwise wait out our whole time slice.
                std::thread::yield_now();
            }
        }
        Ok(changed)
    }

    /// The same, where `then` ends by `RETURNING` an id and a text.
    pub(crate) async fn returning<'a, T: Sync>(
        self,
        db: &mut Connection,
        items: &'a [T],
        values: impl Fn(&'a T) -> [Value<'a>; N] + Send + Sync,
    ) -> Result<Vec<(i64, String)>> {
        let (mut returned, is_sqlite) = (Vec::with_capacity(items.len()), db.dialect(true, false));
        for chunk in statements(items, is_sqlite) {
            let rows = chunk.iter().map(&values).collect();
            returned.extend(
                db.load::<_, (i64, String)>(Statement { insert: self, is_sqlite, rows }).await?,
            );
        }
        Ok(returned)
    }
}

/// Splits rows into statements. For SQLite parsing one costs more than running several, and for
/// PostgreSQL each is a round trip.
fn statements<T>(mut items: &[T], is_sqlite: bool) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let prepared = PREPARED_SIZES.into_iter().find(|&size| size <= items.len())?;
        items.split_off(..if is_sqlite { prepared } else { items.len().min(PREPARED_SIZES[0]) })
    })
}

struct Statement<'a, const N: usize> {
    insert: Insert<N>,
    is_sqlite: bool,
    rows: Vec<[Value<'a>; N]>,
}

impl<DB, const N: usize> QueryFragment<DB> for Statement<'_, N>
where
    DB: Backend + HasSqlType<BigInt> + HasSqlType<Text> + HasSqlType<Binary>,
    i64: ToSql<BigInt, DB>,
    str: ToSql<Text, DB>,
    [u8]: ToSql<Binary, DB>,
{
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, DB>) -> QueryResult<()> {
        let is_used_once = !PREPARED_SIZES.contains(&self.rows.len());
        if is_used_once {
            out.unsafe_to_cache_prepared();
        }
        // A failure undoes the whole transaction anyway, so SQLite need not journal the statement.
        out.push_sql(if self.is_sqlite { "INSERT OR FAIL INTO " } else { "INSERT INTO " });
        out.push_sql(self.insert.into);
        for (index, row) in self.rows.iter().enumerate() {
            out.push_sql(if index == 0 { " VALUES (" } else { "),(" });
            for (column, value) in row.iter().enumerate() {
                out.push_sql(if column == 0 { "" } else { "," });
                match value {
                    // Each parameter costs both sides time, and half of a plain link's are null.
                    Value::Integer(None) | Value::Text(None) | Value::Bytes(None)
                        if is_used_once =>
                    {
                        out.push_sql("NULL");
                    }
                    Value::Integer(it) => out.push_bind_param::<Nullable<BigInt>, _>(it)?,
                    Value::Text(it) => out.push_bind_param::<Nullable<Text>, _>(it)?,
                    Value::Bytes(it) => out.push_bind_param::<Nullable<Binary>, _>(it)?,
                }
            }
        }
        out.push_sql(") ");
        out.push_sql(self.insert.then);
        Ok(())
    }
}

impl<const N: usize> QueryId for Statement<'_, N> {
    type QueryId = ();
    const HAS_STATIC_QUERY_ID: bool = false;
}

impl<const N: usize> Query for Statement<'_, N> {
    type SqlType = (BigInt, Text);
}

impl From<i64> for Value<'_> {
    fn from(value: i64) -> Self {
        Self::Integer(Some(value))
    }
}

impl From<jiff::Timestamp> for Value<'_> {
    fn from(value: jiff::Timestamp) -> Self {
        value.as_millisecond().into()
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(value: &'a str) -> Self {
        Self::Text(Some(value))
    }
}
