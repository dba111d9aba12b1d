//! Beam search for the likeliest values of one quoted field.

use super::draft::Draft;
use super::slot::Kind;
use super::source_text::SourceText;
use super::spellings::Spelling;
use crate::local::scorer::{Scorer, log_sum_exp};
use crate::local::vocabulary::Vocabulary;
use llguidance::toktrie::TokenizerEnv;
use std::ops::Range;
use structout::Error;

/// The number of likeliest tokens that are looked at in each step.
pub(super) const TOP_TOKENS: usize = 128;

/// The number of tokens by which a branch may go on.
const BRANCHING: usize = 3;

/// The number of branches that are followed to their ends.
const MAX_BRANCHES: usize = 3;

/// A branch is dropped once its score is this far below the best candidate's.
const BEAM_MARGIN: f32 = 1.5;

/// Below these log-odds the model plainly means `null`, or the end of a list, and nothing is searched.
pub(super) const MIN_LOG_ODDS: f32 = -5.0;

/// The bytes and the tokens of a target that are guessed ahead in one step.
const GUESS_BYTES: usize = 32;
const GUESS_TOKENS: usize = 4;

pub(super) struct SearchResult {
    /// The log-odds that the model starts a value rather than `null`.
    pub log_odds: f32,
    /// The best first.
    pub candidates: Vec<Candidate>,
}

#[derive(Debug, Clone)]
pub(super) struct Candidate {
    pub json: String,
    /// The logprob that the model writes this value and ends it, given that it starts one. No grammar
    /// is applied, so it is low if the model prefers what the source does not have.
    pub logprob: f32,
    /// The log-prior of its likeliest place.
    pub prior: f32,
    /// The places that have this prior, in the source's order.
    pub spans: Vec<Range<usize>>,
}

impl Candidate {
    pub fn score(&self) -> f32 {
        self.logprob + self.prior
    }
}

/// Something in the source that the model may copy.
pub(super) struct Target<'a> {
    /// A number or a date, or else all the text from one place on.
    text: &'a str,
    spelling: Option<&'a Spelling>,
    start: usize,
    prior: f32,
}

impl<'a> Target<'a> {
    pub fn all_texts(source: &'a SourceText, prior: impl Fn(usize) -> f32) -> Vec<Self> {
        let target = |(start, text)| Self {
            text,
            spelling: None,
            start,
            prior: prior(start),
        };
        source.starts().map(target).collect()
    }

    pub fn all_spelled(spellings: &'a [Spelling], prior: impl Fn(usize) -> f32) -> Vec<Self> {
        let target = |spelling: &'a Spelling| Self {
            text: &spelling.text,
            spelling: Some(spelling),
            start: spelling.span.start,
            prior: prior(spelling.span.start),
        };
        spellings.iter().map(target).collect()
    }
}

/// The start of a value.
#[derive(Clone)]
struct Branch<'a> {
    tokens: Vec<u32>,
    /// The number of bytes in `tokens`.
    len: usize,
    logprob: f32,
    /// The targets that start with it, those with the highest prior first.
    targets: Vec<&'a Target<'a>>,
}

impl Branch<'_> {
    /// The best score that a value of this branch can have.
    fn bound(&self) -> f32 {
        let prior = self
            .targets
            .first()
            .map_or(f32::NEG_INFINITY, |target| target.prior);
        self.logprob + prior
    }
}

pub(super) struct BeamSearch<'a, 'e> {
    scorer: &'a mut Scorer<'e>,
    vocabulary: &'e Vocabulary,
    source: &'a SourceText,
    draft: &'a Draft<'a>,
    context: Vec<u32>,
    /// The bytes between `context` and the value.
    lead: &'a [u8],
    /// The same with the value's quote mark, if it has one.
    opening: Vec<u8>,
    kind: Kind,
    found: Vec<Candidate>,
}

impl<'a, 'e> BeamSearch<'a, 'e> {
    /// A search for the value that follows `context` and then `draft`.
    pub fn new(
        scorer: &'a mut Scorer<'e>,
        source: &'a SourceText,
        context: &[u32],
        draft: &'a Draft<'a>,
        kind: Kind,
    ) -> Self {
        let vocabulary = scorer.vocabulary();
        let (healed, mut lead) = draft.healed_tokens();
        let (mark, sample) = if kind == Kind::Number {
            ("", "1")
        } else {
            ("\"", "\"a")
        };
        let joins_lead = |value: &str| {
            let tokens = vocabulary.tokenize_bytes(&[lead, value.as_bytes()].concat());
            tokens
                .first()
                .is_some_and(|first| vocabulary.bytes(*first) != lead)
        };
        let tokens = if joins_lead(sample) || joins_lead("null") {
            healed
        } else {
            lead = &[];
            draft.tokens()
        };
        Self {
            vocabulary,
            scorer,
            source,
            draft,
            context: [context, &tokens].concat(),
            lead,
            opening: [lead, mark.as_bytes()].concat(),
            kind,
            found: Vec::new(),
        }
    }

