//! Feeds on disk.

use std::fs;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use shorthop_blocklist::{Error, Fetched, Fetcher};
use tempfile::NamedTempFile;

use crate::changed;

async fn fetch(path: impl AsRef<Path>, previous: Option<&str>) -> Result<Fetched, Error> {
    Fetcher::new().fetch(&path.as_ref().to_str().unwrap().parse().unwrap(), previous).await
}

#[tokio::test]
async fn a_file_is_read_again_when_its_size_or_time_changes() {
    let file = NamedTempFile::new().unwrap();
    let mut previous = None;
    for (text, millis) in [("a.example.net\n", 1), ("b.example.net\n", 2), ("cc.example.net\n", 2)]
    {
        fs::write(&file, text).unwrap();
        file.as_file().set_modified(UNIX_EPOCH + Duration::from_millis(millis)).unwrap();
        let (found, validator) = changed(fetch(&file, previous.as_deref()).await);
        assert_eq!(found, text);
        assert!(matches!(fetch(&file, validator.as_deref()).await, Ok(Fetched::Unchanged)));
        previous = validator;
    }
    fs::write(&file, "").unwrap();
    assert!(matches!(fetch(&file, previous.as_deref()).await, Err(Error::Empty)));
}

#[tokio::test]
async fn a_missing_file_and_a_folder_are_errors() {
    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(fetch(folder.path().join("absent"), None).await, Err(Error::File(_))));
    let message = fetch(&folder, None).await.unwrap_err().to_string();
    assert_eq!(message, "cannot read the file: it is not a regular file");
}

#[tokio::test]
async fn a_file_may_be_128_mib() {
    // An archive's signature ends parsing at once, after the size has been accepted.
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, b"\x1f\x8b").unwrap();
    file.as_file().set_len(128 << 20).unwrap();
    assert!(matches!(fetch(&file, None).await, Err(Error::WrongFormat(_))));
    file.as_file().set_len((128 << 20) + 1).unwrap();
    assert!(matches!(fetch(&file, None).await, Err(Error::TooLarge(_))));
}
