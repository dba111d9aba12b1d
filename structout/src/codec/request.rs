//! The `Codec` of a call, and the building of its first request.

use super::plan::Plan;
use crate::chat::{Effort, Error, Message, Output, Prompt, Request, any_holds, framed};
use crate::constraint::{Choices, Constraints, Example, ExampleAnswer, unusable_example};
use crate::converter::{AnyJson, ErasedConverter};
use crate::dialect::CachedSchema;
use crate::schema::Schema;
use crate::scope::Scope;
use crate::source::Source;

const WHAT_TO_DO: &str = "Take the answer from the source.";

const HOW_TO_QUOTE: &str = "Take the answer from the source. Copy each text that is marked \"from the source\" \
    exactly as it stands there, in one piece. Give such a number or date only if the source states it. \
    Keep lists in the source's order, and use null for what the source does not say.";

const OF_TOOLS: &str = "Before you give that answer, call the tools for whatever you need to know or do, \
    and never guess what they would give.";

const OF_CHUNK: &str = "The source is only a part of a longer text. \
    Leave out any field that this part does not give, and leave a list empty if it has nothing for it.";

const OF_CONTEXT: &str = "The text before and after it is only there to complete what starts in the \
    source. List and count nothing that starts elsewhere.";

const OF_GROUPS: &str = "An item with a list of its own is the exception: give it in each part that it \
    has entries in, with only the entries that start in that part.";

/// What a conversation asks about.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    Whole,
    /// One chunk of a source.
    Chunk {
        /// Whether the type has a list whose items have parts, which may quote a heading.
        has_records: bool,
        /// Whether an item of some list has a list of its own.
        has_groups: bool,
    },
    /// Some values of an answer that was merged from chunks. Only those are checked against the source.
    Question,
}

impl Subject {
    /// Whether this is a chunk whose lists hold only bare values, which never quote a heading.
    fn is_chunk_of_bare_lists(self) -> bool {
        matches!(self, Self::Chunk { has_records, .. } if !has_records)
    }
}

/// The settings that go into a request.
#[derive(Clone, Default)]
pub(crate) struct GenerationOptions {
    pub system: Option<String>,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub reasoning_effort: Option<Effort>,
    pub seed: Option<u32>,
    pub wants_confidence: bool,
    /// The number of answers to merge, if above 1.
    pub votes: usize,
    /// The number of the vote that the request is for, from 0.
    pub vote: usize,
    pub has_tools: bool,
}

/// Encodes one prompt as a request, and judges the replies to it.
#[derive(Clone, Copy)]
pub(crate) struct Codec<'a> {
    pub converter: &'a dyn ErasedConverter,
    pub prompt: &'a Prompt,
    pub subject: Subject,
    pub generation: &'a GenerationOptions,
    pub constraints: &'a Constraints,
    pub has_async_checks: bool,
    /// Whether the caller takes the value alone, and has no check that could still reject it.
    pub wants_only_value: bool,
    pub scope: Scope,
}

impl<'a> Codec<'a> {
    /// The first request of a conversation.
    pub fn request(&self, plan: &Plan, model: &str) -> Result<Request, Error> {
        let examples = self.example_turns(plan)?;
        let prompt = self.prompt.clone();
        let shared_turns = 2 * self.constraints.examples.len();
        let (messages, shared) =
            prompt.after_examples(examples, shared_turns, &self.instructions(plan));
        let generation = self.generation;
        Ok(Request {
            system: generation.system.clone(),
            output: plan.output(),
            max_tokens: generation.max_tokens,
            temperature: generation.temperature,
            reasoning_effort: generation.reasoning_effort,
            seed: generation.seed,
            logprobs: generation.wants_confidence,
            shared,
            source: self.quotable_text(),
            model: model.to_owned(),
            ..Request::new(messages)
        })
    }

    /// The text that a provider may hold the quotes to.
    fn quotable_text(&self) -> Option<Source> {
        let source = self
            .prompt
            .source
            .as_ref()
            .filter(|_| self.constraints.quotes.is_some())?;
        Some(match self.subject.is_chunk_of_bare_lists() {
            // Nothing before a chunk is its to give, and a small model would fill its lists from there.
            true => source.without_text_before(),
            false => source.clone(),
        })
    }

