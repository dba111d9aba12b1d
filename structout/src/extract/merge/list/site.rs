//! Which list of the answer is being joined.

use crate::extract::chunk_answer::ChunkAnswer;
use crate::extract::merge::dispute::Step;
use crate::report::Span;
use crate::schema::Place;
use crate::value::AnswerNode;

pub(in crate::extract::merge) struct ListSite<'a> {
    pub steps: Vec<Step>,
    /// The schema of the list's items.
    pub item: &'a Place<'a>,
    pub is_set: bool,
    pub is_in_map: bool,
    /// The lines that head the items around the list, which each window must show.
    pub headings: Vec<Span>,
    /// Whether no more chunks will add to the list.
    pub is_complete: bool,
}

impl ListSite<'_> {
    /// Whether the list is inside an item of another.
    pub fn is_inner(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Item(_)))
    }

    /// The list's items in a window's answer. For an inner list, those of all outer items in turn.
    pub fn items_in<'w>(&self, window: &'w ChunkAnswer) -> Vec<&'w AnswerNode> {
        let mut lists = vec![&window.root];
        for step in &self.steps {
            let nodes = lists.into_iter();
            lists = match step {
                Step::Key(key) => nodes.filter_map(|node| node.part(key)).collect(),
                Step::Item(_) => nodes.flat_map(AnswerNode::items).collect(),
            };
        }
        lists.into_iter().flat_map(AnswerNode::items).collect()
    }
}
