//! The settings and the database that every check looks at.

use shorthop_domain::BaseUrl;
use shorthop_node::{Addresses, Instance};
use shorthop_storage::Store;

use crate::serve::Settings;

pub(super) struct Installation<'a> {
    pub(super) instance: &'a Instance,
    pub(super) settings: &'a Settings,
    pub(super) addresses: Addresses,
    pub(super) base_url: BaseUrl,
    /// Whether the server itself speaks TLS.
    pub(super) has_tls: bool,
    /// `None` if the database cannot be opened.
    pub(super) store: Option<Store>,
}

impl Installation<'_> {
    /// The instance's own addresses.
    pub(super) fn bases(&self) -> [&BaseUrl; 3] {
        [&self.addresses.short_base, &self.addresses.site_base, &self.base_url]
    }

    /// Whether any of them is meant for other machines.
    pub(super) fn is_public(&self) -> bool {
        self.bases().iter().any(|base| !base.is_loopback())
    }
}
