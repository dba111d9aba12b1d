//! The limits past which a file is refused.

/// The bytes of a file, and those that its compressed parts and attachments unpack to.
pub(crate) const MAX_FILE_BYTES: u64 = 512 << 20;
pub(crate) const MAX_UNPACKED_BYTES: u64 = 256 << 20;

/// The bytes of a document's text. A call takes no longer source.
pub(crate) const MAX_TEXT_BYTES: usize = 64 << 20;

pub(crate) const MAX_PAGES: usize = 10_000;
pub(crate) const MAX_PIXELS: u64 = 150_000_000;

/// The cells of one table, with the empty ones.
pub(crate) const MAX_CELLS: usize = 10_000_000;

/// How deep elements may nest, and how deep attachments.
pub(crate) const MAX_DEPTH: usize = 512;
pub(crate) const MAX_ATTACHMENT_DEPTH: usize = 16;

/// The elements of one XML part, which are all in memory at once.
pub(crate) const MAX_ELEMENTS: usize = 5_000_000;
