//! Waiting for the answer to a statement, and what a late or missing one means for its connection.

use std::sync::Arc;
use std::time::Duration;

use diesel::QueryResult;
use diesel::result::DatabaseErrorKind;
use futures_util::future::BoxFuture;
use tokio::time::timeout;

use super::postgres::Canceller;
use crate::error::{Error, Result};

/// How long we wait for PostgreSQL's answer to one statement. SQLite cannot go silent.
const ANSWER_WAIT: Duration = Duration::from_secs(10);

/// When a read is cancelled. The server's answer to that shows that it is slow and not silent.
const READ_TIME: Duration = Duration::from_secs(9);

pub(super) struct Patience {
    pub(super) limit: Limit,
    pub(super) lost: bool,
    /// A request to cancel may arrive late, and would then stop some other statement.
    pub(super) cancelled: bool,
}

/// What happens to a statement that PostgreSQL is slow to answer.
#[derive(Clone, Copy)]
pub(super) enum Limit {
    /// We cancel it, which costs a quick read nothing and needs no state in a pooler.
    Cancel,
    /// The server ends it. A `COMMIT` that we cancelled while it waited for a synchronous standby
    /// would be reported as a success.
    Wait,
    None,
}

impl Patience {
    pub(super) fn new() -> Self {
        Self { limit: Limit::Cancel, lost: false, cancelled: false }
    }

    /// Only PostgreSQL has a `canceller`. The statement is boxed, so that this is not compiled
    /// again for each query.
    pub(super) fn wait_for<'a, T: Send + 'a>(
        &'a mut self,
        mut statement: BoxFuture<'a, QueryResult<T>>,
        canceller: Option<&'a Arc<Canceller>>,
    ) -> BoxFuture<'a, Result<T>> {
        Box::pin(async move {
            let answer = match (self.limit, canceller) {
                (Limit::None, _) | (_, None) => Ok(statement.await),
                (Limit::Wait, Some(_)) => timeout(ANSWER_WAIT, statement).await,
                (Limit::Cancel, Some(canceller)) => {
                    let mut answer = timeout(READ_TIME, &mut statement).await;
                    if answer.is_err() {
                        self.cancelled = true;
                        Arc::clone(canceller).cancel();
                        answer = timeout(ANSWER_WAIT - READ_TIME, statement).await;
                    }
                    answer
                }
            };
            let answer = answer.map_err(|_| self.lose(format!("no answer within {ANSWER_WAIT:?}")));
            answer?.map_err(|error| self.interpret(error))
        })
    }

    fn interpret(&mut self, error: diesel::result::Error) -> Error {
        use DatabaseErrorKind::{ClosedConnection, ReadOnlyTransaction, UnableToSendCommand};
        match error {
            // Read-only means that a failover has made this server a standby: connect anew.
            diesel::result::Error::DatabaseError(
                ClosedConnection | UnableToSendCommand | ReadOnlyTransaction,
                cause,
            ) => self.lose(cause.message().to_owned()),
            _ if self.cancelled => {
                Error::unavailable(format!("a read took over {READ_TIME:?}: {error}"))
            }
            _ => Error::query(error),
        }
    }

    fn lose(&mut self, cause: String) -> Error {
        self.lost = true;
        Error::Unavailable(cause)
    }
}
