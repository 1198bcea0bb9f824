//! Which user of this machine is at the other end of a loopback connection.
//!
//! A server with no token answers only its own user, as others must not read through it what the files' modes protect.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use axum::extract::connect_info::Connected;

/// The other end of one connection.
#[derive(Clone)]
pub struct Client {
    address: SocketAddr,
    /// A socket keeps its owner, so the kernel is asked for the first request alone.
    is_admitted: Arc<AtomicBool>,
}

impl Connected<SocketAddr> for Client {
    fn connect_info(address: SocketAddr) -> Self {
        Self {
            address,
            is_admitted: Arc::default(),
        }
    }
}

impl Client {
    pub fn is_own_user(&self, server: SocketAddr) -> io::Result<bool> {
        let is_admitted = self.is_admitted.load(Ordering::Relaxed) || is_own_user(self.address, server)?;
        self.is_admitted.store(is_admitted, Ordering::Relaxed);
        Ok(is_admitted)
    }
}

/// Whether the socket at `client`, connected to `server`, belongs to the user that this process runs as.
fn is_own_user(client: SocketAddr, server: SocketAddr) -> io::Result<bool> {
    Ok(owner(client, server)? == Some(rustix::process::geteuid().as_raw()))
}

/// Tries the lookup on a connection to itself. Only Linux has it, and a sandbox may withhold it.
pub fn can_identify_local_users() -> bool {
    let attempt = || {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let client = TcpStream::connect(listener.local_addr()?)?;
        is_own_user(client.local_addr()?, listener.local_addr()?)
    };
    attempt().unwrap_or(false)
}

#[cfg(not(target_os = "linux"))]
fn owner(_: SocketAddr, _: SocketAddr) -> io::Result<Option<u32>> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Asks the kernel for one socket, as sock_diag(7) describes. Reading /proc/net/tcp would walk them all.
#[cfg(target_os = "linux")]
fn owner(client: SocketAddr, server: SocketAddr) -> io::Result<Option<u32>> {
    use std::net::IpAddr;

    use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink, recv, send, socket_with};

    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    const NLM_F_REQUEST: u16 = 1;
    const IPPROTO_TCP: u8 = 6;
    const TCP_LISTEN: u8 = 10;
    // Offsets in the reply: an nlmsghdr, then an inet_diag_msg.
    const MESSAGE_TYPE: usize = 4;
    const STATE: usize = 17;
    const UID: usize = 80;
    const INODE: usize = 84;

    let address = |socket: SocketAddr| match socket.ip() {
        IpAddr::V4(ip) => [&ip.octets()[..], &[0; 12]].concat(),
        IpAddr::V6(ip) => ip.octets().to_vec(),
    };
    let family = if client.is_ipv4() {
        AddressFamily::INET
    } else {
        AddressFamily::INET6
    };
    let request = [
        // nlmsghdr: length, type, flags, and no sequence number or port.
        &72_u32.to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &NLM_F_REQUEST.to_ne_bytes(),
        &[0; 8],
        // inet_diag_req_v2: family, protocol, no extensions, and every state.
        &[family.as_raw() as u8, IPPROTO_TCP, 0, 0],
        &[0xff; 4],
        // inet_diag_sockid: both ends, any interface, and no cookie.
        &client.port().to_be_bytes(),
        &server.port().to_be_bytes(),
        &address(client),
        &address(server),
        &[0; 4],
        &[0xff; 8],
    ];
    let kernel = socket_with(
        AddressFamily::NETLINK,
        SocketType::DGRAM,
        SocketFlags::CLOEXEC,
        Some(netlink::SOCK_DIAG),
    )?;
    send(&kernel, &request.concat(), SendFlags::empty())?;
    let mut reply = [0; 256];
    recv(&kernel, &mut reply[..], RecvFlags::DONTWAIT)?;

    let number = |at: usize| u32::from_ne_bytes([reply[at], reply[at + 1], reply[at + 2], reply[at + 3]]);
    let is_found = reply[MESSAGE_TYPE..MESSAGE_TYPE + 2] == SOCK_DIAG_BY_FAMILY.to_ne_bytes();
    // The kernel falls back to a listener on that port, and gives a closed socket no inode and the uid of root.
    let is_connection = is_found && reply[STATE] != TCP_LISTEN && number(INODE) != 0;
    Ok(is_connection.then(|| number(UID)))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn an_open_connection_has_an_owner_and_a_closed_one_or_a_listener_has_none() {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let server = listener.local_addr().unwrap();
        let connection = TcpStream::connect(server).unwrap();
        let client = connection.local_addr().unwrap();
        assert!(is_own_user(client, server).unwrap());
        drop(connection);
        assert!(!is_own_user(client, server).unwrap());
        assert!(!is_own_user(server, SocketAddr::from((Ipv4Addr::LOCALHOST, 9))).unwrap());
    }
}
