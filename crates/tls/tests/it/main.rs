//! Trust roots, read from real files.
#![allow(clippy::unwrap_used)]

use std::env;
use std::process::Command;

use shorthop_tls::{Error, read_roots, system_roots};

fn certificate() -> String {
    rcgen::generate_simple_self_signed(["db.example.com".to_owned()]).unwrap().cert.pem()
}

fn count_roots(contents: &str) -> Result<usize, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    read_roots(&file).map(|roots| roots.len())
}

#[test]
fn a_bundle_reads_the_same_however_it_was_saved() {
    let (first, second) = (certificate(), certificate());
    let key = rcgen::KeyPair::generate().unwrap().serialize_pem();
    for bundle in [
        format!("{first}{second}"),
        format!("\u{feff}{first}\u{feff}{second}").replace('\n', "\r\n"),
        format!("# Staging\n{first}\n{key}{second}"),
    ] {
        assert_eq!(count_roots(&bundle).unwrap(), 2, "{bundle}");
    }
}

#[test]
fn a_useless_file_is_refused_with_its_cause() {
    assert!(matches!(count_roots("no certificate here"), Err(Error::NoCertificate(_))));
    assert!(matches!(count_roots(&certificate()[..200]), Err(Error::Malformed(..))));

    let folder = tempfile::tempdir().unwrap();
    let missing = read_roots(folder.path().join("absent.pem")).unwrap_err();
    assert!(missing.to_string().contains("absent.pem"), "{missing}");
}

#[test]
fn a_file_may_hold_16_mib() {
    let mut bundle = certificate();
    bundle += &"#".repeat((16 << 20) - bundle.len());
    assert_eq!(count_roots(&bundle).unwrap(), 1);
    assert!(matches!(count_roots(&(bundle + "#")), Err(Error::TooLarge(_))));
}

/// The roots load once in a process, so this test runs itself again for each case.
#[test]
fn system_roots_come_from_ssl_cert_file_and_may_be_none() {
    if let Ok(expected) = env::var("EXPECTED_ROOTS") {
        return assert_eq!(system_roots().len().to_string(), expected);
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("one.pem"), certificate()).unwrap();
    for (file, expected) in [("one.pem", "1"), ("absent.pem", "0")] {
        let child = Command::new(env::current_exe().unwrap())
            .arg("system_roots_come_from")
            .env_remove("SSL_CERT_DIR")
            .env("SSL_CERT_FILE", folder.path().join(file))
            .env("EXPECTED_ROOTS", expected)
            .output();
        let report = String::from_utf8(child.unwrap().stdout).unwrap();
        assert!(report.contains("ok. 1 passed"), "{report}");
    }
}
