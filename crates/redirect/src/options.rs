//! The settings of the short-link host.

use clap::builder::{PathBufValueParser, TypedValueParser};
use http::HeaderName;

use crate::GeoIp;

const CACHE_MB: u32 = 128;
const DETAIL_ROWS_PER_DAY: u32 = 1_500_000;

/// The settings of the short-link host. They are flags too.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
#[group(id = "redirect_options")]
#[non_exhaustive]
pub struct Options {
    /// The most memory for cached links, in MiB; 0 switches the cache off
    #[arg(long, env = "SHORTHOP_CACHE_MB", value_name = "MIB", default_value_t = CACHE_MB)]
    pub cache_mb: u32,

    /// The header in which a trusted proxy gives the visitor's country, such as CF-IPCountry
    #[arg(long, env = "SHORTHOP_COUNTRY_HEADER", value_name = "NAME")]
    pub country_header: Option<HeaderName>,

    /// A MaxMind-format database that gives visitors' countries; it is read again on SIGHUP
    #[doc(hidden)]
    #[arg(long, env = "SHORTHOP_GEOIP", value_name = "FILE")]
    #[arg(value_parser = PathBufValueParser::new().try_map(GeoIp::open))]
    pub geoip: Option<GeoIp>,

    /// The most new rows of click detail that this server adds in a day; one client gets half
    #[arg(long, env = "SHORTHOP_DETAIL_ROWS_PER_DAY", value_name = "COUNT")]
    #[arg(default_value_t = DETAIL_ROWS_PER_DAY)]
    pub detail_rows_per_day: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            cache_mb: CACHE_MB,
            country_header: None,
            geoip: None,
            detail_rows_per_day: DETAIL_ROWS_PER_DAY,
        }
    }
}
