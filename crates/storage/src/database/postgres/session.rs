//! One connection to PostgreSQL.

use std::sync::Arc;
use std::time::Duration;

use diesel_async::AsyncPgConnection;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout};
use tokio_postgres::{CancelToken, Config, SimpleQueryMessage};

use super::settings::Wanted;
use super::tls::Connector;

/// How long a request to cancel a statement may take to send.
const CANCEL_WAIT: Duration = Duration::from_secs(5);

/// A standby's answers lag, so we keep looking for a server that takes writes.
const SECOND_BEST_LIFE: Duration = Duration::from_secs(10);

pub(crate) struct Session {
    pub(in crate::database) connection: AsyncPgConnection,
    pub(in crate::database) canceller: Arc<Canceller>,
    /// Whether the server is of the kind that is wanted most.
    pub(super) is_best: bool,
    ends_at: Option<Instant>,
    socket: Socket,
}

/// Stops the statement that a [`Session`] is running.
pub(in crate::database) struct Canceller(CancelToken, Connector);

/// The task that reads and writes a connection.
struct Socket(JoinHandle<()>);

impl Session {
    pub(super) async fn open(
        config: &Config,
        connector: Connector,
        wanted: Wanted,
    ) -> Result<Self, Failure> {
        let (client, socket) = config.connect(connector.clone()).await?;
        let socket = Socket(tokio::spawn(async {
            if let Err(error) = socket.await {
                tracing::debug!(%error, "a database connection ended");
            }
        }));
        let kind = "SELECT current_setting('transaction_read_only'), pg_is_in_recovery()";
        let answer = client.simple_query(kind).await?;
        let says = |column: usize, yes| {
            answer.iter().any(|message| {
                matches!(message, SimpleQueryMessage::Row(row) if row.try_get(column).ok() == Some(Some(yes)))
            })
        };
        let is_best = wanted
            .is_best(says(0, "on"), says(1, "t"))
            .map_err(|why| Failure::Other(format!("{why}, against target_session_attrs")))?;
        let canceller = Arc::new(Canceller(client.cancel_token(), connector));
        let connection = AsyncPgConnection::try_from(client).await;
        let connection = connection.map_err(|error| Failure::Other(with_causes(&error)))?;
        Ok(Self { connection, canceller, is_best, ends_at: None, socket })
    }

    /// Notes that there are other servers, one of which may soon be a better choice.
    pub(super) fn stand_in_unless_best(&mut self) {
        self.ends_at = (!self.is_best).then(|| Instant::now() + SECOND_BEST_LIFE);
    }

    pub(super) fn is_stand_in(&self) -> bool {
        self.ends_at.is_some()
    }

    pub(in crate::database) fn has_ended(&self) -> bool {
        self.socket.0.is_finished() || self.ends_at.is_some_and(|end| Instant::now() >= end)
    }
}

impl Canceller {
    /// The request goes over a connection of its own, and the server does not answer it.
    pub(in crate::database) fn cancel(self: Arc<Self>) {
        tokio::spawn(async move {
            let sent = timeout(CANCEL_WAIT, self.0.cancel_query(self.1.clone())).await;
            if !matches!(sent, Ok(Ok(()))) {
                tracing::debug!("a slow statement could not be cancelled");
            }
        });
    }
}

/// A silent server would otherwise keep the socket open for as long as an answer is owed.
impl Drop for Socket {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Why there is no [`Session`].
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    /// The server turned us away, as it may for having or lacking TLS.
    #[error("{0}")]
    Refused(String),
    /// The network or the handshake failed.
    #[error("{0}")]
    Broken(String),
    #[error("{0}")]
    Other(String),
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        // rustls introduces our own explanations with these words.
        let cause = with_causes(&error).replace("unexpected error: ", "");
        match error.code().map(|code| code.code()) {
            // The class "invalid authorization".
            Some(code) if code.starts_with("28") => Self::Refused(cause),
            Some(_) => Self::Other(cause),
            None => Self::Broken(cause),
        }
    }
}

fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
