//! Inserting many rows per statement, which diesel's builder cannot do on async SQLite.

use diesel::QueryResult;
use diesel::pg::Pg;
use diesel::query_builder::{AstPass, Query, QueryFragment, QueryId};
use diesel::sql_types::{Array, BigInt, Binary, Nullable, Text};
use diesel::sqlite::Sqlite;

use super::Connection;
use crate::error::Result;

/// The numbers of rows for which SQLite keeps a statement prepared, largest first.
const SQLITE_SIZES: [usize; 4] = [250, 16, 4, 1];

const POSTGRES_ROWS: usize = 1000;

/// `INSERT INTO <into> <rows> <then>`, for rows of `N` values.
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
            changed += db.execute(self.statement(chunk, &values)).await?;
            if is_sqlite && chunk.len() == SQLITE_SIZES[0] {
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
        let mut returned = Vec::with_capacity(items.len());
        for chunk in statements(items, db.dialect(true, false)) {
            returned.extend(db.load::<_, (i64, String)>(self.statement(chunk, &values)).await?);
        }
        Ok(returned)
    }

    fn statement<'a, T>(
        self,
        items: &'a [T],
        values: impl Fn(&'a T) -> [Value<'a>; N],
    ) -> Statement<'a> {
        let mut columns = Vec::from_iter(values(&items[0]).map(Column::beginning_with));
        for item in &items[1..] {
            columns.iter_mut().zip(values(item)).for_each(|(column, value)| column.push(value));
        }
        Statement { into: self.into, then: self.then, rows: items.len(), columns }
    }
}

/// Splits rows into statements, none of them empty. For SQLite parsing one costs more than running
/// several, and for PostgreSQL each is a round trip.
fn statements<T>(mut items: &[T], is_sqlite: bool) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let prepared = SQLITE_SIZES.into_iter().find(|&size| size <= items.len())?;
        items.split_off(..if is_sqlite { prepared } else { items.len().min(POSTGRES_ROWS) })
    })
}

struct Statement<'a> {
    into: &'static str,
    then: &'static str,
    rows: usize,
    columns: Vec<Column<'a>>,
}

enum Column<'a> {
    Integer(Vec<Option<i64>>),
    Text(Vec<Option<&'a str>>),
    Bytes(Vec<Option<&'a [u8]>>),
}

impl<'a> Column<'a> {
    fn beginning_with(value: Value<'a>) -> Self {
        match value {
            Value::Integer(it) => Self::Integer(vec![it]),
            Value::Text(it) => Self::Text(vec![it]),
            Value::Bytes(it) => Self::Bytes(vec![it]),
        }
    }

    fn push(&mut self, value: Value<'a>) {
        match (self, value) {
            (Self::Integer(all), Value::Integer(it)) => all.push(it),
            (Self::Text(all), Value::Text(it)) => all.push(it),
            (Self::Bytes(all), Value::Bytes(it)) => all.push(it),
            _ => unreachable!("a column has one type"),
        }
    }
}

impl QueryFragment<Sqlite> for Statement<'_> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Sqlite>) -> QueryResult<()> {
        // A failure undoes the whole transaction anyway, so SQLite need not journal the statement.
        out.push_sql("INSERT OR FAIL INTO ");
        out.push_sql(self.into);
        for row in 0..self.rows {
            out.push_sql(if row == 0 { " VALUES (" } else { "),(" });
            for (index, column) in self.columns.iter().enumerate() {
                out.push_sql(if index == 0 { "" } else { "," });
                match column {
                    Column::Integer(all) => {
                        out.push_bind_param::<Nullable<BigInt>, _>(&all[row])?
                    }
                    Column::Text(all) => out.push_bind_param::<Nullable<Text>, _>(&all[row])?,
                    Column::Bytes(all) => out.push_bind_param::<Nullable<Binary>, _>(&all[row])?,
                }
            }
        }
        out.push_sql(") ");
        out.push_sql(self.then);
        Ok(())
    }
}

/// Each column is one array, so one prepared statement serves any number of rows.
impl QueryFragment<Pg> for Statement<'_> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Pg>) -> QueryResult<()> {
        out.push_sql("INSERT INTO ");
        out.push_sql(self.into);
        for (index, column) in self.columns.iter().enumerate() {
            out.push_sql(if index == 0 { " SELECT * FROM unnest(" } else { "," });
            match column {
                Column::Integer(all) => out.push_bind_param::<Array<Nullable<BigInt>>, _>(all)?,
                Column::Text(all) => out.push_bind_param::<Array<Nullable<Text>>, _>(all)?,
                Column::Bytes(all) => out.push_bind_param::<Array<Nullable<Binary>>, _>(all)?,
            }
        }
        out.push_sql(") ");
        out.push_sql(self.then);
        Ok(())
    }
}

impl QueryId for Statement<'_> {
    type QueryId = ();
    const HAS_STATIC_QUERY_ID: bool = false;
}

impl Query for Statement<'_> {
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
