//! One entry, a host or a URL, in the form that is stored and compared.

use std::net::{IpAddr, Ipv4Addr};

use shorthop_domain::Host;
use url::{Position, Url};

use crate::page::Page;
use crate::shared_hosts::is_shared;

/// Hands what `word` lists, if anything, to `list`. Returns whether it is a host or a URL.
pub(crate) fn read(word: &str, list: &mut impl FnMut(&str)) -> bool {
    let name = word.split_once('#').map_or(word, |(name, _comment)| name);
    let name = name.strip_prefix('.').unwrap_or(name);
    let host = match name.parse::<IpAddr>() {
        Ok(address) if !shorthop_domain::is_public(address) => return true,
        Err(_) if name.contains(['/', ':']) => return read_url(word, list).is_some(),
        // Browsers read `1700000000` and `2.1` as addresses, but here they are stray numbers.
        Err(_) if name.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') => return false,
        _ => Host::parse(name),
    };
    host.inspect(|host| {
        if !is_shared(host.as_str()) {
            list(host.as_str());
        }
    })
    .is_ok()
}

fn read_url(word: &str, list: &mut impl FnMut(&str)) -> Option<()> {
    let url = match word.split_once('/') {
        Some((scheme, _)) if scheme.ends_with(':') => Url::parse(word),
        Some((start, bits)) if is_address_range(start, bits) => return None,
        Some((start, "32")) if start.parse::<Ipv4Addr>().is_ok() => {
            Url::parse(&format!("https://{start}"))
        }
        // Without a scheme, these are a mail address and a time of day.
        _ if word.split('/').next().is_some_and(|start| start.contains('@')) => return None,
        _ if !word.contains(['.', '[']) => return None,
        _ => Url::parse(&format!("https://{word}")),
    };
    let url = url.ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let host = Host::parse(url.host_str()?).ok()?;
    if !is_shared(host.as_str()) && matches!(&url[Position::BeforePath..], "/" | "/*") {
        list(host.as_str());
    } else {
        let without_user =
            [&url[..Position::BeforeUsername], &url[Position::BeforeHost..]].concat();
        list(&Page::of(&without_user)?.entry());
    }
    Some(())
}

fn is_address_range(address: &str, bits: &str) -> bool {
    address.parse::<Ipv4Addr>().is_ok() && bits.parse::<u8>().is_ok_and(|bits| bits < 32)
}
