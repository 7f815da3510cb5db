//! What a server's own certificate says.

use jiff::Timestamp;
use rustls::client::verify_server_name;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::server::ParsedCertificate;
use shorthop_domain::DomainName;
use x509_cert::Certificate;
use x509_cert::der::Decode;

/// The first certificate of a chain.
#[doc(hidden)]
#[derive(Debug)]
pub struct Leaf {
    pub not_before: Timestamp,
    pub not_after: Timestamp,
    der: CertificateDer<'static>,
}

impl Leaf {
    /// `None` if the chain is empty, or its first certificate cannot be read.
    pub fn of(chain: &[CertificateDer<'static>]) -> Option<Self> {
        let der = chain.first()?.clone();
        let validity = Certificate::from_der(&der).ok()?.tbs_certificate.validity;
        let [not_before, not_after] = [validity.not_before, validity.not_after]
            .map(|time| Timestamp::try_from(time.to_system_time()).unwrap_or(Timestamp::MAX));
        Some(Self { not_before, not_after, der })
    }

    /// Whether a client would take it for `name`.
    pub fn covers(&self, name: &DomainName) -> bool {
        let parsed = ParsedCertificate::try_from(&self.der).ok();
        let both = parsed.zip(ServerName::try_from(name.as_str()).ok());
        both.is_some_and(|(certificate, name)| verify_server_name(&certificate, &name).is_ok())
    }
}
