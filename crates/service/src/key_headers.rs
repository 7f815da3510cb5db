//! Which of a request's headers holds its key.

use std::net::IpAddr;

use shorthop_domain::ApiKey;

use crate::error::Result;
use crate::{Caller, Shortener};

/// The other header in which clients send a key.
#[doc(hidden)]
pub const API_KEY_HEADER: &str = "x-api-key";

impl Shortener {
    /// Identifies a caller by its `Authorization` header and its `X-Api-Key` headers.
    ///
    /// A gateway in front may use either for a secret of its own. So `X-Api-Key` counts only with
    /// our keys' prefix, and then yields only to an `Authorization` that has the prefix too.
    #[doc(hidden)]
    pub async fn authenticate_headers(
        &self,
        address: IpAddr,
        authorization: Option<&[u8]>,
        api_keys: &[&[u8]],
    ) -> Result<Caller> {
        match api_keys.iter().find_map(|header| our_key_in(header)) {
            Some(key) if authorization.and_then(our_key_in).is_none() => {
                self.authenticate(address, Some(&key)).await
            }
            _ => self.authenticate_bearer(address, authorization).await,
        }
    }
}

/// A value with our prefix, alone or after `Bearer`. It may be cut short, and is then a wrong key.
fn our_key_in(header: &[u8]) -> Option<String> {
    let header = String::from_utf8_lossy(header.trim_ascii());
    let key = match header.split_once([' ', '\t']) {
        Some((scheme, key)) if scheme.trim_end_matches(':').eq_ignore_ascii_case("bearer") => key,
        _ => &header,
    };
    ApiKey::has_prefix(key).then(|| key.to_owned())
}
