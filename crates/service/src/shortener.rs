//! Putting a [`Shortener`] together.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use shorthop_domain::{BaseUrl, Destination};
use shorthop_expander::Expander;
use shorthop_ratelimit::Limiter;
use shorthop_storage::{Domains, Store};

use crate::authenticate::MarkedKeys;
use crate::error::Result;
use crate::jobs::Health;
use crate::lists::SharedLists;
use crate::metrics::Metrics;
use crate::queues::Queues;
use crate::safety_check::SafetyCheck;
use crate::{JobOptions, Limits};

/// The use cases of a URL shortener. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Shortener(pub(crate) Arc<Parts>);

/// The options of a [`Shortener`].
#[derive(Debug)]
#[must_use]
pub struct Builder(Parts);

#[derive(Debug)]
pub(crate) struct Parts {
    pub(crate) store: Store,
    pub(crate) short_base: BaseUrl,
    pub(crate) limits: Option<Limits>,
    pub(crate) limiter: Limiter,
    pub(crate) anonymous: bool,
    pub(crate) signup: bool,
    pub(crate) marked_keys: MarkedKeys,
    pub(crate) expander: Expander,
    pub(crate) expansions: shorthop_shares::Shares,
    pub(crate) blocklist: SharedLists,
    pub(crate) safety_check: Option<SafetyCheck>,
    pub(crate) queues: Queues,
    pub(crate) job_health: Health,
    pub(crate) metrics: Metrics,
    /// As the jobs were started with.
    pub(crate) stats_days: AtomicU32,
    /// Set once new links are recorded, which only the jobs make use of.
    pub(crate) sender_salt: OnceLock<i64>,
}

impl Shortener {
    /// A shortener whose links begin with `short_base`, with the default limits kept in memory.
    pub fn builder(store: Store, short_base: BaseUrl) -> Builder {
        Builder(Parts {
            store,
            short_base,
            limits: Some(Limits::default()),
            limiter: Limiter::memory(),
            anonymous: true,
            signup: false,
            marked_keys: MarkedKeys::default(),
            expander: Expander::new(),
            expansions: shorthop_shares::Shares::new(Expander::SLOTS),
            blocklist: SharedLists::default(),
            safety_check: None,
            queues: Queues::default(),
            job_health: Health::default(),
            metrics: Metrics::default(),
            stats_days: JobOptions::default().stats_days.into(),
            sender_salt: OnceLock::new(),
        })
    }

    /// The database.
    pub fn store(&self) -> &Store {
        &self.0.store
    }

    /// What short links begin with.
    pub fn short_base(&self) -> &BaseUrl {
        &self.0.short_base
    }

    /// The limits in effect, if they are on.
    pub fn limits(&self) -> Option<&Limits> {
        self.0.limits.as_ref()
    }

    /// Whether links can be created without a key.
    pub fn allows_anonymous(&self) -> bool {
        self.0.anonymous
    }

    /// Whether anyone can ask for an account.
    #[doc(hidden)]
    pub fn takes_signups(&self) -> bool {
        self.0.signup
    }

    /// For how many days the detail of clicks is kept.
    #[doc(hidden)]
    pub fn stats_days(&self) -> u32 {
        self.0.stats_days.load(Ordering::Relaxed)
    }
}

impl Builder {
    /// Changes the limits, or with `None` switches them all off.
    pub fn limits(self, limits: Option<Limits>) -> Self {
        Self(Parts { limits, ..self.0 })
    }

    /// Where allowances are counted: in Redis, to share them between nodes.
    pub fn limiter(self, limiter: Limiter) -> Self {
        Self(Parts { limiter, ..self.0 })
    }

    /// With `false`, creating a link needs a key.
    pub fn anonymous(self, anonymous: bool) -> Self {
        Self(Parts { anonymous, ..self.0 })
    }

    /// With `true`, anyone can ask for an account.
    #[doc(hidden)]
    pub fn signup(self, signup: bool) -> Self {
        Self(Parts { signup, ..self.0 })
    }

    /// What follows redirect chains, and calls webhooks.
    pub fn expander(self, expander: Expander) -> Self {
        Self(Parts { expander, ..self.0 })
    }

    /// Your own check of each URL that a link is about to be given, besides the blocklist and the
    /// operator's rules. With `false` the URL is refused as `unsafe_destination`, whoever asks.
    ///
    /// It has 5 seconds, after which the request fails as `overloaded`. It is not asked about the
    /// links that exist, nor by any other process on the same database.
    pub fn safety_check<F>(self, is_safe: impl Fn(Destination) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = bool> + Send + 'static,
    {
        let check = SafetyCheck(Box::new(move |destination| Box::pin(is_safe(destination))));
        Self(Parts { safety_check: Some(check), ..self.0 })
    }

    /// Loads the blocklist and the branded domains from the database.
    /// [`Shortener::start_jobs`] keeps them current.
    pub async fn build(self) -> Result<Shortener> {
        self.0.blocklist.refresh(&self.0.store).await?;
        Domains::of(&self.0.store).reserve(&[&self.0.short_base]).await?;
        Ok(Shortener(Arc::new(self.0)))
    }
}
