//! Finding the server to connect to among a URL's hosts and their addresses.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rand::seq::SliceRandom;
use tokio::time::timeout;

use super::settings::{Host, Settings};
use super::{Server, Session, race};
use crate::error::{Error, Result};

/// Of the addresses that one name has.
const MAX_ADDRESSES: usize = 16;
const MAX_PATIENCE: Duration = Duration::from_secs(60);

/// How long a search may take before a known stand-in is used without waiting for its end.
const STAND_IN_AFTER: Duration = Duration::from_millis(250);

/// A host's number in the URL, and one of its addresses.
type Place = (usize, Option<IpAddr>);
type Found = (Session, Place);

/// What earlier searches found, so that a silent server delays one connection and not each.
#[derive(Default)]
pub(super) struct Findings {
    /// The last server of the kind that is wanted most. It is tried first.
    best: Mutex<Place>,
    /// The second-best server that the last successful search settled for, if it did.
    stand_in: Mutex<Option<Place>>,
    /// Held by the one search that goes on without its caller.
    unattended: Arc<tokio::sync::Mutex<()>>,
}

impl Server {
    pub(in crate::database) async fn connect(self: &Arc<Self>) -> Result<Session> {
        let stand_in = *self.findings.stand_in.lock();
        if let Some((host, address)) = stand_in {
            if let Ok(found) = timeout(STAND_IN_AFTER, self.lasting_search()).await {
                return found;
            }
            let session = self.connect_to_address(host, address);
            if let Ok(Ok(mut session)) = timeout(self.settings.connect_wait, session).await {
                session.stand_in_unless_best();
                return Ok(session);
            }
        }
        self.lasting_search().await
    }

    /// A search can take longer than any caller waits, and would then never find anything out. So
    /// one at a time runs to its end. More could use up a standby's connections.
    async fn lasting_search(self: &Arc<Self>) -> Result<Session> {
        let Ok(turn) = Arc::clone(&self.findings.unattended).try_lock_owned() else {
            return self.search().await;
        };
        let server = Arc::clone(self);
        let search = tokio::spawn(async move {
            let _turn = turn;
            server.search().await
        });
        search.await.map_err(Error::unavailable)?
    }

    async fn search(&self) -> Result<Session> {
        let (host, address) = *self.findings.best.lock();
        let hosts = self.in_order((0..self.settings.hosts.len()).collect(), host);
        let attempts = hosts.into_iter().map(|at| self.connect_to_host(at, address));
        let found = self.choose(attempts.collect()).await;
        let (session, place) =
            found.map_err(|cause| Error::unavailable(format!("{self}: {cause}")))?;
        *self.findings.stand_in.lock() = session.is_stand_in().then_some(place);
        if session.is_best {
            *self.findings.best.lock() = place;
        }
        Ok(session)
    }

    fn in_order<T: PartialEq>(&self, mut items: Vec<T>, first: T) -> Vec<T> {
        match self.settings.shuffles {
            true => items.shuffle(&mut rand::rng()),
            false => items.sort_by_key(|item| *item != first),
        }
        items
    }

    async fn choose(
        &self,
        attempts: Vec<impl Future<Output = Result<Found, String>>>,
    ) -> Result<Found, String> {
        let (count, patience) = (attempts.len(), MAX_PATIENCE.min(self.settings.connect_wait / 2));
        let mut found = race::first_best(attempts, |found| found.0.is_best, patience).await?;
        if count > 1 {
            found.0.stand_in_unless_best();
        }
        Ok(found)
    }

    async fn connect_to_host(&self, at: usize, first: Option<IpAddr>) -> Result<Found, String> {
        let Settings { hosts, connect_wait: wait, hides_names, .. } = &self.settings;
        let attempt = |address| async move {
            let session = timeout(*wait, self.connect_to_address(at, address)).await;
            Ok((session.map_err(|_| format!("no answer within {wait:?}"))??, (at, address)))
        };
        let found = async {
            let addresses = timeout(*wait, addresses(&hosts[at])).await;
            let addresses = addresses.map_err(|_| format!("no address within {wait:?}"))??;
            self.choose(self.in_order(addresses, first).into_iter().map(attempt).collect()).await
        };
        found.await.map_err(|cause| match hosts.len() > 1 && !hides_names {
            true => format!("{}: {cause}", hosts[at]),
            false => cause,
        })
    }
}

/// A Unix socket has the one address `None`.
async fn addresses(host: &Host) -> Result<Vec<Option<IpAddr>>, String> {
    if host.is_socket() || host.address.is_some() {
        return Ok(vec![host.address]);
    }
    let found = tokio::net::lookup_host((&*host.name, host.port)).await;
    let found = found.map_err(|error| error.to_string())?;
    Ok(found.take(MAX_ADDRESSES).map(|address| Some(address.ip())).collect())
}
