//! The HTTP providers, against servers on loopback.

mod bad_rows;
mod batches;
mod blocking;
mod causes;
mod clouds;
mod contract;
mod controls;
mod differences;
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
mod tools;
mod transport;
mod triage;
mod unknown_costs;
mod usage;
mod vendors;
mod volume;
