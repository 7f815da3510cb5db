//! A certificate authority that exists for one test.

use std::fs;
use std::path::PathBuf;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};

use crate::watchdog::Watchdog;

/// A fresh authority and one server certificate signed by it.
#[derive(Debug)]
pub struct Certificates {
    ca: String,
    cert: String,
    key: String,
    files: Watchdog,
}

impl Certificates {
    /// Issues a certificate for `names`, which are host names or IP addresses.
    pub fn new(names: &[&str]) -> Self {
        let issued = Self::issue(names).expect("cannot issue a certificate");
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

    fn issue(names: &[&str]) -> Result<Self, rcgen::Error> {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "Shorthop test authority");
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let names: Vec<_> = names.iter().map(ToString::to_string).collect();
        let mut leaf = CertificateParams::new(names)?;
        leaf.distinguished_name.push(DnType::CommonName, "Shorthop test server");
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        Ok(Self {
            ca: authority.pem(),
            cert: leaf.signed_by(&key, &authority)?.pem(),
            key: key.serialize_pem(),
            files: Watchdog::start(),
        })
    }
}
