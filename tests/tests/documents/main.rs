//! Files to text with places: each format, bad files, and the review page.

mod labelled;
