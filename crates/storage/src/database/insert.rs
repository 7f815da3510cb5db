//! Inserting many rows per statement, which diesel's builder cannot do on async SQLite.

use diesel::QueryResult;
use diesel::backend::Backend;
use diesel::query_builder::{AstPass, Query, QueryFragment, QueryId};
use diesel::serialize::ToSql;
use diesel::sql_types::{BigInt, Binary, HasSqlType, Nullable, Text};

use super::Connection;
use crate::error::Result;

/// Statements of this size, and of one row, stay prepared.
const ROWS_PER_STATEMENT: usize = 250;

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
        let mut changed = 0;
        for chunk in items.chunks(ROWS_PER_STATEMENT) {
            let rows = chunk.iter().map(&values).collect();
            changed += db.execute(Statement { insert: self, rows }).await?;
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
        let mut returned = Vec::with_capacity(items.len());
        for chunk in items.chunks(ROWS_PER_STATEMENT) {
            let rows = chunk.iter().map(&values).collect();
            returned.extend(db.load::<_, (i64, String)>(Statement { insert: self, rows }).await?);
        }
        Ok(returned)
    }
}

struct Statement<'a, const N: usize> {
    insert: Insert<N>,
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
        if !matches!(self.rows.len(), 1 | ROWS_PER_STATEMENT) {
            out.unsafe_to_cache_prepared();
        }
        out.push_sql("INSERT INTO ");
        out.push_sql(self.insert.into);
        for (index, row) in self.rows.iter().enumerate() {
            out.push_sql(if index == 0 { " VALUES (" } else { "),(" });
            for (column, value) in row.iter().enumerate() {
                out.push_sql(if column == 0 { "" } else { "," });
                match value {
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
