//! An evaluation as text, as JSON and as a page, and a comparison as text.

mod comparison;
mod curve;
mod html;
mod json;
mod summary;
mod text;
