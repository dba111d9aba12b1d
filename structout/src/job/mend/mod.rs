//! Asking only for the broken parts of a large answer, and putting them in.

mod ask;
mod census;
mod locate;
mod merge;
mod parts;
mod rows;
