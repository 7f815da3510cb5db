//! Loopback ports that stay ours while their server is down.

use std::net::{Ipv4Addr, SocketAddr, TcpStream, UdpSocket};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fmt, io, process};

use socket2::{Domain, Socket, Type};

/// Below the range the kernel picks from, so no outgoing connection takes one during a restart.
const NUMBERS: Range<u16> = 12_000..28_000;

/// A free TCP port on 127.0.0.1, which no other test process is given while this lives.
#[derive(Debug)]
pub struct Port {
    address: SocketAddr,
    /// The UDP port of the same number is the lock: the kernel frees it however we end.
    _lock: UdpSocket,
}

impl Port {
    /// Finds a port and holds it.
    pub fn reserve() -> Self {
        static TRIED: AtomicUsize = AtomicUsize::new(0);
        let first = process::id() as usize % NUMBERS.len() * 101;
        NUMBERS
            .map(|_| {
                let next = first + TRIED.fetch_add(1, Ordering::Relaxed);
                NUMBERS.start + (next % NUMBERS.len()) as u16
            })
            .find_map(|number| Self::claim((Ipv4Addr::LOCALHOST, number).into()).ok())
            .expect("no loopback port is free")
    }

    /// The port's number, which is also how it prints.
    pub fn number(&self) -> u16 {
        self.address.port()
    }

    /// 127.0.0.1 and the number.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Whether a server accepts connections here.
    pub fn is_listening(&self) -> bool {
        TcpStream::connect(self.address).is_ok()
    }

    fn claim(address: SocketAddr) -> io::Result<Self> {
        let lock = UdpSocket::bind(address)?;
        // Never listening, so a copy in a child that is just being forked blocks no server.
        let probe = Socket::new(Domain::IPV4, Type::STREAM, None)?;
        probe.set_reuse_address(true)?;
        probe.bind(&address.into())?;
        Ok(Self { address, _lock: lock })
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}
