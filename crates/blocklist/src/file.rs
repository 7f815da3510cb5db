//! Reads a feed from disk.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::time::UNIX_EPOCH;

use crate::Error;
use crate::body::Body;

/// Reads the file, or returns `None` if it is as `previous` describes it.
pub(crate) fn read(
    path: &Path,
    previous: Option<&str>,
    max_bytes: u64,
) -> Result<Option<Body>, Error> {
    let before = fs::metadata(path).map_err(Error::File)?;
    if !before.is_file() {
        // Opening a pipe would block a thread until someone writes to it.
        return Err(Error::File(io::Error::other("it is not a regular file")));
    }
    if before.len() > max_bytes {
        return Err(Error::TooLarge(max_bytes));
    }
    let validator = stamp(&before);
    if previous.is_some() && previous == validator.as_deref() {
        return Ok(None);
    }
    let file = File::open(path).map_err(Error::File)?;
    let mut bytes = Vec::with_capacity(usize::try_from(before.len()).unwrap_or(0));
    (&file).take(before.len()).read_to_end(&mut bytes).map_err(Error::File)?;
    if stamp(&file.metadata().map_err(Error::File)?) != validator {
        return Err(Error::Incomplete("the file changed while it was being read".into()));
    }
    Ok(Some(Body { bytes, validator }))
}

fn stamp(metadata: &Metadata) -> Option<String> {
    let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(format!("{} {}", metadata.len(), modified.as_nanos()))
}
