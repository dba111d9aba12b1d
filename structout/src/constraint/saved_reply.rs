//! Reading a saved reply against its source, with no call.

use super::quotes::compile_quotes;
use crate::answer::{self, Decoder, Syntax};
use crate::dialect::CachedSchema;
use crate::report::{Evidence, ParseError, Parsed, Violation, ViolationKind};
use crate::scope::{Detail, ParseOptions, Scope};
use crate::source::Source;

/// Has `decoder` decode the reply's answer, and finds the answer's quotes in the source.
pub(crate) fn read_from_source(
    reply: &str,
    source: &str,
    syntax: &dyn Syntax,
    schema: &str,
    decoder: Decoder<'_>,
) -> Result<Parsed<()>, ParseError> {
    let refusal = |why: &str| Violation::worded(ViolationKind::NotInSource, why);
    let source = Source::new(source);
    if let Some(why) = source.unusable_reason() {
        return Err(refusal(&why).into());
    }
    let mut scope = Scope::of_parse(&ParseOptions::new(), Detail::Origins);
    scope.options.checks_quotes = true;
    let mut reading = answer::read(reply, syntax, decoder, &scope, None);
    let schema = CachedSchema::new(schema);
    let marked = schema.with_quotes();
    if let Some(schema) = marked {
        let quotes = compile_quotes(schema.clone()).map_err(|error| refusal(error.message()))?;
        quotes.check(&source, &mut reading);
    }
    let mut parsed = Parsed::new((), reading.outcome?);
    let evidence = |answer| Evidence::of(&answer, marked.map(|schema| &**schema), source.text());
    parsed.evidence = reading.answer.map(evidence).map(Box::new);
    Ok(parsed)
}
