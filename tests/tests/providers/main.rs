//! The HTTP providers, against servers on loopback.

mod batches;
mod contract;
mod endings;
mod habits;
mod live;
mod ollama;
mod recordings;
mod rejections;
mod secrets;
mod specs;
mod transport;
mod triage;
mod usage;
mod vendors;
mod volume;
