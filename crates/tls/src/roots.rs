//! Where trusted authorities come from: the system, or a PEM file.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::{self, PemObject};

/// A whole system bundle is about a fiftieth of this.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// Why a file of trust roots cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file could not be read.
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    /// The file is over 16 MiB.
    #[error("{} is over {} MiB, too large for certificates", .0.display(), MAX_FILE_BYTES >> 20)]
    TooLarge(PathBuf),
    /// A PEM section is damaged.
    #[error("{} is not valid PEM: {}", .0.display(), .1)]
    Malformed(PathBuf, pem::Error),
    /// The file holds no certificate that can serve as a root.
    #[error("{} holds no usable PEM certificate", .0.display())]
    NoCertificate(PathBuf),
}

/// The authorities this machine trusts, or those in `SSL_CERT_FILE` and `SSL_CERT_DIR` if set.
///
/// The first call reads them from disk, so it blocks. A machine with none gets a warning and an
/// empty store: what needs no TLS keeps working.
pub fn system_roots() -> Arc<RootCertStore> {
    static ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
        let found = rustls_native_certs::load_native_certs();
        for error in &found.errors {
            tracing::warn!(%error, "some of the system's trust roots could not be read");
        }
        let roots = store_of(found.certs);
        if roots.is_empty() {
            tracing::warn!(
                "no trust roots found, so outgoing TLS will fail; \
                 install ca-certificates or set SSL_CERT_FILE"
            );
        }
        Arc::new(roots)
    });
    Arc::clone(&ROOTS)
}

/// Reads the certificates of a PEM file of at most 16 MiB, ignoring its other sections.
pub fn read_roots(path: impl AsRef<Path>) -> Result<RootCertStore, Error> {
    let roots = store_of(read_certificates(&path)?);
    if roots.is_empty() { Err(Error::NoCertificate(path.as_ref().into())) } else { Ok(roots) }
}

/// The certificates that [`read_roots`] reads, as they are. There is at least one.
#[doc(hidden)]
pub fn read_certificates(path: impl AsRef<Path>) -> Result<Vec<CertificateDer<'static>>, Error> {
    let path = path.as_ref();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::Unreadable(path.into(), cause))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::TooLarge(path.into()));
    }
    // A byte-order mark would hide the BEGIN line after it, and joined files hold several.
    let text = String::from_utf8_lossy(&bytes).replace('\u{feff}', "");
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(text.as_bytes())
        .collect::<Result<_, _>>()
        .map_err(|cause| Error::Malformed(path.into(), cause))?;
    if certificates.is_empty() { Err(Error::NoCertificate(path.into())) } else { Ok(certificates) }
}

/// Bundles often hold an ancient certificate or two, which must not spoil the rest.
fn store_of(certificates: Vec<CertificateDer<'static>>) -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    roots
}
