//! Merges the chunks' values for each place of the answer, by what the schema has there.

mod keys;
mod single;

use super::dispute::{Dispute, Step};
use super::list::{self, Item, ListSite, Run};
use super::piece::Piece;
use super::windows::Questions;
use crate::extract::chunk_answer::ChunkAnswer;
use crate::report::Span;
use crate::schema::{MergeKind, MergePlan, Place};
use crate::value::{AnswerNode, Content};
use std::collections::{HashMap, HashSet};

/// How much of a source the merged chunks cover.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::extract) enum Extent {
    Whole,
    /// More chunks follow. Lists then end before the first item that may still change, and other
    /// values are left out.
    Start,
}

pub(super) struct Merger<'a> {
    questions: &'a Questions<'a>,
    /// All chunks, in order.
    answers: &'a [&'a ChunkAnswer],
    extent: Extent,
    /// The steps that lead to the current value.
    steps: Vec<Step>,
    /// The items around the current value that have been joined from several chunks.
    groups: Vec<Group<'a>>,
    /// For each map around the current value, the chunks in which that value is the map's last.
    maps: Vec<HashSet<usize>>,
    pub disputes: Vec<Dispute>,
}

struct Group<'a> {
    headings: Vec<Span>,
    last: Piece<'a>,
}

impl<'a> Merger<'a> {
    pub fn new(
        questions: &'a Questions<'a>,
        answers: &'a [&'a ChunkAnswer],
        extent: Extent,
    ) -> Self {
        Self {
            questions,
            answers,
            extent,
            steps: Vec::new(),
            groups: Vec::new(),
            maps: Vec::new(),
            disputes: Vec::new(),
        }
    }

    /// Merges the chunks' values for one place. `None` leaves the value out, and a required value is
    /// then reported as missing.
    pub fn merge(
        &mut self,
        merge_plan: &MergePlan,
        place: &Place<'_>,
        mut pieces: Vec<Piece<'a>>,
        is_required: bool,
    ) -> Option<AnswerNode> {
        let has_list = pieces.iter().any(|piece| piece.node.is_list());
        pieces.retain(|piece| says_something(merge_plan, piece.node));
        if pieces.is_empty() && !has_list && (!is_required || merge_plan.is_nullable) {
            return is_required.then(AnswerNode::null);
        }
        let is_optional = !is_required || merge_plan.is_nullable;
        match &merge_plan.kind {
            MergeKind::Members { declared, .. } if declared.is_empty() || !is_optional => {
                Some(self.members(merge_plan, place, pieces))
            }
            MergeKind::List { .. } => Some(self.list(place, pieces)),
            _ if place.is_list() && has_list => Some(self.list(place, pieces)),
            _ if self.extent == Extent::Start && self.groups.is_empty() => None,
            _ => self.single(place, pieces),
        }
    }

    fn members(
        &mut self,
        merge_plan: &MergePlan,
        place: &Place<'_>,
        pieces: Vec<Piece<'a>>,
    ) -> AnswerNode {
        let is_map = merge_plan.declared().is_empty() && place.keys().is_empty();
        // A user's own converter has not validated the chunks' answers, and is to refuse this one.
        if let Some(other) = pieces.iter().find(|piece| !piece.node.is_object()) {
            return other.node.clone();
        }
        let pieces = match is_map && self.groups.is_empty() && self.maps.is_empty() {
            true => self.with_keys_shown(pieces),
            false => pieces,
        };
        let declared = merge_plan.declared().iter();
        let mut keys: Vec<_> = declared
            .map(|member| (&*member.name, member.is_required))
            .collect();
        let mut by_key: HashMap<_, _> = keys.iter().map(|(key, _)| (*key, Vec::new())).collect();
        for piece in &pieces {
            for (key, node) in piece.node.members() {
                let of_key = by_key.entry(key).or_insert_with(|| {
                    keys.push((key, false));
                    Vec::new()
                });
                of_key.push(piece.with(node));
            }
        }
        let mut last_members = if is_map {
            keys::last_members(&pieces)
        } else {
            HashMap::new()
        };
        let mut members = Vec::new();
        for (key, is_required) in keys {
            let pieces = by_key.remove(key).unwrap_or_default();
            // An item keeps its nulls, as it would if one chunk had given it.
            let null = (!self.groups.is_empty()).then(AnswerNode::null);
            self.steps.push(Step::Key(key.to_owned()));
            self.maps
                .extend(is_map.then(|| last_members.remove(key).unwrap_or_default()));
            let member = self.merge(
                merge_plan.member(key),
                &place.part(key),
                pieces,
                is_required,
            );
            self.maps.pop_if(|_| is_map);
            self.steps.pop();
            members.extend(member.or(null).map(|member| (key.to_owned(), member)));
        }
        Content::Object(members).into()
    }

    fn list(&mut self, place: &Place<'_>, pieces: Vec<Piece<'a>>) -> AnswerNode {
        if let Some(other) = pieces.iter().find(|piece| !piece.node.is_list()) {
            return other.node.clone();
        }
        let item_place = place.part("0");
        let site = ListSite {
            steps: self.steps.clone(),
            item: &item_place,
            is_set: place.is_set(),
            is_in_map: !self.maps.is_empty(),
            headings: self
                .groups
                .iter()
                .flat_map(|group| group.headings.clone())
                .collect(),
            is_complete: self.extent == Extent::Whole || !self.groups.is_empty(),
        };
        let joined = list::join(&site, self.runs_of(&pieces), self.questions);
        let mut items = Vec::new();
        let mut seen = HashSet::new();
        for (position, item) in joined.items.into_iter().enumerate() {
            let open_before = self.questions.unsettled() + self.disputes.len();
            let is_preview = self.extent == Extent::Start;
            if is_preview && position >= joined.settled {
                break;
            }
            let node = self.item(item, items.len(), &item_place);
            if is_preview && self.questions.unsettled() + self.disputes.len() > open_before {
                break;
            }
            let is_disputed = self.questions.unsettled() + self.disputes.len() > open_before;
            if !site.is_set || is_disputed || seen.insert(node.canonical()) {
                items.push(node);
            }
        }
        Content::List(items).into()
    }

    /// Each chunk's part of a list. A list outside any map or item has a part in every chunk, if only
    /// an empty one.
    fn runs_of(&self, pieces: &[Piece<'a>]) -> Vec<Run<'a>> {
        let start_of = |answer: &ChunkAnswer| answer.span().start;
        if self.groups.is_empty() && self.maps.is_empty() {
            let mut pieces = pieces.iter().peekable();
            let run = |answer: &&'a ChunkAnswer| {
                let own = pieces.next_if(|piece| std::ptr::eq(piece.answer, *answer));
                Run::new(
                    answer,
                    own.map_or(&[][..], |piece| piece.node.items()),
                    true,
                )
            };
            return self.answers.iter().map(run).collect();
        }
        let run = |piece: &Piece<'a>| {
            let start = start_of(piece.answer);
            let ends_maps = self.maps.iter().all(|chunks| chunks.contains(&start));
            // The last piece of a group has been followed to its end as a whole.
            let ends_group = |group: &Group<'_>| std::ptr::eq(group.last.answer, piece.answer);
            let may_overrun = ends_maps && !self.groups.last().is_some_and(ends_group);
            Run::new(piece.answer, piece.node.items(), may_overrun)
        };
        pieces.iter().map(run).collect()
    }

    fn item(&mut self, item: Item<'a>, index: usize, place: &Place<'_>) -> AnswerNode {
        if item.earlier.is_empty() {
            return item.piece.node.clone();
        }
        self.steps.push(Step::Item(index));
        self.groups.push(Group {
            headings: item.headings(),
            last: item.piece,
        });
        let mut pieces = item.earlier;
        pieces.push(item.piece);
        let node = if item.piece.node.is_list() {
            self.list(place, pieces)
        } else {
            self.members(MergePlan::SINGLE, place, pieces)
        };
        self.groups.pop();
        self.steps.pop();
        node
    }
}

fn says_something(merge_plan: &MergePlan, node: &AnswerNode) -> bool {
    match (&merge_plan.kind, &node.content) {
        (MergeKind::Members { .. }, Content::Object(members)) => members
            .iter()
            .any(|(key, member)| says_something(merge_plan.member(key), member)),
        (MergeKind::List { .. }, Content::List(items)) => !items.is_empty(),
        _ => !node.is_null(),
    }
}
