//! A record that is being updated, and the verdict on a reply's changes to it.

use super::apply::{Site, apply};
use super::change::Change;
use super::edits::Edits;
use super::json::{drop_undeclared, note_fields};
use super::kept::Kept;
use super::operation::{Operation, operations_in, with_causes};
use super::prompt::messages;
use super::quotes::find_new_quotes;
use super::resolve::resolve;
use crate::chat::{Error, ErrorKind, Prompt, value_of};
use crate::constraint::{CompileQuotes, SourceConstraint};
use crate::converter::{ErasedConverter, ValueReader, read_any_json};
use crate::dialect::SchemaCache;
use crate::report::{Evidence, ParseError, Repair, RepairKind, Spans, Violation, pointer_to};
use crate::schema::Schema;
use crate::scope::{Detail, ParseOptions, Scope};
use crate::source::Source;
use crate::value::{Answer, AnswerNode, NodeIndex};
use std::collections::HashSet;
use std::fmt::Display;
use std::sync::Arc;

pub(crate) struct Record<'a> {
    /// The converter of the record's type.
    converter: Box<dyn ErasedConverter + 'a>,
    schema: Arc<Schema>,
    quotes: Option<Arc<dyn SourceConstraint>>,
    old: Answer,
    source: Source,
    /// The schema of the replies.
    pub changes_schema: String,
}

/// A valid record with changes.
pub(crate) struct Updated {
    pub new: Answer,
    pub repairs: Vec<Repair>,
    edits: Edits,
    sites: Vec<Site>,
    spans: Spans,
}

pub(crate) fn unusable(why: impl Display) -> Error {
    Error::new(
        ErrorKind::Config,
        format_args!("the record cannot be updated: {why}"),
    )
}

/// The scope in which a whole record is read. Its quotes are sought afterwards.
fn scope_of(options: &ParseOptions) -> Scope {
    let mut scope = Scope::of_parse(options, Detail::Answer);
    scope.options.checks_quotes = true;
    scope
}

impl<'a> Record<'a> {
    /// Checks that a record's JSON gives the record again. If it did not, the model would be asked to
    /// mend values that the text does not touch.
    pub fn new(
        converter: Box<dyn ErasedConverter + 'a>,
        compile_quotes: Option<CompileQuotes>,
        json: &str,
        text: &str,
        schemas: &SchemaCache,
    ) -> Result<Self, Error> {
        let options = ParseOptions::new();
        let cached = schemas.get(converter.schema().unwrap_or_default());
        let schema = cached
            .compiled()
            .ok_or_else(|| unusable("its type has no schema"))?;
        let mut root = AnswerNode::parse(json, options.max_depth)
            .ok_or_else(|| unusable("it is nested too deep"))?;
        drop_undeclared(&mut root, &schema.at(&[]));
        let reading =
            ValueReader::new(&*converter, scope_of(&options)).read_json(&root.to_string());
        let repairs = reading.outcome.map_err(|error| {
            let why = "as it serializes, it is not valid for its type";
            unusable(why).with_violations(error.without_spans().violations())
        })?;
        // A decimal serializes as a string, even where a number is asked for.
        if let Some(repair) = repairs
            .iter()
            .find(|repair| repair.kind != RepairKind::Scalar)
        {
            let path = repair.path();
            return Err(unusable(format_args!(
                "`{path}` does not serialize as its type reads it"
            )));
        }
        let repaired = reading.answer.filter(|_| !repairs.is_empty());
        let compile_quotes = compile_quotes.filter(|_| schema.has_quotes());
        Ok(Self {
            quotes: compile_quotes
                .map(|compile| compile(schema.clone()))
                .transpose()?,
            changes_schema: schema.of_changes().into_json().to_string(),
            schema: schema.clone(),
            old: repaired.unwrap_or_else(|| root.into()),
            source: Source::new(text),
            converter,
        })
    }

    pub fn prompt(&self) -> Prompt {
        let format = self.converter.format();
        let messages = self
            .old
            .tree()
            .map(|root| messages(root, &format, self.quotes.is_some()));
        let mut prompt = Prompt::from(messages.unwrap_or_default());
        prompt.source = Some(self.source.clone());
        prompt
    }

    /// Makes all the changes of a reply, or gives the faults for which it makes none.
    pub fn with_changes(&self, reply: &str, options: &ParseOptions) -> Result<Updated, ParseError> {
        let scope = scope_of(options);
        let reading = read_any_json(reply, &scope, None);
        let repairs = reading.outcome?;
        let reply = reading.answer.ok_or_else(not_json)?;
        let root = reply.tree().ok_or_else(not_json)?;
        let operations = operations_in(root)?;
        let updated = self.with_operations(&operations, &reply, scope);
        let mut updated = updated.map_err(|error| with_causes(error, &operations, root))?;
        updated.repairs.splice(..0, repairs);
        Ok(updated)
    }

