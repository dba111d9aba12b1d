//! What the prompts for CSV and YAML take from that for JSON.

/// The format prompt of `T` without its first line, which asks for JSON.
pub(super) fn type_text<T: crate::Structured>() -> &'static str {
    crate::render::type_in(T::FORMAT)
}
