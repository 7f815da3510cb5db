//! The names that are to have a certificate, and which of them are due for an order.

use std::sync::Arc;

use shorthop_domain::DomainName;
use shorthop_storage::{Domains, Store};

use crate::{Authority, Served, schedule};

/// Keeps a certificate current for each of the instance's own names and each branded domain.
#[doc(hidden)]
#[derive(Debug)]
pub struct Issuer {
    pub store: Store,
    pub served: Arc<Served>,
    pub authority: Authority,
    pub own_names: Vec<DomainName>,
    /// Whether the servers listen for plain HTTP, and so can be validated by it too.
    pub has_http: bool,
}

impl Issuer {
    /// Gives `each` every name that is to have a certificate.
    pub(crate) fn for_each_name(&self, each: impl FnMut(&DomainName)) {
        let known = Domains::of(&self.store).known();
        self.own_names.iter().chain(known.iter().map(|domain| &domain.name)).for_each(each);
    }

    /// The names to order for, and whether each was refused last time. A name that is in use goes
    /// before a new one, and one with few failures before one with many.
    pub(crate) fn due(&self, is_paused: bool) -> Vec<(bool, DomainName)> {
        let (mut due, now) = (Vec::new(), self.store.now());
        self.for_each_name(|name| {
            self.served.with_state(name, |state| {
                let waits = is_paused && state.is_some_and(|it| it.error.is_some());
                if !waits && schedule::is_due(state, &self.authority.directory, now) {
                    let is_new = state.is_none_or(|it| it.expires_at.is_none())
                        && !self.own_names.contains(name);
                    let (failures, since) = state.map_or((0, now), |it| (it.failures, it.due_at));
                    due.push((failures > 0, (is_new, failures, since), name.clone()));
                }
            });
        });
        due.sort_unstable();
        due.into_iter().map(|(is_retry, _, name)| (is_retry, name)).collect()
    }
}
