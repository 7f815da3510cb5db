//! Finds the client's address behind trusted proxies.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use http::{HeaderMap, HeaderName};
use ipnet::{IpNet, Ipv4Net};

use crate::Client;

/// The networks whose word on a client's address is believed.
#[derive(Clone, Debug, Default)]
pub(crate) struct TrustedProxies(pub(crate) Vec<IpNet>);

impl TrustedProxies {
    /// Each proxy appends the address it heard from, so the list is true from the right up to the
    /// first address that is not a proxy of ours. Anything further left is the client's invention.
    pub(crate) fn client(&self, peer: IpAddr, header: &HeaderName, headers: &HeaderMap) -> Client {
        let mut address = peer.to_canonical();
        if !self.contains(address) {
            return Client::new(address);
        }
        let entries = (headers.get_all(header).iter().rev())
            .flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','))
            .map(<[u8]>::trim_ascii)
            .filter(|entry| !entry.is_empty());
        for hop in entries.map_while(parse_hop) {
            address = hop.to_canonical();
            if !self.contains(address) {
                break;
            }
        }
        Client::proxied(address)
    }

    fn contains(&self, address: IpAddr) -> bool {
        self.0.iter().any(|network| network.contains(&address))
    }
}

impl FromStr for TrustedProxies {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        if list.trim().eq_ignore_ascii_case("none") {
            return Ok(Self::default());
        }
        list.split(|c: char| c == ',' || c.is_whitespace())
            .filter(|entry| !entry.is_empty())
            .map(|entry| {
                parse_network(entry).ok_or_else(|| {
                    format!("{entry:?} is not an address or a CIDR such as 10.0.0.0/8")
                })
            })
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

fn parse_network(text: &str) -> Option<IpNet> {
    let network: IpNet = text.parse().ok().or_else(|| parse_address(text).map(IpNet::from))?;
    // Addresses are compared in their IPv4 form, so a mapped network must be in that form too.
    match (network.addr(), network.addr().to_canonical(), network.prefix_len().checked_sub(96)) {
        (IpAddr::V6(_), IpAddr::V4(mapped), Some(length)) => {
            Ipv4Net::new(mapped, length).ok().map(IpNet::V4)
        }
        _ => Some(network),
    }
}

/// One entry of a list: an address, with or without a port, or an RFC 7239 `for=` element.
fn parse_hop(entry: &[u8]) -> Option<IpAddr> {
    let entry = str::from_utf8(entry).ok()?;
    let node = (entry.split(';').filter_map(|pair| pair.split_once('=')))
        .find(|(name, _)| name.trim().eq_ignore_ascii_case("for"))
        .map_or(entry, |(_, node)| node.trim().trim_matches('"'));
    parse_address(node).or_else(|| node.parse().ok().map(|socket: SocketAddr| socket.ip()))
}

fn parse_address(text: &str) -> Option<IpAddr> {
    let bracketed = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    bracketed.unwrap_or(text).parse().ok()
}
