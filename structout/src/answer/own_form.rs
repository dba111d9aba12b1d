//! An answer as strict JSON in the type's own form, and where in the reply its values stand.

use crate::decode::{Context, Style};
use crate::read::Outline;
use crate::report::Span;

#[derive(Clone)]
pub(crate) struct OwnForm {
    pub json: String,
    /// By node of the JSON's [`Outline`]. Empty unless it was traced.
    origins: Vec<Option<Span>>,
}

impl OwnForm {
    pub fn untraced(json: String) -> Self {
        Self {
            json,
            origins: Vec::new(),
        }
    }

    pub(super) fn of(cx: &Context<'_>, root: u32, is_traced: bool) -> Self {
        if !is_traced {
            return Self::untraced(cx.json(root, Style::AsWritten));
        }
        let (json, starts) = cx.traced_json(root);
        let origins = Outline::of(&json).map_or_else(Vec::new, |outline| {
            let origin_of = |node: u32| {
                let start = outline.span(node).start;
                let found = starts.binary_search_by_key(&start, |(at, _)| *at).ok()?;
                Some(cx.document.span(starts[found].1))
            };
            let nodes = Outline::ROOT..outline.tree().after(Outline::ROOT);
            nodes.map(origin_of).collect()
        });
        Self { json, origins }
    }

    /// The bytes of the reply that gave a value. There are none for a part of JSON inside a string.
    pub fn origin(&self, node: u32) -> Option<Span> {
        self.origins.get((node - Outline::ROOT) as usize)?.clone()
    }
}