    pub fn among(mut self, targets: &[Target<'_>]) -> Result<SearchResult, Error> {
        let mut targets: Vec<_> = targets
            .iter()
            .filter(|target| target.prior.is_finite())
            .collect();
        targets.sort_by(|left, right| right.prior.total_cmp(&left.prior));
        let mut root = Branch {
            tokens: Vec::new(),
            len: 0,
            logprob: 0.0,
            targets,
        };
        let (value_logprob, null_logprob) = self.value_and_null(&root)?;
        let log_odds = value_logprob - null_logprob;
        root.logprob -= value_logprob;
        let mut branches = Vec::from_iter((log_odds > MIN_LOG_ODDS).then_some(root));
        for _ in 0..MAX_BRANCHES {
            branches.sort_by(|left, right| left.bound().total_cmp(&right.bound()));
            let Some(branch) = branches.pop() else { break };
            self.follow(branch, &mut branches)?;
        }
        self.found
            .sort_by(|left, right| right.score().total_cmp(&left.score()));
        Ok(SearchResult {
            log_odds,
            candidates: self.found,
        })
    }

    /// The logprobs that the model starts a value, and `null`.
    fn value_and_null(&mut self, root: &Branch<'_>) -> Result<(f32, f32), Error> {
        let next = self.likeliest_after(root)?;
        let null = [self.lead, b"null"].concat();
        let starts_null = |bytes: &[u8]| bytes.len() > self.lead.len() && null.starts_with(bytes);
        let starts_value = |bytes: &[u8]| match bytes.strip_prefix(&self.opening[..]) {
            Some([first, ..]) if self.kind == Kind::Number => {
                *first == b'-' || first.is_ascii_digit()
            }
            Some(_) => !bytes.is_empty(),
            None => false,
        };
        Ok((
            self.total(&next, starts_value),
            self.total(&next, starts_null),
        ))
    }

    /// Decodes `branch` greedily, notes each possible end, and adds the runners-up to `others`.
    fn follow<'t>(
        &mut self,
        mut branch: Branch<'t>,
        others: &mut Vec<Branch<'t>>,
    ) -> Result<(), Error> {
        loop {
            let best = self
                .found
                .iter()
                .map(Candidate::score)
                .fold(f32::NEG_INFINITY, f32::max);
            if branch.targets.is_empty() || branch.bound() < best - BEAM_MARGIN {
                return Ok(());
            }
            let next = self.likeliest_after(&branch)?;
            let longer = self.longer(&branch, &next);
            self.note_end(&branch, &next, &longer)?;
            let mut longer = longer.into_iter();
            let Some(likeliest) = longer.next() else {
                return Ok(());
            };
            others.extend(longer);
            branch = likeliest;
        }
    }

