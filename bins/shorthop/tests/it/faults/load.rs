//! Clients that keep sending while a fault happens, and note what they were told.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::json;
use shorthop_testkit::{HttpClient, Process, Reply, eventually};

use super::pair::destination;

pub(super) const CLIENTS: u64 = 4;
/// Leaves the servers some of a small machine.
const PAUSE: Duration = Duration::from_millis(2);

pub(super) struct Load {
    shared: Arc<Shared>,
    clients: Vec<JoinHandle<Vec<io::Result<Reply>>>>,
}

#[derive(Default)]
struct Shared {
    next: AtomicU64,
    successes: AtomicU64,
    stop: AtomicBool,
}

pub(super) struct Outcome {
    pub(super) replies: Vec<Reply>,
    /// Requests that the server may have seen, and did not answer.
    pub(super) unanswered: u64,
}

impl Load {
    pub(super) fn clicking(server: &Process, code: &str) -> Self {
        let path = format!("/{code}");
        Self::of(server, move |client, _| client.try_get(&path))
    }

    pub(super) fn creating(server: &Process) -> Self {
        Self::of(server, |client, number| {
            client.try_post("/v1/links", &json!({ "url": destination(&format!("n{number}")) }))
        })
    }

    fn of(
        server: &Process,
        send: impl Fn(&mut HttpClient, u64) -> io::Result<Reply> + Clone + Send + 'static,
    ) -> Self {
        let shared = Arc::<Shared>::default();
        let start = |_| {
            let (shared, send) = (Arc::clone(&shared), send.clone());
            let mut client = server.client().like_a_browser();
            thread::spawn(move || {
                let mut results = Vec::new();
                while !shared.stop.load(Relaxed) {
                    let result = send(&mut client, shared.next.fetch_add(1, Relaxed));
                    let succeeded = result.as_ref().is_ok_and(|reply| reply.status < 400);
                    shared.successes.fetch_add(succeeded.into(), Relaxed);
                    results.push(result);
                    thread::sleep(PAUSE);
                }
                results
            })
        };
        Self { clients: (0..CLIENTS).map(start).collect(), shared }
    }

    pub(super) fn successes(&self) -> u64 {
        self.shared.successes.load(Relaxed)
    }

    #[track_caller]
    pub(super) fn await_more(&self, successes: u64) {
        let goal = self.successes() + successes;
        eventually("more requests to succeed", || self.successes() >= goal);
    }

    pub(super) fn stop(mut self) -> Outcome {
        self.shared.stop.store(true, Relaxed);
        let mut outcome = Outcome { replies: Vec::new(), unanswered: 0 };
        for result in self.clients.drain(..).flat_map(|client| client.join().unwrap()) {
            match result {
                Ok(reply) => outcome.replies.push(reply),
                Err(error) if error.kind() == io::ErrorKind::ConnectionRefused => {}
                Err(_) => outcome.unanswered += 1,
            }
        }
        outcome
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.shared.stop.store(true, Relaxed);
    }
}

impl Outcome {
    /// How many replies there were, all of which must have `status`.
    #[track_caller]
    pub(super) fn all(&self, status: u16) -> u64 {
        self.replies.iter().for_each(|reply| assert_eq!(reply.status, status, "{reply:?}"));
        self.replies.len() as u64
    }

    /// Follows every link that was acknowledged.
    #[track_caller]
    pub(super) fn assert_links_work_on(&self, server: &Process) {
        let mut client = server.client();
        for link in self.replies.iter().filter(|reply| reply.status == 201).map(Reply::json) {
            let reply = client.get(&format!("/{}", link["code"].as_str().unwrap()));
            assert_eq!((reply.status, reply.header("location")), (302, link["url"].as_str()));
        }
    }
}
