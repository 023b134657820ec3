//! Keeps hosts that strangers choose from pointing the client at the operator's own network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use super::Failure;

/// IPv4 blocks that IANA sets aside, as first address and prefix length.
const RESERVED_V4: [([u8; 4], u32); 14] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

/// Which addresses a client may connect to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// HTTPS on the public internet, for hosts that strangers choose.
    Public,
    /// Any, for hosts that the operator chose.
    Any,
}

impl Reach {
    /// Judges what the address itself shows. A name is judged by the resolver, on the very answer that is used.
    pub(super) fn check(self, url: &Url) -> Result<(), Failure> {
        let public_host = match url.host() {
            Some(Host::Domain(_)) => true,
            Some(Host::Ipv4(address)) => is_public_v4(address),
            Some(Host::Ipv6(address)) => is_public_v6(address),
            None => false,
        };
        if self == Self::Any || (public_host && url.scheme() == "https") { Ok(()) } else { Err(Failure::OutOfReach) }
    }
}

pub(super) struct PublicResolver;

impl Resolve for PublicResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let public = public_among(tokio::net::lookup_host((name.as_str(), 0)).await?)?;
            Ok(Box::new(public.into_iter()) as Addrs)
        })
    }
}

fn public_among(addresses: impl Iterator<Item = SocketAddr>) -> Result<Vec<SocketAddr>, Failure> {
    let is_public = |address: &SocketAddr| match address.ip() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    };
    let public: Vec<_> = addresses.filter(is_public).collect();
    if public.is_empty() { Err(Failure::OutOfReach) } else { Ok(public) }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    RESERVED_V4.iter().all(|&(block, prefix)| (address.to_bits() ^ u32::from_be_bytes(block)).leading_zeros() < prefix)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 leads to the IPv4 address in the last 32 bits.
        [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public_v4(Ipv4Addr::from_bits(address.to_bits() as u32)),
        // Tunnels and documentation.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x2002 | 0x3fff, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed(url: &str) -> bool {
        Reach::Public.check(&url.parse().unwrap()).is_ok()
    }

    #[test]
    fn only_public_https_addresses_pass() {
        let private = "127.0.0.1 0x7f.1 2130706433 0.0.0.0 10.1.2.3 100.127.0.1 169.254.0.1 172.31.0.1 192.168.1.1 \
                       255.255.255.255 [::1] [::] [::ffff:10.0.0.1] [fd00::1] [fe80::1] [64:ff9b::a00:1] [2002:a00:1::]";
        for host in private.split(' ') {
            assert!(!allowed(&format!("https://{host}/")), "{host}");
        }
        for host in ["example.com", "172.32.0.1", "100.128.0.1", "[2a00::1]", "[64:ff9b::ac20:1]"] {
            assert!(allowed(&format!("https://{host}/")), "{host}");
            assert!(!allowed(&format!("http://{host}/")), "{host}");
        }
    }

    #[test]
    fn a_name_keeps_only_its_public_addresses() {
        let [private, public] = ["10.0.0.1:0", "172.32.0.1:0"].map(|address| address.parse().unwrap());
        assert_eq!(public_among([private, public].into_iter()).unwrap(), [public]);
        assert!(public_among([private].into_iter()).is_err());
    }
}