    /// The best branches that are one token longer, best first.
    fn longer<'t>(&self, branch: &Branch<'t>, next: &[(u32, f32)]) -> Vec<Branch<'t>> {
        let opening = self.opening.get(branch.len..).unwrap_or_default();
        let mut longer: Vec<Branch<'_>> = Vec::new();
        for &(token, logprob) in next {
            let worst = longer
                .get(BRANCHING - 1)
                .map_or(f32::NEG_INFINITY, Branch::bound);
            if branch.bound() + logprob < worst {
                break;
            }
            let bytes = self.vocabulary.bytes(token);
            let (in_opening, in_value) = bytes.split_at(opening.len().min(bytes.len()));
            if bytes.is_empty() || !opening.starts_with(in_opening) {
                continue;
            }
            let goes_on = |target: &&Target<'_>| self.rest(target, branch).starts_with(in_value);
            let targets: Vec<_> = branch.targets.iter().copied().filter(goes_on).collect();
            if !targets.is_empty() {
                longer.push(Branch {
                    tokens: [&branch.tokens[..], &[token]].concat(),
                    len: branch.len + bytes.len(),
                    logprob: branch.logprob + logprob,
                    targets,
                });
                longer.sort_by(|left, right| right.bound().total_cmp(&left.bound()));
                longer.truncate(BRANCHING);
            }
        }
        longer
    }

    /// The bytes of `target` that `branch` has not written.
    fn rest<'t>(&self, target: &Target<'t>, branch: &Branch<'_>) -> &'t [u8] {
        &target.text.as_bytes()[branch.len.saturating_sub(self.opening.len())..]
    }

    /// Notes the value of `branch` as a candidate, if it may end here.
    fn note_end(
        &mut self,
        branch: &Branch<'_>,
        next: &[(u32, f32)],
        longer: &[Branch<'_>],
    ) -> Result<(), Error> {
        let mut ends = branch
            .targets
            .iter()
            .filter_map(|target| Some((*target, self.end_of(target, branch)?)));
        let Some((target, end)) = ends.next() else {
            return Ok(());
        };
        let as_likely = ends.take_while(|(other, _)| other.prior == target.prior);
        let places = std::iter::once((target, end)).chain(as_likely);
        let spans = places.map(|(target, end)| target.start..end).collect();
        let json = match target.spelling {
            Some(spelling) => spelling.json.clone(),
            None => format!("\"{}\"", &target.text[..branch.len - self.opening.len()]),
        };
        if !self.draft.accepts(json.as_bytes()) {
            return Ok(());
        }
        let logprob = branch.logprob + self.closing_logprob(branch, next, longer)?;
        // The spellings of one value add up.
        match self.found.iter_mut().find(|known| known.json == json) {
            Some(known) => known.logprob = log_sum_exp([known.logprob, logprob].into_iter()),
            None => self.found.push(Candidate {
                json,
                logprob,
                prior: target.prior,
                spans,
            }),
        }
        Ok(())
    }

    /// The byte of the document at which `target` ends, if it can end after `branch`.
    fn end_of(&self, target: &Target<'_>, branch: &Branch<'_>) -> Option<usize> {
        let rest = self.rest(target, branch);
        match target.spelling {
            _ if branch.len <= self.opening.len() => None,
            Some(spelling) => rest.is_empty().then_some(spelling.span.end),
            None => self.source.end_before(rest.len()),
        }
    }

    /// The logprob that the model ends the value after `branch`.
    fn closing_logprob(
        &mut self,
        branch: &Branch<'_>,
        next: &[(u32, f32)],
        longer: &[Branch<'_>],
    ) -> Result<f32, Error> {
        if self.kind != Kind::Number {
            return Ok(self.total(next, |bytes| bytes.starts_with(b"\"")));
        }
        let is_end = |bytes: &[u8]| bytes.first().is_some_and(|first| b",}]\n".contains(first));
        let closing = self.total(next, is_end);
        // A comma also goes on with a number such as `1,187`. Only the token after it tells.
        let ends_in_comma = |other: &&Branch<'_>| {
            other
                .tokens
                .last()
                .is_some_and(|last| self.vocabulary.bytes(*last) == b",")
        };
        let Some(comma) = longer.iter().find(ends_in_comma) else {
            return Ok(closing);
        };
        let after_comma = self.likeliest_after(comma)?;
        let digit = self.total(&after_comma, |bytes| {
            bytes.first().is_some_and(u8::is_ascii_digit)
        });
        let goes_on = comma.logprob - branch.logprob + digit;
        Ok((closing.exp() - goes_on.exp()).max(f32::EPSILON).ln())
    }

    fn likeliest_after(&mut self, branch: &Branch<'_>) -> Result<Vec<(u32, f32)>, Error> {
        let vocabulary = self.vocabulary;
        let opening = self.opening.get(branch.len..).unwrap_or_default();
        let rest = match branch.targets.first() {
            Some(target) if opening.is_empty() => self.rest(target, branch),
            _ => opening,
        };
        let guess = || {
            let mut tokens = vocabulary.tokenize_bytes(&rest[..rest.len().min(GUESS_BYTES)]);
            tokens.truncate(GUESS_TOKENS);
            tokens
        };
        let text = [&self.context[..], &branch.tokens].concat();
        let mut likeliest = self.scorer.logprobs(&text, guess)?.likeliest(TOP_TOKENS);
        if opening.is_empty() {
            add_escaped_quote_mark(vocabulary, &mut likeliest);
        }
        Ok(likeliest)
    }

    fn total(&self, next: &[(u32, f32)], test: impl Fn(&[u8]) -> bool) -> f32 {
        total_logprob(self.vocabulary, next, test)
    }
}

/// The logprob of all the `likeliest` tokens whose bytes pass `test`, and at least that of the last.
pub(super) fn total_logprob(
    vocabulary: &Vocabulary,
    likeliest: &[(u32, f32)],
    test: impl Fn(&[u8]) -> bool,
) -> f32 {
    let passing = likeliest
        .iter()
        .filter(|(token, _)| test(vocabulary.bytes(*token)));
    let least = likeliest.last().map_or(0.0, |(_, logprob)| *logprob);
    log_sum_exp(passing.map(|(_, logprob)| *logprob)).max(least)
}

/// A small model opens a quotation within a string with `'`, or with a `"` that it does not escape. Both
/// count for the escaped mark too, or `Joe "Red" Smith` would end after `Joe`.
fn add_escaped_quote_mark(vocabulary: &Vocabulary, likeliest: &mut Vec<(u32, f32)>) {
    let marks: [&[u8]; 3] = [br#" \""#, br#" ""#, b" '"];
    let is_mark = |(token, _): &&(u32, f32)| marks.contains(&vocabulary.bytes(*token));
    let logprob = log_sum_exp(
        likeliest
            .iter()
            .filter(is_mark)
            .map(|(_, logprob)| *logprob),
    );
    if let Some(escaped) = vocabulary
        .tok_trie()
        .token_id(marks[0])
        .filter(|_| logprob.is_finite())
    {
        likeliest.retain(|(token, _)| *token != escaped);
        let rank = likeliest.partition_point(|(_, other)| *other > logprob);
        likeliest.insert(rank, (escaped, logprob));
    }
}
