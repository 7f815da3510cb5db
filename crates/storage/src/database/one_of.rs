//! `column IN (…)` as one prepared statement, however many texts there are.
//!
//! diesel's `eq_any` is that on PostgreSQL, but on SQLite it is parsed anew for each list.

use diesel::expression::{ValidGrouping, is_aggregate};
use diesel::pg::Pg;
use diesel::query_builder::{AstPass, QueryFragment, QueryId};
use diesel::sql_types::{Bool, Text};
use diesel::sqlite::Sqlite;
use diesel::{AppearsOnTable, Expression, QueryResult};

#[derive(QueryId)]
pub(crate) struct OneOf<C> {
    column: C,
    json: String,
}

pub(crate) fn one_of<C>(column: C, texts: &[String]) -> OneOf<C> {
    OneOf { column, json: serde_json::to_string(texts).expect("strings always encode") }
}

impl<C: QueryFragment<Sqlite>> QueryFragment<Sqlite> for OneOf<C> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Sqlite>) -> QueryResult<()> {
        self.column.walk_ast(out.reborrow())?;
        out.push_sql(" IN (SELECT value FROM json_each(");
        out.push_bind_param::<Text, _>(&self.json)?;
        out.push_sql("))");
        Ok(())
    }
}

impl<C: QueryFragment<Pg>> QueryFragment<Pg> for OneOf<C> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Pg>) -> QueryResult<()> {
        self.column.walk_ast(out.reborrow())?;
        out.push_sql(" = ANY (ARRAY(SELECT json_array_elements_text(");
        out.push_bind_param::<Text, _>(&self.json)?;
        out.push_sql("::json)))");
        Ok(())
    }
}

impl<C> Expression for OneOf<C> {
    type SqlType = Bool;
}

impl<C, G> ValidGrouping<G> for OneOf<C> {
    type IsAggregate = is_aggregate::No;
}

impl<C: AppearsOnTable<T>, T> AppearsOnTable<T> for OneOf<C> {}
