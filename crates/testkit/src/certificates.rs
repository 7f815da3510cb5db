//! A certificate authority that exists for one test.

use std::error::Error;
use std::fs;
use std::path::PathBuf;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose, PKCS_ECDSA_P256_SHA256, PKCS_RSA_SHA256, SigningKey,
};
use x509_cert::der::asn1::BitString;
use x509_cert::der::{Decode, Encode};

use crate::watchdog::Watchdog;

/// A fresh authority and one server certificate signed by it.
#[derive(Debug)]
pub struct Certificates {
    ca: String,
    cert: String,
    key: String,
    files: Watchdog,
}

/// Certificates as people make them by hand, with one name as their common name.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub enum CertificateKind {
    /// X.509 version 1 with an RSA key, which `openssl x509 -req` makes before OpenSSL 3.2.
    Version1,
    /// Version 3, with no alternative names.
    CommonNameOnly,
    /// Its own authority, which `openssl req -x509` makes.
    SelfSigned,
    /// Its own authority, and out of date.
    Expired,
}

impl Certificates {
    /// Issues a P-256 certificate for `names`, which are host names or IP addresses.
    pub fn new(names: &[&str]) -> Self {
        Self::written(Self::issue(names))
    }

    /// Issues a certificate of `kind` for `name`.
    #[doc(hidden)]
    pub fn of_kind(kind: CertificateKind, name: &str) -> Self {
        Self::written(Self::issue_by_hand(kind, name))
    }

    fn written(issued: Result<Self, Box<dyn Error>>) -> Self {
        let issued = issued.expect("cannot issue a certificate");
        for (path, pem) in [
            (issued.ca_path(), &issued.ca),
            (issued.cert_path(), &issued.cert),
            (issued.key_path(), &issued.key),
        ] {
            fs::write(path, pem).expect("cannot write a PEM file");
        }
        issued
    }

    /// The authority's certificate, for clients to trust.
    pub fn ca_pem(&self) -> &str {
        &self.ca
    }

    /// The server's certificate.
    pub fn cert_pem(&self) -> &str {
        &self.cert
    }

    /// The server's private key.
    pub fn key_pem(&self) -> &str {
        &self.key
    }

    /// A file holding [`Self::ca_pem`].
    pub fn ca_path(&self) -> PathBuf {
        self.files.folder().join("ca.pem")
    }

    /// A file holding [`Self::cert_pem`].
    pub fn cert_path(&self) -> PathBuf {
        self.files.folder().join("cert.pem")
    }

    /// A file holding [`Self::key_pem`].
    pub fn key_path(&self) -> PathBuf {
        self.files.folder().join("key.pem")
    }

    fn issue(names: &[&str]) -> Result<Self, Box<dyn Error>> {
        let authority = authority()?;
        let names: Vec<_> = names.iter().map(ToString::to_string).collect();
        let mut leaf = CertificateParams::new(names)?;
        leaf.distinguished_name.push(DnType::CommonName, "Shorthop test server");
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        Ok(Self {
            ca: authority.pem(),
            cert: leaf.signed_by(&key, &authority)?.pem(),
            key: key.serialize_pem(),
            files: Watchdog::start(),
        })
    }

    fn issue_by_hand(kind: CertificateKind, name: &str) -> Result<Self, Box<dyn Error>> {
        let (authority, mut leaf) = (authority()?, CertificateParams::default());
        leaf.distinguished_name.push(DnType::CommonName, name);
        let key = match kind {
            CertificateKind::Version1 => KeyPair::generate_for(&PKCS_RSA_SHA256)?,
            _ => KeyPair::generate()?,
        };
        let (ca, cert) = match kind {
            CertificateKind::Version1 => {
                let signed = leaf.signed_by(&key, &authority)?;
                (authority.pem(), as_version_1(signed.der(), authority.key())?)
            }
            CertificateKind::CommonNameOnly => {
                leaf.is_ca = IsCa::ExplicitNoCa;
                (authority.pem(), leaf.signed_by(&key, &authority)?.pem())
            }
            CertificateKind::SelfSigned | CertificateKind::Expired => {
                leaf.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
                if kind == CertificateKind::Expired {
                    leaf.not_after = rcgen::date_time_ymd(2001, 1, 1);
                }
                let own = leaf.self_signed(&key)?.pem();
                (own.clone(), own)
            }
        };
        Ok(Self { ca, cert, key: key.serialize_pem(), files: Watchdog::start() })
    }
}

fn authority() -> Result<CertifiedIssuer<'static, KeyPair>, rcgen::Error> {
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "Shorthop test authority");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    CertifiedIssuer::self_signed(authority, KeyPair::generate()?)
}

/// rcgen makes only version 3, so the certificate is changed and signed again.
fn as_version_1(der: &[u8], signer: &KeyPair) -> Result<String, Box<dyn Error>> {
    let mut certificate = x509_cert::Certificate::from_der(der)?;
    certificate.tbs_certificate.version = x509_cert::Version::V1;
    certificate.tbs_certificate.extensions = None;
    let signature = signer.sign(&certificate.tbs_certificate.to_der()?)?;
    certificate.signature = BitString::from_bytes(&signature)?;
    Ok(pem::encode(&pem::Pem::new("CERTIFICATE", certificate.to_der()?)))
}
