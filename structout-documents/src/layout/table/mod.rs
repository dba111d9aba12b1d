//! Tables: how many rows one has, its columns, and which lines make one of its rows.

mod cells;
mod extent;
mod grid;
mod lines;
mod links;
mod spacing;
mod wrapping;

pub(super) use cells::blocks;
pub(super) use extent::length;