    /// Fits a request, as the advisors have left it, to its source. If they have changed that text, the
    /// provider is told nothing of the original.
    pub fn constrain_to_source(&self, plan: &Plan, request: &mut Request) {
        let holds = |text: &str| any_holds(&request.messages, text);
        let is_shown = |source: &Source| source.sections().iter().all(|text| holds(text));
        if !request.source.as_ref().is_some_and(is_shown) {
            request.source = None;
        } else if request.output == plan.output()
            && let Some(source) = &request.source
            && let Some(output) = self.output_with_quotes(plan, source)
        {
            request.output = output;
        }
    }

    /// The output with a schema that lists the source's possible quotes, for a provider that gains by that.
    fn output_with_quotes(&self, plan: &Plan, source: &Source) -> Option<Output> {
        let quotes = self
            .constraints
            .quotes
            .as_ref()
            .filter(|_| plan.lists_quotes())?;
        let schema = self.schema_of(plan)?;
        // A chunk of whole sentences may be short enough for the list, although its context is not.
        let of_chunk_alone = || {
            let is_whole = self.subject.is_chunk_of_bare_lists() && source.ends_with_sentence();
            is_whole.then(|| quotes.restrict(schema, &source.chunk(source.span(), Vec::new())))?
        };
        let document = quotes.restrict(schema, source).or_else(of_chunk_alone)?;
        Some(plan.for_schema(document)?.output())
    }

    /// A user turn and a model turn for each example, with the answer in the form that `plan` asks for.
    fn example_turns(&self, plan: &Plan) -> Result<Vec<Message>, Error> {
        let mut turns = Vec::new();
        let Constraints {
            examples,
            neighbours,
            ..
        } = self.constraints;
        for (position, example) in examples.iter().chain(neighbours.iter()).enumerate() {
            let reply = self.example_reply(example, plan).ok_or_else(|| {
                unusable_example(position, "it has a field that the schema does not declare")
            })?;
            let text = match self.prompt.source {
                Some(_) => framed(&example.text),
                None => example.text.clone(),
            };
            turns.push(Message::user(text));
            turns.push(Message::assistant(reply));
        }
        Ok(turns)
    }

    fn example_reply(&self, example: &Example, plan: &Plan) -> Option<String> {
        let syntax = self.converter.syntax().unwrap_or(&AnyJson);
        match &example.answer {
            ExampleAnswer::Value { shown, .. } => Some(syntax.write(&plan.reshape(shown)?)),
            ExampleAnswer::Reply(text) => Some(text.clone()),
        }
    }

    /// What the prompt must say of the format, the choices and the source.
    fn instructions(&self, plan: &Plan) -> String {
        let mut lines = Vec::new();
        if plan.needs_format {
            lines.push(plan.with_notes(&self.converter.format()));
        }
        if plan.needs_format && self.generation.has_tools && !self.is_plain_text() {
            lines.push(OF_TOOLS.to_owned());
        }
        lines.extend(plan.listed(self.constraints).map(Choices::instruction));
        if self.constraints.quotes.is_some() {
            lines.push(HOW_TO_QUOTE.to_owned());
        } else if self.prompt.source.is_some() && self.prompt.messages().is_empty() {
            lines.push(WHAT_TO_DO.to_owned());
        }
        if let Subject::Chunk { has_groups, .. } = self.subject {
            let source = self.prompt.source.as_ref();
            let has_context = source.is_some_and(|source| source.shown() != [source.span()]);
            lines.push(OF_CHUNK.to_owned());
            lines.extend(has_context.then(|| OF_CONTEXT.to_owned()));
            lines.extend((has_context && has_groups).then(|| OF_GROUPS.to_owned()));
        }
        lines.join("\n")
    }

    /// The schema that a provider can enforce. There is none unless the replies are JSON.
    pub fn reply_schema(&self) -> Option<&'a CachedSchema> {
        self.converter.schema()?;
        self.constraints.schema.as_deref()
    }

    /// The schema of the answer, with the choices that `plan` has put into it.
    pub(super) fn schema_of<'p>(&'p self, plan: &'p Plan) -> Option<&'p Schema> {
        match &plan.narrowed {
            Some(narrowed) => Some(narrowed.schema()),
            None => Some(self.constraints.schema.as_ref()?.compiled()?),
        }
    }

    /// Whether there is no format to enforce.
    pub fn is_plain_text(&self) -> bool {
        self.converter.schema().is_none() && self.converter.format().is_empty()
    }
}
