//! The tolerant parser, `repair`, and the converters.

mod converters;
mod limits;
mod outside;
mod properties;
mod replies;
