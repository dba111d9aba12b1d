//! Socket addresses, for which JSON Schema has no format.

use std::net::{SocketAddr, SocketAddrV4, SocketAddrV6};

macro_rules! part {
    (octet) => {
        "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
    };
    (v4) => {
        concat!("(", part!(octet), r"\.){3}", part!(octet))
    };
    // The pattern is lax, since spelling out all forms of IPv6 would take hundreds of characters in each
    // prompt.
    (v6) => {
        r"\[[0-9A-Fa-f:.]{2,45}(%[0-9]{1,9})?\]"
    };
    (port) => {
        ":(6553[0-5]|655[0-2][0-9]|65[0-4][0-9]{2}|6[0-4][0-9]{3}|[1-5][0-9]{4}|[0-9]{1,4})$"
    };
}

from_pattern!(SocketAddrV4, concat!("^", part!(v4), part!(port)));
from_pattern!(SocketAddrV6, concat!("^", part!(v6), part!(port)));
from_pattern!(
    SocketAddr,
    concat!("^(", part!(v4), "|", part!(v6), ")", part!(port))
);
