//! The context of one decoding, with its log of violations and repairs.

use super::edit::{Edit, Fix};
use super::normalize::{Normalizer, Style};
use super::paths::Places;
use crate::read::{Document, Reader, SyntaxRepair, Tree};
use crate::report::{ParseError, Repair, RepairKind, Violation, ViolationKind, push_segment};
use crate::scope::Scope;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;

/// A sign that a value was refused. The reason is already on record, with its path.
#[derive(Debug)]
pub struct Invalid(pub(super) ());

pub(crate) type Decoded<T> = Result<T, Invalid>;

pub(crate) struct Context<'a> {
    pub tree: Tree<'a>,
    pub document: &'a Document,
    pub scope: &'a Scope,
    /// The node that paths start at, as the model wrote it.
    pub(super) top: u32,
    pub tolerant: Cell<bool>,
    /// Whether a bare phrase may be a string.
    pub words_are_text: bool,
    /// Whether only the outcome matters, so that violations need no words.
    pub is_silent: bool,
    /// The levels of nesting that are left for this document.
    max_depth: usize,
    /// How many strings this document is nested in.
    pub(super) embedding: u8,
    /// Whether an untagged enum is trying its variants.
    pub(super) choosing: Cell<bool>,
    /// How many floats have lost digits while variants were tried.
    pub(super) rounded: Cell<usize>,
    pub(super) choices: RefCell<BTreeMap<Choice, Verdict>>,
    places: OnceCell<Places>,
    log: RefCell<Log>,
}

/// An untagged enum at a node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Choice {
    pub node: u32,
    pub shape: u64,
    /// The decoder's address. It alone is no identity, since the optimiser merges equal functions.
    pub decoder: usize,
    pub is_tolerant: bool,
}

/// Which variant of an untagged enum a node is.
#[derive(Clone, Copy)]
pub(super) enum Verdict {
    Fits {
        position: usize,
        tolerant: bool,
    },
    /// No variant fits. This variant comes closest, so its violations are reported.
    Closest(usize),
    Ambiguous,
    /// No variant is of the node's kind. This is also the placeholder while the enum is being read, for
    /// an enum that holds itself with no bracket between.
    Unlike,
}

/// The violations and fixes so far. Their paths are relative to their nodes, whose own paths are
/// computed on demand.
#[derive(Default)]
struct Log {
    violations: Vec<(u32, Violation)>,
    fixes: Vec<Fix>,
}

/// A point in the log.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mark {
    violations: usize,
    fixes: usize,
}

impl<'a> Context<'a> {
    pub fn new(tree: Tree<'a>, document: &'a Document, top: u32, scope: &'a Scope) -> Self {
        Self {
            tree,
            document,
            scope,
            top,
            tolerant: Cell::new(true),
            words_are_text: false,
            is_silent: false,
            max_depth: scope.options.max_depth,
            embedding: 0,
            choosing: Cell::new(false),
            rounded: Cell::new(0),
            choices: RefCell::default(),
            places: OnceCell::new(),
            log: RefCell::default(),
        }
    }

    fn places(&self) -> &Places {
        self.places
            .get_or_init(|| Places::below(self.tree, self.top))
    }

    /// How deep JSON may nest inside the string at `node`.
    pub(super) fn depth_left_at(&self, node: u32) -> usize {
        let used = self.places().depth(self.document.original(node));
        self.max_depth.saturating_sub(used)
    }

