//! Telling the operator, at most once a minute and at least once.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use shorthop_storage::News;
use tokio::time::sleep;

use super::MINUTE;
use super::message::Message;
use crate::Shortener;
use crate::error::Result;

/// How often news is looked for, and how long more is waited for, so that one message has it all.
const GATHERING: Duration = Duration::from_secs(3);

/// Retries begin at this, and double up to five minutes.
const FIRST_RETRY: Duration = Duration::from_secs(5);
const LONGEST_RETRY: Duration = Duration::from_secs(300);

type Delivery = dyn Fn(String) -> BoxFuture<'static, Result<(), String>> + Send + Sync;

/// What carries a message to the operator.
#[doc(hidden)]
#[derive(Clone)]
pub struct Notifier {
    console_url: String,
    send: Arc<Delivery>,
}

// `JobOptions` promises these. A message that panics leaves nothing here half changed.
impl UnwindSafe for Notifier {}
impl RefUnwindSafe for Notifier {}

impl Notifier {
    /// `send` is given JSON, and says why that did not arrive.
    pub fn new<F>(console_url: String, send: impl Fn(String) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), String>> + Send + 'static,
    {
        Self { console_url, send: Arc::new(move |json| send(json).boxed()) }
    }

    /// Says at once that a backup failed for this `cause`, or why that did not arrive.
    pub async fn tell_of_backup(&self, cause: &str) -> Result<(), String> {
        (self.send)(serde_json::json!(Message::on_backup(cause)).to_string()).await
    }

    /// Whether there was news, or why it did not arrive.
    async fn tell(&self, shortener: &Shortener) -> Result<Result<bool, String>> {
        let store = shortener.store();
        if News::read(store).await?.is_none() {
            return Ok(Ok(false));
        }
        sleep(GATHERING).await;
        let Some(news) = News::read(store).await? else { return Ok(Ok(false)) };
        let ids = Vec::from_iter(news.reported.iter().map(|(link, _)| *link));
        let message = Message::new(&news, &store.links(&ids).await?, &self.console_url);
        let sent = (self.send)(serde_json::json!(message).to_string()).await;
        if sent.is_ok() {
            news.mark_told(store).await?;
        }
        Ok(sent.map(|()| true))
    }
}

pub(super) async fn keep_telling(shortener: &Shortener, notifier: Option<&Notifier>) {
    let Some(notifier) = notifier else { return };
    let mut retry = FIRST_RETRY;
    loop {
        let told = notifier.tell(shortener).await;
        match told.unwrap_or_else(|error| Err(error.for_log())) {
            Ok(was_news) => {
                retry = FIRST_RETRY;
                sleep(if was_news { MINUTE } else { GATHERING }).await;
            }
            Err(cause) => {
                shortener.0.metrics.failed_notifications.inc();
                tracing::warn!(
                    cause,
                    retry_seconds = retry.as_secs(),
                    "cannot notify the operator"
                );
                sleep(retry).await;
                retry = (2 * retry).min(LONGEST_RETRY);
            }
        }
    }
}

/// What it sends to may hold a secret.
impl fmt::Debug for Notifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Notifier").finish_non_exhaustive()
    }
}
