//! Who gets a share.

use std::fmt;
use std::net::IpAddr;

/// An IPv4 address, an IPv6 /48 or an account. It never prints its address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Holder(Kind, u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Ipv4,
    Ipv6,
    Account,
    Operator,
}

impl Holder {
    /// Whoever runs the program.
    pub const OPERATOR: Self = Self(Kind::Operator, 0);

    /// One subscriber can hold a whole /48, so that counts as one.
    pub fn address(address: IpAddr) -> Self {
        match address.to_canonical() {
            IpAddr::V4(address) => Self(Kind::Ipv4, address.to_bits().into()),
            IpAddr::V6(address) => Self(Kind::Ipv6, (address.to_bits() >> 80) as u64),
        }
    }

    /// The account with this id, wherever it calls from.
    pub fn account(id: i64) -> Self {
        Self(Kind::Account, id.cast_unsigned())
    }
}

impl fmt::Debug for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::Holder;

    #[test]
    fn a_subscriber_is_one_holder_however_it_writes_its_address() {
        let holder = |text: &str| Holder::address(text.parse().unwrap());
        assert_eq!(holder("192.0.2.1"), holder("::ffff:192.0.2.1"));
        assert_ne!(holder("192.0.2.1"), holder("192.0.2.2"));
        assert_eq!(holder("2001:db8:1:1::1"), holder("2001:db8:1:ffff::2"));
        assert_ne!(holder("2001:db8:1::"), holder("2001:db8:2::"));
        assert_ne!(holder("0.0.0.7"), Holder::account(7));
    }
}
