//! This node's copy of the certificates and challenges. A handshake reads it, and never the database.

use std::collections::HashMap;
use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::RwLock;
use rcgen::{CertificateParams, CustomExtension, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use sha2::{Digest, Sha256};
use shorthop_domain::DomainName;
use shorthop_storage::{
    CertificateCursor, CertificateRecord, CertificateState, Certificates, Domains, Store,
};
use tokio_util::task::AbortOnDropHandle;

/// The protocol that an authority asks for when it validates by TLS.
#[doc(hidden)]
pub const CHALLENGE_PROTOCOL: &[u8] = b"acme-tls/1";

pub(crate) const POLL_EVERY: Duration = Duration::from_millis(400);

/// The certificates that this node can present.
#[doc(hidden)]
pub struct Served {
    store: Store,
    names: RwLock<HashMap<DomainName, Entry>>,
}

struct Entry {
    state: CertificateState,
    key: Option<Arc<CertifiedKey>>,
    /// The key authorization, and the certificate that proves it.
    challenge: Option<(String, Arc<CertifiedKey>)>,
}

impl Served {
    /// Loads them all, and keeps them current for as long as the handle lives.
    pub async fn follow(
        store: Store,
    ) -> Result<(Arc<Self>, AbortOnDropHandle<()>), shorthop_storage::Error> {
        let served = Arc::new(Self { store, names: RwLock::default() });
        let mut cursor = served.catch_up(CertificateCursor::default()).await?;
        let follower = Arc::clone(&served);
        let task = tokio::spawn(async move {
            loop {
                tokio::time::sleep(POLL_EVERY).await;
                // Others log that the database is away. What is in memory is served meanwhile.
                cursor = follower.catch_up(cursor).await.unwrap_or(cursor);
            }
        });
        Ok((served, AbortOnDropHandle::new(task)))
    }

    /// What an authority that validates by HTTP expects for `token`, on the host that it named.
    pub fn key_authorization(&self, authority: &str, token: &str) -> Option<String> {
        let (all, name) =
            (self.names.read(), DomainName::in_authority(authority).to_ascii_lowercase());
        let (answer, _) = all.get(name.as_str())?.challenge.as_ref()?;
        (answer.split_once('.')?.0 == token).then(|| answer.clone())
    }

    pub(crate) fn with_state<T>(
        &self,
        name: &DomainName,
        read: impl FnOnce(Option<&CertificateState>) -> T,
    ) -> T {
        read(self.names.read().get(name).map(|entry| &entry.state))
    }

    async fn catch_up(
        &self,
        from: CertificateCursor,
    ) -> Result<CertificateCursor, shorthop_storage::Error> {
        let (records, cursor) = Certificates::of(&self.store).changes(from).await?;
        let is_whole = cursor.timeline != from.timeline;
        if is_whole || !records.is_empty() {
            let parse = || Vec::from_iter(records.into_iter().map(Entry::from));
            let Ok(entries) = tokio::task::spawn_blocking(parse).await else { return Ok(from) };
            let mut all = self.names.write();
            if is_whole {
                all.clear();
            }
            all.extend(entries.into_iter().map(|entry| (entry.state.name.clone(), entry)));
        }
        Ok(cursor)
    }
}

/// A name that has no certificate gets none, and nothing is ordered for it.
impl ResolvesServerCert for Served {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let (all, name) = (self.names.read(), hello.server_name()?);
        let entry = all.get(name)?;
        if hello.alpn().is_some_and(|protocols| protocols.eq([CHALLENGE_PROTOCOL])) {
            entry.challenge.as_ref().map(|(_, proof)| Arc::clone(proof))
        } else {
            // A domain that was removed keeps its certificate, but does not get the website under it.
            let is_ours = Domains::of(&self.store)
                .with_known(|known| known.get(name).is_some() || known.is_reserved(name));
            entry.key.clone().filter(|_| is_ours)
        }
    }
}

impl From<CertificateRecord> for Entry {
    fn from(CertificateRecord { state, challenge, pem }: CertificateRecord) -> Self {
        let key = pem.and_then(|(chain, key)| {
            let key = certified_key(&chain, &key);
            key.inspect_err(|why| tracing::error!(host = %state.name, "a stored {why}")).ok()
        });
        let challenge =
            challenge.and_then(|answer| Some((answer.clone(), proof(&state.name, &answer).ok()?)));
        Self { state, key, challenge }
    }
}

/// The parsers' own messages may quote the key.
pub(crate) fn certified_key(chain: &str, key: &str) -> Result<Arc<CertifiedKey>, &'static str> {
    let chain = CertificateDer::pem_slice_iter(chain.as_bytes()).collect::<Result<_, _>>();
    let both = chain.ok().zip(PrivateKeyDer::from_pem_slice(key.as_bytes()).ok());
    let (chain, key) = both.ok_or("certificate is not PEM")?;
    let certified = CertifiedKey::from_der(chain, key, &shorthop_tls::provider());
    certified.map(Arc::new).map_err(|_| "certificate does not go with its key")
}

/// The self-signed certificate of RFC 8737. Its critical extension would fail the usual checks.
fn proof(name: &DomainName, key_authorization: &str) -> Result<Arc<CertifiedKey>, Box<dyn Error>> {
    let (mut params, key) = (CertificateParams::new([name.to_string()])?, KeyPair::generate()?);
    let digest = Sha256::digest(key_authorization);
    params.custom_extensions.push(CustomExtension::new_acme_identifier(&digest));
    let chain = vec![params.self_signed(&key)?.into()];
    let signer = shorthop_tls::provider().key_provider.load_private_key(key.into())?;
    Ok(Arc::new(CertifiedKey::new(chain, signer)))
}

impl fmt::Debug for Served {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Served").field("names", &self.names.read().len()).finish()
    }
}
