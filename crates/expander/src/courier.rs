//! Posting JSON to an address that an account chose.

use std::fmt;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use url::Url;

use crate::CallError;
use crate::connector::{Connector, web_port};
use crate::exchange::{read_head, start_of_request};

const AGENT: &str = concat!("ShorthopBot/", env!("CARGO_PKG_VERSION"), " (webhooks)");

/// Follows no redirect, and reads no more of a reply than its head.
#[doc(hidden)]
#[derive(Clone)]
pub struct Courier {
    pub(crate) connector: Connector,
    /// For DNS, connecting, TLS, sending and the reply's head together.
    pub(crate) deadline: Duration,
}

impl Courier {
    /// Refuses a URL whose port would never be dialled.
    pub fn check_port(url: &Url) -> Result<(), CallError> {
        web_port(url).map(drop)
    }

    /// Gives the reply's status. No header may hold a line break.
    pub async fn post(
        &self,
        url: &Url,
        headers: &[(&str, String)],
        json: &str,
    ) -> Result<u16, CallError> {
        let mut request = start_of_request("POST", url, AGENT);
        request.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        request += "Content-Type: application/json\r\nConnection: close\r\n";
        request += &format!("Content-Length: {}\r\n\r\n{json}", json.len());
        let exchange = async {
            let mut stream = self.connector.connect(url).await?;
            // A server may refuse and hang up without reading, and its status says more.
            let _ = (stream.write_all(request.as_bytes()).await, stream.flush().await);
            Ok(read_head(stream).await.map_err(|_| CallError::Unreadable)?.status)
        };
        let answer = tokio::time::timeout(self.deadline, exchange).await;
        answer.unwrap_or(Err(CallError::TimedOut(self.deadline)))
    }
}

impl fmt::Debug for Courier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Courier").field("deadline", &self.deadline).finish_non_exhaustive()
    }
}
