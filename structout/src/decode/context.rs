//! The record of one decoding.

use super::Invalid;
use super::normalize::{Normalizer, Style};
use super::untagged::Verdict;
use crate::read::{Document, Slip, Tree};
use crate::report::{ParseError, Repair, RepairKind, Violation, push_segment};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

pub(crate) struct Context<'a> {
    pub tree: Tree<'a>,
    pub(super) tolerant: Cell<bool>,
    /// Whether a bare phrase may be a string. Among prose it may as well be code or a remark.
    pub words_are_text: bool,
    /// Whether only the outcome matters, so that violations need no words.
    pub is_silent: bool,
    pub(super) max_depth: usize,
    /// How many strings this document is nested in.
    pub(super) embedding: u8,
    /// Whether an untagged enum is trying its variants.
    pub(super) choosing: Cell<bool>,
    /// How many floats have lost digits during such tries.
    pub(super) rounded: Cell<usize>,
    pub(super) choices: RefCell<BTreeMap<Choice, Verdict>>,
    log: RefCell<Log>,
}

/// An untagged enum at a node: the node, the enum's identity, and whether repairs were allowed.
/// The identity is its shape's and its decoder's, since the optimiser merges equal functions.
pub(super) type Choice = (u32, (u64, usize), bool);

/// Each path is what follows the path of its node. Those are worked out only if someone asks.
#[derive(Default)]
struct Log {
    violations: Vec<(u32, Violation)>,
    fixes: Vec<Fix>,
}

pub(super) struct Fix {
    pub node: u32,
    /// `None` for a reading that needs no forgiving, such as `42.0` for an integer.
    repair: Option<Repair>,
    pub edit: Edit,
}

/// How a node would have to be written to mean, as strict JSON, what it was read as.
#[derive(Clone)]
pub(crate) enum Edit {
    None,
    Name(&'static str),
    AsString,
    Json(String),
    /// Set on a key: leave the member out.
    Drop,
    IntoList,
}

/// A point in the log.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mark {
    violations: usize,
    fixes: usize,
}

impl<'a> Context<'a> {
    pub fn new(tree: Tree<'a>, tolerant: bool, max_depth: usize) -> Self {
        Self {
            tree,
            tolerant: Cell::new(tolerant),
            words_are_text: false,
            is_silent: false,
            max_depth,
            embedding: 0,
            choosing: Cell::new(false),
            rounded: Cell::new(0),
            choices: RefCell::default(),
            log: RefCell::default(),
        }
    }

    /// The context for JSON that was found inside a string.
    pub(super) fn nested<'b>(&self, tree: Tree<'b>) -> Context<'b> {
        Context {
            embedding: self.embedding + 1,
            is_silent: self.is_silent,
            ..Context::new(tree, true, self.max_depth)
        }
    }

    /// Takes over the record of a nested context, as that of the string at `node`.
    pub(super) fn adopt(&self, node: u32, inner: Context<'_>, valid: bool) {
        if valid {
            self.fix(
                node,
                Some(RepairKind::EmbeddedJson),
                Edit::Json(inner.json(Document::ROOT, Style::AsWritten)),
            );
            let repairs = inner.repairs(Document::ROOT, &[]).into_iter();
            self.log
                .borrow_mut()
                .fixes
                .extend(repairs.map(|repair| Fix {
                    node,
                    repair: Some(repair),
                    edit: Edit::None,
                }));
        } else {
            for violation in inner.into_error(Document::ROOT).violations {
                self.refuse(node, || violation);
            }
        }
    }

    #[cold]
    pub fn refuse(&self, node: u32, violation: impl FnOnce() -> Violation) -> Invalid {
        if !self.is_silent && self.log.borrow().violations.len() < ParseError::MAX_VIOLATIONS {
            let violation = violation();
            self.log.borrow_mut().violations.push((node, violation));
        }
        Invalid(())
    }

    #[cold]
    pub fn fix(&self, node: u32, kind: Option<RepairKind>, edit: Edit) {
        self.log.borrow_mut().fixes.push(Fix {
            node,
            repair: kind.map(Repair::of_whole),
            edit,
        });
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        let log = self.log.borrow();
        Mark {
            violations: log.violations.len(),
            fixes: log.fixes.len(),
        }
    }

    pub(super) fn rewind(&self, mark: Mark) {
        let mut log = self.log.borrow_mut();
        log.violations.truncate(mark.violations);
        log.fixes.truncate(mark.fixes);
    }

    pub(super) fn violations_since(&self, mark: Mark) -> usize {
        self.log.borrow().violations.len() - mark.violations
    }

    pub(super) fn repairs_since(&self, mark: Mark) -> Vec<RepairKind> {
        self.log.borrow().fixes[mark.fixes..]
            .iter()
            .filter_map(|fix| Some(fix.repair.as_ref()?.kind))
            .collect()
    }

    /// Moves the violations since `mark` to `key` under `node`, for a value that has no node.
    pub(super) fn relocate(&self, mark: Mark, node: u32, key: &str) {
        let mut path = String::new();
        push_segment(&mut path, key);
        for (place, violation) in &mut self.log.borrow_mut().violations[mark.violations..] {
            *place = node;
            violation.path.insert_str(0, &path);
        }
    }

    pub(super) fn normalizer(&self, since: Mark) -> Normalizer<'a> {
        Normalizer::new(self.tree, &self.log.borrow().fixes[since.fixes..])
    }

    /// The value at `node` as strict JSON, with all repairs made.
    pub fn json(&self, node: u32, style: Style) -> String {
        self.normalizer(Mark::default()).json(node, style)
    }

    /// The violations, with paths that start at `root`.
    pub fn into_error(self, root: u32) -> ParseError {
        let paths = self.normalizer(Mark::default()).paths(root);
        let place = |(node, mut violation): (u32, Violation)| {
            violation.path.insert_str(0, &paths.of(node));
            violation
        };
        self.log
            .into_inner()
            .violations
            .into_iter()
            .map(place)
            .collect()
    }

    /// The reader's slips and the decoder's repairs, with paths that start at `root`.
    pub fn repairs(&self, root: u32, slips: &[Slip]) -> Vec<Repair> {
        let log = self.log.borrow();
        if slips.is_empty() && log.fixes.iter().all(|fix| fix.repair.is_none()) {
            return Vec::new();
        }
        let paths = self.normalizer(Mark::default()).paths(root);
        let slips = slips.iter().map(|slip| Repair {
            kind: slip.kind,
            path: paths.of(slip.node),
        });
        let fixes = log.fixes.iter().filter_map(|fix| {
            let repair = fix.repair.as_ref()?;
            Some(Repair {
                kind: repair.kind,
                path: paths.of(fix.node) + &repair.path,
            })
        });
        slips.chain(fixes).collect()
    }
}
