//! A query that is put together at run time. diesel's boxed queries are tied to one database.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use diesel::QueryResult;
use diesel::backend::Backend;
use diesel::query_builder::{AstPass, Query, QueryFragment, QueryId};
use diesel::serialize::ToSql;
use diesel::sql_types::{BigInt, HasSqlType, Text};

/// A statement whose rows have the SQL type `Row`. Its text is all static, so no value can become
/// SQL.
#[derive(Default)]
pub(crate) struct Sql<Row = ()>(Vec<Piece>, PhantomData<Row>);

enum Piece {
    Sql(&'static str),
    Integer(i64),
    Text(String),
}

impl Sql {
    /// Says which columns it selects.
    pub(crate) fn giving<Row>(self) -> Sql<Row> {
        Sql(self.0, PhantomData)
    }

    pub(crate) fn push(&mut self, sql: &'static str) -> &mut Self {
        self.0.push(Piece::Sql(sql));
        self
    }

    pub(crate) fn integer(&mut self, value: i64) -> &mut Self {
        self.0.push(Piece::Integer(value));
        self
    }

    /// A list for `IN`, which may be empty.
    pub(crate) fn integers(&mut self, values: &[i64]) -> &mut Self {
        self.push(if values.is_empty() { "(NULL" } else { "(" });
        for (index, &value) in values.iter().enumerate() {
            self.push(if index == 0 { "" } else { "," }).integer(value);
        }
        self.push(")")
    }

    pub(crate) fn between(&mut self, range: &RangeInclusive<i64>) -> &mut Self {
        self.push("BETWEEN ").integer(*range.start()).push(" AND ").integer(*range.end())
    }

    pub(crate) fn append(&mut self, part: Self) -> &mut Self {
        self.0.extend(part.0);
        self
    }

    pub(crate) fn text(&mut self, value: impl Into<String>) -> &mut Self {
        self.0.push(Piece::Text(value.into()));
        self
    }
}

impl<DB, Row> QueryFragment<DB> for Sql<Row>
where
    DB: Backend + HasSqlType<BigInt> + HasSqlType<Text>,
    i64: ToSql<BigInt, DB>,
    str: ToSql<Text, DB>,
{
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, DB>) -> QueryResult<()> {
        // The best plan depends on the values, and PostgreSQL would settle on one for all.
        out.unsafe_to_cache_prepared();
        for piece in &self.0 {
            match piece {
                Piece::Sql(sql) => out.push_sql(sql),
                Piece::Integer(value) => out.push_bind_param::<BigInt, _>(value)?,
                Piece::Text(value) => out.push_bind_param::<Text, _>(value.as_str())?,
            }
        }
        Ok(())
    }
}

impl<Row> QueryId for Sql<Row> {
    type QueryId = ();
    const HAS_STATIC_QUERY_ID: bool = false;
}

impl<Row> Query for Sql<Row> {
    type SqlType = Row;
}