    fn with_operations(
        &self,
        operations: &[Operation<'_>],
        reply: &Answer,
        scope: Scope,
    ) -> Result<Updated, ParseError> {
        let old = NodeIndex::of(self.old.tree().ok_or_else(not_json)?);
        let edits = resolve(operations, &old, &self.schema)?;
        let (edited, mut sites) = apply(&self.old, &edits, reply).ok_or_else(not_json)?;

        let reading = ValueReader::new(&*self.converter, scope).read_json(edited.json());
        let reading = reading.of_patched_text(&[]);
        let mut repairs = reading.outcome?;
        let new = reading.answer.ok_or_else(not_json)?;
        let root = new.tree().ok_or_else(not_json)?;
        let index = NodeIndex::of(root);
        sites.retain(|site| is_change(site, &old, &index));
        if let Some(steps) = sites
            .iter()
            .find_map(|site| self.lossy_steps(site, &old, &index))
        {
            let why =
                "this would lose the fields that it leaves out: name only the paths that change";
            return Err(Violation::new(pointer_to(steps), why).into());
        }

        let mut spans = Spans::new();
        if let Some(quotes) = self.quotes.as_deref().filter(|_| !sites.is_empty()) {
            let changed = sites.iter().filter_map(|site| site.new.as_deref());
            let (found, doubts) =
                find_new_quotes(quotes, &self.schema, &self.source, root, changed)?;
            spans = found;
            repairs.extend(doubts);
        }
        Ok(Updated {
            new,
            repairs,
            edits,
            sites,
            spans,
        })
    }

    /// The steps to a value that has replaced an object, if only its repairs show it to be an object of the
    /// same variant. Its tag may have had another case, or it may have come as a string.
    fn lossy_steps<'s>(
        &self,
        site: &'s Site,
        old: &NodeIndex<'_>,
        new: &NodeIndex<'_>,
    ) -> Option<&'s [String]> {
        let steps = site.new.as_deref()?;
        let (old, new) = (old.at(site.old.as_ref()?)?, new.at(steps)?);
        let have_members = !old.members().is_empty() && !new.members().is_empty();
        let is_in_set = self.schema.is_item_of_set(steps);
        let is_same_variant =
            have_members && !is_in_set && self.schema.at(steps).has_one_variant_for(old, new);
        is_same_variant.then_some(steps)
    }

    /// Has `keep` carry over the fields that the JSON lacks. The error names one that it could not.
    pub fn keep(&self, updated: &Updated, keep: &mut dyn FnMut(Kept<'_>)) -> Result<(), String> {
        let mut fields = HashSet::new();
        let is_flattening = |id| {
            let node = self.schema.node(id);
            node.other_values.is_some() && !node.properties.is_empty()
        };
        if let Some(root) = self
            .old
            .tree()
            .filter(|_| self.schema.ids().any(is_flattening))
        {
            note_fields(root, &self.schema.at(&[]), &mut fields);
        }
        Kept::walk(self.old.tree(), &fields, &updated.edits, keep)
    }

    pub fn changes(&self, updated: &Updated) -> Vec<Change> {
        let [old, new] = [&self.old, &updated.new].map(|record| record.tree().map(NodeIndex::of));
        let value = |record: &Option<NodeIndex<'_>>, steps: &Option<Vec<String>>| {
            let node = record.as_ref()?.at(steps.as_ref()?)?;
            Some(value_of(node.clone()))
        };
        let change = |site: &Site| Change {
            pointer: site
                .new
                .as_ref()
                .or(site.old.as_ref())
                .map_or_else(String::new, |steps| pointer_to(steps)),
            old: value(&old, &site.old),
            new: value(&new, &site.new),
        };
        updated.sites.iter().map(change).collect()
    }

    pub fn evidence(&self, updated: Updated) -> Evidence {
        Evidence::new(updated.new.into_json(), updated.spans, self.source.text())
    }
}

fn not_json() -> ParseError {
    Violation::not_json().into()
}

/// Whether the value differs, now that it has been repaired. A model often states an old value again.
fn is_change(site: &Site, old: &NodeIndex<'_>, new: &NodeIndex<'_>) -> bool {
    let (Some(old_steps), Some(new_steps)) = (&site.old, &site.new) else {
        return true;
    };
    let canonical =
        |node: Option<&AnswerNode>| node.map_or("null".to_owned(), AnswerNode::canonical);
    canonical(old.at(old_steps)) != canonical(new.at(new_steps))
}
