//! Checking a server's certificate. Those that `openssl` makes by default are of kinds that the web
//! has retired, and that rustls does not read by itself.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{NameConstraints, SubjectAltName};
use x509_cert::spki::SubjectPublicKeyInfoOwned;
use x509_cert::{Certificate, TbsCertificate, Version};

#[derive(Debug)]
pub(super) struct Roots {
    store: Arc<RootCertStore>,
    /// The root file's certificates. The system's roots have none.
    in_file: Vec<CertificateDer<'static>>,
}

/// Checks the chain if there are roots, the name if asked, and always that the server has the key.
#[derive(Debug)]
pub(super) struct Verifier {
    roots: Option<Roots>,
    check_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Roots {
    pub(super) fn system() -> Self {
        Self { store: shorthop_tls::system_roots(), in_file: Vec::new() }
    }

    pub(super) fn read(file: &Path) -> Result<Self, shorthop_tls::Error> {
        let store = Arc::new(shorthop_tls::read_roots(file)?);
        Ok(Self { store, in_file: shorthop_tls::read_certificates(file)? })
    }

    /// A public authority vouches for no common name, and constraints on names do not reach it.
    fn vouch_for_common_names(&self, intermediates: &[CertificateDer<'_>]) -> bool {
        let is_unconstrained =
            |it| contents(it).is_ok_and(|it| it.filter::<NameConstraints>().next().is_none());
        !self.in_file.is_empty()
            && self.store.roots.iter().all(|root| root.name_constraints.is_none())
            && intermediates.iter().all(is_unconstrained)
    }
}

impl Verifier {
    pub(super) fn new(roots: Option<Roots>, check_name: bool) -> Self {
        let algorithms = shorthop_tls::provider().signature_verification_algorithms;
        Self { roots, check_name, algorithms }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(leaf);
        if roots.in_file.iter().any(|trusted| trusted == leaf) {
            check_dates(&contents(leaf)?, now)?;
        } else {
            let parsed = parsed.as_ref().map_err(|error| explain(leaf, error))?;
            let (store, algorithms) = (&roots.store, self.algorithms.all);
            verify_server_cert_signed_by_trust_anchor(
                parsed,
                store,
                intermediates,
                now,
                algorithms,
            )
            .map_err(|error| explain(leaf, &error))?;
        }
        if self.check_name {
            let listed = match parsed {
                Ok(parsed) => verify_server_name(&parsed, name),
                Err(_) => Err(CertificateError::NotValidForName.into()),
            };
            if listed.is_err()
                && !(roots.vouch_for_common_names(intermediates)
                    && has_common_name(&contents(leaf)?, name))
            {
                listed?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if ParsedCertificate::try_from(leaf).is_ok() {
            return crypto::verify_tls12_signature(message, leaf, signed, &self.algorithms);
        }
        // rustls has no function for a bare key under TLS 1.2.
        let SubjectPublicKeyInfoOwned { algorithm, subject_public_key: key } =
            contents(leaf)?.subject_public_key_info;
        let key_kind = [encoded(&algorithm.oid)?, encoded(&algorithm.parameters)?].concat();
        let schemes = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let is_valid = schemes.flat_map(|(_, algorithms)| *algorithms).any(|algorithm| {
            *algorithm.public_key_alg_id() == *key_kind
                && algorithm.verify_signature(key.raw_bytes(), message, signed.signature()).is_ok()
        });
        is_valid
            .then(HandshakeSignatureValid::assertion)
            .ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if ParsedCertificate::try_from(leaf).is_ok() {
            return crypto::verify_tls13_signature(message, leaf, signed, &self.algorithms);
        }
        let key = encoded(&contents(leaf)?.subject_public_key_info)?.into();
        crypto::verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn contents(certificate: &CertificateDer<'_>) -> Result<TbsCertificate, Error> {
    let certificate = Certificate::from_der(certificate);
    Ok(certificate.map_err(|_| CertificateError::BadEncoding)?.tbs_certificate)
}

fn encoded(value: &impl Encode) -> Result<Vec<u8>, Error> {
    Ok(value.to_der().map_err(|_| CertificateError::BadEncoding)?)
}

fn check_dates(certificate: &TbsCertificate, now: UnixTime) -> Result<(), CertificateError> {
    let dates = [certificate.validity.not_before, certificate.validity.not_after];
    match dates.map(|date| date.to_unix_duration().as_secs()) {
        [start, _] if now.as_secs() < start => Err(CertificateError::NotValidYet),
        [_, end] if now.as_secs() > end => Err(CertificateError::Expired),
        _ => Ok(()),
    }
}

/// As in libpq, the common name counts only if no alternative name is of the same kind as `name`.
fn has_common_name(certificate: &TbsCertificate, name: &ServerName<'_>) -> bool {
    let Ok(alternatives) = certificate.get::<SubjectAltName>() else { return false };
    let is_address = matches!(name, ServerName::IpAddress(_));
    let is_of_same_kind = |alternative: GeneralName| match alternative {
        GeneralName::DnsName(_) => !is_address,
        GeneralName::IpAddress(_) => is_address,
        _ => false,
    };
    if alternatives.into_iter().flat_map(|(_, names)| names.0).any(is_of_same_kind) {
        return false;
    }
    let mut attributes = certificate.subject.0.iter().flat_map(|part| part.0.iter());
    let Some(common) = attributes.find(|attribute| attribute.oid == COMMON_NAME) else {
        return false;
    };
    let name = name.to_str();
    let wildcard = name.split_once('.').filter(|_| !is_address).map(|it| format!("*.{}", it.1));
    let mut accepted = [name.into_owned()].into_iter().chain(wildcard);
    accepted.any(|it| it.as_bytes().eq_ignore_ascii_case(common.value.value()))
}

/// Says what to do about a certificate that `psql` may well accept.
fn explain(leaf: &CertificateDer<'_>, error: &Error) -> Error {
    let cause = match (contents(leaf), error) {
        (Ok(leaf), _) if leaf.version == Version::V1 => "it is of X.509 version 1".to_owned(),
        (Ok(leaf), _) if leaf.issuer == leaf.subject => "it is self-signed".to_owned(),
        (
            _,
            Error::InvalidCertificate(
                cause @ (CertificateError::Other(_)
                | CertificateError::UnsupportedSignatureAlgorithmContext { .. }),
            ),
        ) => cause.to_string(),
        _ => return error.clone(),
    };
    Error::General(format!(
        "the server's certificate cannot be verified: {cause}. Issue one with a subjectAltName, \
         or add this very certificate to the file that sslrootcert names"
    ))
}

#[cfg(test)]
mod tests {
    use rustls::pki_types::PrivateKeyDer;
    use rustls::pki_types::pem::PemObject;
    use rustls::sign::{CertifiedKey, SingleCertAndKey};
    use rustls::{
        ClientConfig, ClientConnection, Connection, ServerConfig, ServerConnection,
        SupportedProtocolVersion,
    };
    use shorthop_testkit::{CertificateKind, Certificates};

    use super::*;

    /// A handshake with a server that shows the trusted certificate of `shown`, and has `key`.
    fn handshake(
        shown: &Certificates,
        key: &str,
        version: &'static SupportedProtocolVersion,
    ) -> Result<(), Error> {
        let provider = shorthop_tls::provider();
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).unwrap();
        let chain = shorthop_tls::read_certificates(shown.cert_path()).unwrap();
        let pair = CertifiedKey::new(chain, provider.key_provider.load_private_key(key)?);
        let server = ServerConfig::builder_with_provider(Arc::clone(&provider))
            .with_protocol_versions(&[version])?
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(pair)));
        let verifier = Verifier::new(Some(Roots::read(&shown.cert_path()).unwrap()), true);
        let mut client = shorthop_tls::client_config(Arc::new(RootCertStore::empty()));
        ClientConfig::dangerous(&mut client).set_certificate_verifier(Arc::new(verifier));

        let name = "localhost".try_into().unwrap();
        let mut from = Connection::from(ClientConnection::new(Arc::new(client), name)?);
        let mut to = Connection::from(ServerConnection::new(Arc::new(server))?);
        while from.wants_write() {
            let mut bytes = Vec::new();
            from.write_tls(&mut bytes).unwrap();
            let mut bytes = &bytes[..];
            while !bytes.is_empty() {
                to.read_tls(&mut bytes).unwrap();
                to.process_new_packets()?;
            }
            std::mem::swap(&mut from, &mut to);
        }
        assert!(!from.is_handshaking() && !to.is_handshaking());
        Ok(())
    }

    #[test]
    fn a_certificate_of_version_1_is_no_use_without_its_key() {
        let [ours, other] =
            [(); 2].map(|()| Certificates::of_kind(CertificateKind::Version1, "localhost"));
        for version in rustls::ALL_VERSIONS {
            assert_eq!(handshake(&ours, ours.key_pem(), version), Ok(()));
            let refusal = Err(CertificateError::BadSignature.into());
            assert_eq!(handshake(&ours, other.key_pem(), version), refusal);
        }
    }
}
