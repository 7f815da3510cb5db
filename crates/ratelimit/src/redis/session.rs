//! Keeping a connection in the background, so that callers never wait for a server that is away.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use redis::aio::MultiplexedConnection;
use redis::{FromRedisValue, RedisError, RedisResult, ScriptInvocation};
use tokio::sync::{mpsc, watch};
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};

use super::endpoint::{Driver, Endpoint};
use super::scripts;

const ANSWER_TIMEOUT: Duration = Duration::from_millis(500);
/// For a connection that callers are waiting on.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
/// For one that nobody is waiting on, so that a distant or slow server is reached in the end.
const RETRY_TIMEOUT: Duration = Duration::from_secs(5);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// Keeps a server that accepts and at once hangs up from being dialled in a tight loop.
const MIN_DIAL_GAP: Duration = Duration::from_millis(50);

/// A handle on the task that owns the connection. Dropping it ends the task.
pub(super) struct Session(watch::Receiver<State>);

#[derive(Clone)]
enum State {
    Connecting,
    Up { connection: MultiplexedConnection, failure: mpsc::Sender<RedisError> },
    Away,
}

impl Session {
    pub(super) fn start(endpoint: Arc<Endpoint>) -> Self {
        let (state, session) = watch::channel(State::Connecting);
        tokio::spawn(async move {
            tokio::select! {
                () = state.closed() => {}
                () = maintain(&endpoint, &state) => {}
            }
        });
        Self(session)
    }

    /// The script's answer, or `None` if the server is away or has just failed.
    pub(super) async fn run<T: FromRedisValue>(&self, call: ScriptInvocation<'_>) -> Option<T> {
        let settled = |state: &State| !matches!(state, State::Connecting);
        let state = self.0.clone().wait_for(settled).await.ok()?.clone();
        let State::Up { mut connection, failure } = state else { return None };
        if failure.capacity() == 0 {
            // Another call has failed, and the task is about to hear of it.
            return None;
        }
        let answer = within(ANSWER_TIMEOUT, call.invoke_async(&mut connection)).await;
        answer.map_err(|cause| failure.try_send(cause)).ok()
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self.0.borrow() {
            State::Connecting => "Connecting",
            State::Up { .. } => "Up",
            State::Away => "Away",
        })
    }
}

async fn maintain(server: &Endpoint, state: &watch::Sender<State>) {
    let mut dials = interval(MIN_DIAL_GAP);
    dials.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        dials.tick().await;
        let was_away = matches!(*state.borrow(), State::Away);
        let deadline = if was_away { RETRY_TIMEOUT } else { CONNECT_TIMEOUT };
        let cause = match within(deadline, open(server)).await {
            Err(cause) => cause,
            Ok((connection, driver)) => {
                if was_away {
                    tracing::info!(?server, "Redis is back; rate limits are shared again");
                }
                let (failure, mut failures) = mpsc::channel(1);
                state.send_replace(State::Up { connection, failure });
                tokio::select! {
                    biased;
                    // Servers close idle connections, which is no outage unless dialling fails.
                    () = driver => {
                        state.send_replace(State::Connecting);
                        continue;
                    }
                    Some(cause) = failures.recv() => cause,
                }
            }
        };
        if !matches!(state.send_replace(State::Away), State::Away) {
            tracing::warn!(?server, %cause, "Redis is away; limiting from this node's memory");
        }
        sleep(RETRY_PAUSE).await;
    }
}

/// A connection on which a spend has worked.
async fn open(server: &Endpoint) -> RedisResult<(MultiplexedConnection, Driver)> {
    let (mut connection, mut driver) = server.connect().await?;
    let trial = scripts::trial();
    tokio::select! {
        answer = trial.invoke_async::<()>(&mut connection) => answer?,
        () = &mut driver => return Err(io::Error::other("the server hung up").into()),
    }
    Ok((connection, driver))
}

async fn within<T>(limit: Duration, work: impl Future<Output = RedisResult<T>>) -> RedisResult<T> {
    let silence = |_| io::Error::new(io::ErrorKind::TimedOut, format!("no answer in {limit:?}"));
    timeout(limit, work).await.map_err(silence)?
}
