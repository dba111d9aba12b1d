//! Word and Excel files, which are ZIP archives of XML.

#[cfg(feature = "docx")]
pub(crate) mod docx;
mod package;
#[cfg(feature = "xlsx")]
pub(crate) mod xlsx;
mod xml;
