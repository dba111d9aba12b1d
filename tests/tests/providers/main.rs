//! The HTTP providers, against servers on loopback.

mod contract;
mod live;
mod recordings;
mod specs;
mod transport;
mod vendors;
mod volume;
