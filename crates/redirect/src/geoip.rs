//! Countries from a MaxMind-format database, which is held in memory.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io};

use arc_swap::ArcSwap;
use maxminddb::PathElement::Key;
use maxminddb::{LookupResult, MaxMindDbError, PathElement, Reader};
use shorthop_domain::Country;

/// Several times the largest city database.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// Where a record has its country: in MaxMind's and DB-IP's files, and in ip-location-db's.
const LAYOUTS: [&[PathElement<'static>]; 2] =
    [&[Key("country"), Key("iso_code")], &[Key("country_code")]];

/// A file whose first networks have no country is about something else.
const NETWORKS_TRIED: usize = 1000;

/// A country database. Its clones share one copy.
#[doc(hidden)]
#[derive(Clone)]
pub struct GeoIp {
    path: PathBuf,
    database: Arc<ArcSwap<Database>>,
}

/// Why a file cannot be used.
#[doc(hidden)]
#[derive(Debug, thiserror::Error)]
pub enum GeoIpError {
    #[error("cannot read it: {0}")]
    Read(#[from] io::Error),
    #[error("it is not a regular file of at most 1 GiB")]
    NotAFile,
    #[error(
        "it is not a whole MaxMind-format (.mmdb) database; unpack a .gz or .tar.gz first ({0})"
    )]
    Format(#[from] MaxMindDbError),
    #[error("it is a database of the type {0:?}, which has no countries")]
    NoCountries(String),
}

struct Database {
    reader: Reader<Vec<u8>>,
    layout: &'static [PathElement<'static>],
}

impl GeoIp {
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, GeoIpError> {
        let path = path.into();
        Ok(Self { database: Arc::new(ArcSwap::from_pointee(Database::read(&path)?)), path })
    }

    /// Reads the file again. If that fails, what was read before stays in use.
    pub fn reload(&self) -> Result<(), GeoIpError> {
        self.database.store(Arc::new(Database::read(&self.path)?));
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn country_of(&self, address: IpAddr) -> Option<Country> {
        let database = self.database.load();
        country_in(&database.reader.lookup(address).ok()?, database.layout)
    }
}

impl Database {
    fn read(path: &Path) -> Result<Self, GeoIpError> {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
            return Err(GeoIpError::NotAFile);
        }
        let reader = Reader::from_source(fs::read(path)?)?;
        let mut layout = None;
        for network in reader.networks(Default::default())?.take(NETWORKS_TRIED) {
            let record = network?;
            layout =
                layout.or_else(|| LAYOUTS.into_iter().find(|it| country_in(&record, it).is_some()));
        }
        match layout {
            Some(layout) => Ok(Self { reader, layout }),
            None => Err(GeoIpError::NoCountries(reader.metadata().database_type.clone())),
        }
    }
}

fn country_in(record: &LookupResult<'_, Vec<u8>>, layout: &[PathElement<'_>]) -> Option<Country> {
    Country::parse(record.decode_path::<&str>(layout).ok()??.as_bytes())
}

impl fmt::Debug for GeoIp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("GeoIp").field(&self.path).finish()
    }
}
