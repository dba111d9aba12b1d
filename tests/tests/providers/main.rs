//! The HTTP providers, against servers on loopback.

mod batches;
mod blocking;
mod causes;
mod clouds;
mod contract;
mod controls;
mod endings;
mod live;
mod logprobs;
mod ollama;
mod prompt_cache;
mod quirks;
mod recordings;
mod rejections;
mod secrets;
mod specs;
mod transport;
mod triage;
mod usage;
mod vendors;
mod volume;