    /// The context for JSON that was read from inside a string.
    pub(super) fn nested<'b>(&'b self, reader: &'b Reader<'_>) -> Context<'b> {
        Context {
            embedding: self.embedding + 1,
            is_silent: self.is_silent,
            max_depth: reader.max_depth,
            ..Context::new(reader.tree(), &reader.document, Document::ROOT, self.scope)
        }
    }

    /// Takes over the log of a nested context, and attributes it to the string at `node`.
    pub(super) fn adopt(&self, node: u32, inner: Context<'_>, is_valid: bool) {
        if !is_valid {
            for violation in inner.into_error().violations {
                self.refuse(node, || violation);
            }
            return;
        }
        let json = inner.json(Document::ROOT, Style::AsWritten);
        self.fix(node, Some(RepairKind::EmbeddedJson), Edit::Json(json));
        for repair in inner.repairs(&inner.document.syntax_repairs) {
            self.log.borrow_mut().fixes.push(Fix {
                node,
                repair: Some(repair),
                edit: Edit::None,
            });
        }
    }

    #[cold]
    pub fn refuse(&self, node: u32, violation: impl FnOnce() -> Violation) -> Invalid {
        let has_room = self.log.borrow().violations.len() < ParseError::MAX_VIOLATIONS;
        // Which faults a chunk is forgiven depends on their kinds and places.
        let is_wanted = !self.is_silent || self.scope.is_of_chunk;
        if is_wanted && has_room {
            let violation = violation();
            self.log.borrow_mut().violations.push((node, violation));
        }
        Invalid(())
    }

    #[cold]
    pub fn fix(&self, node: u32, kind: Option<RepairKind>, edit: Edit) {
        let repair = kind.map(|kind| Repair::of_whole(kind, None));
        self.log.borrow_mut().fixes.push(Fix { node, repair, edit });
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        let log = self.log.borrow();
        Mark {
            violations: log.violations.len(),
            fixes: log.fixes.len(),
        }
    }

    pub fn rewind(&self, mark: Mark) {
        let mut log = self.log.borrow_mut();
        log.violations.truncate(mark.violations);
        log.fixes.truncate(mark.fixes);
    }

    /// Removes the forgiven violations since `mark`, and returns their nodes. Fails if any other
    /// violation is left.
    pub fn forgive(
        &self,
        mark: Mark,
        is_forgiven: impl Fn(u32, ViolationKind) -> bool,
    ) -> Decoded<Vec<u32>> {
        let violations = &mut self.log.borrow_mut().violations;
        let forgiven = violations.extract_if(mark.violations.., |(node, violation)| {
            is_forgiven(*node, violation.kind())
        });
        let nodes = forgiven.map(|(node, _)| node).collect();
        if violations.len() > mark.violations {
            return Err(Invalid(()));
        }
        Ok(nodes)
    }

    pub(super) fn violations_since(&self, mark: Mark) -> usize {
        self.log.borrow().violations.len() - mark.violations
    }

    pub fn repairs_since(&self, mark: Mark) -> Vec<RepairKind> {
        let log = self.log.borrow();
        let repairs = log.fixes[mark.fixes..]
            .iter()
            .filter_map(|fix| fix.repair.as_ref());
        repairs.map(|repair| repair.kind).collect()
    }

    /// Moves the violations since `mark` to `key` under `node`, for a value that has no node.
    pub(super) fn relocate(&self, mark: Mark, node: u32, key: &str) {
        for (place, violation) in &mut self.log.borrow_mut().violations[mark.violations..] {
            let mut path = String::new();
            push_segment(&mut path, key);
            *place = node;
            violation.path.insert_str(0, &path);
        }
    }

    pub fn normalizer(&self, since: Mark) -> Normalizer<'a> {
        Normalizer::new(self.tree, &self.log.borrow().fixes[since.fixes..])
    }

    /// The value at `node` as strict JSON, with all repairs made.
    pub fn json(&self, node: u32, style: Style) -> String {
        self.normalizer(Mark::default()).json(node, style)
    }

    /// The JSON of `node` as written, and the byte at which each value starts in it, with the value's node.
    pub fn traced_json(&self, node: u32) -> (String, Vec<(usize, u32)>) {
        self.normalizer(Mark::default()).traced_json(node)
    }

    fn pointer(&self, node: u32, names: &Normalizer<'_>) -> String {
        self.places().pointer(self.document.original(node), names)
    }

    /// The violations, each with its path and span.
    pub fn into_error(self) -> ParseError {
        let names = self.normalizer(Mark::default());
        let violations = std::mem::take(&mut self.log.borrow_mut().violations);
        let place = |(node, mut violation): (u32, Violation)| {
            violation.path.insert_str(0, &self.pointer(node, &names));
            violation.at_span(self.document.span(node))
        };
        violations.into_iter().map(place).collect()
    }

    /// The reader's syntax repairs and the decoder's repairs, each with its path and span.
    pub fn repairs(&self, syntax_repairs: &[SyntaxRepair]) -> Vec<Repair> {
        let log = self.log.borrow();
        if syntax_repairs.is_empty() && log.fixes.iter().all(|fix| fix.repair.is_none()) {
            return Vec::new();
        }
        let names = self.normalizer(Mark::default());
        let syntax_repairs = syntax_repairs.iter().map(|syntax_repair| Repair {
            kind: syntax_repair.kind,
            path: self.pointer(syntax_repair.node, &names),
            span: Some(syntax_repair.start as usize..syntax_repair.end as usize),
        });
        let fixes = log.fixes.iter().filter_map(|fix| {
            let repair = fix.repair.as_ref()?;
            let mut span = self.document.span(fix.node);
            if matches!(fix.edit, Edit::Drop) {
                span.end = span.end.max(self.document.span(fix.node + 1).end);
            }
            Some(Repair {
                kind: repair.kind,
                path: self.pointer(fix.node, &names) + &repair.path,
                span: Some(span),
            })
        });
        syntax_repairs.chain(fixes).collect()
    }
}
