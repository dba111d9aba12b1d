//! An answer as a tree whose values keep their spans and probabilities wherever they are moved.

use crate::chat::Confidence;
use crate::read::{NodeKind, Outline, push_json_string};
use crate::report::{Span, Spans, push_segment};
use crate::shape::Number;

#[derive(Clone)]
pub(crate) struct AnswerNode {
    pub(crate) body: Body,
    /// Only a quoted value has one.
    pub(crate) span: Option<Span>,
    /// `None` for what has been put together from several replies.
    pub(crate) logprob: Option<f64>,
}

#[derive(Clone)]
pub(crate) enum Body {
    /// As JSON.
    Scalar(String),
    List(Vec<AnswerNode>),
    Object(Vec<(String, AnswerNode)>),
}

impl From<Body> for AnswerNode {
    fn from(body: Body) -> Self {
        Self {
            body,
            span: None,
            logprob: None,
        }
    }
}

impl AnswerNode {
    pub(crate) fn null() -> Self {
        Body::Scalar("null".into()).into()
    }

    pub fn read(json: &str, spans: &Spans, confidence: Option<&Confidence>) -> Self {
        let read = |outline| {
            Self::of(
                &outline,
                Outline::ROOT,
                &mut String::new(),
                spans,
                confidence,
            )
        };
        Outline::of(json).map_or_else(Self::null, read)
    }

    fn of(
        outline: &Outline<'_>,
        node: u32,
        pointer: &mut String,
        spans: &Spans,
        confidence: Option<&Confidence>,
    ) -> Self {
        let mut parts = Vec::new();
        for (step, part) in outline.parts(node) {
            let len = pointer.len();
            push_segment(pointer, &step);
            let confidence = confidence.and_then(|whole| whole.parts.get(&*step));
            parts.push((
                step.into_owned(),
                Self::of(outline, part, pointer, spans, confidence),
            ));
            pointer.truncate(len);
        }
        let body = match outline.kind(node) {
            NodeKind::Object => Body::Object(parts),
            NodeKind::Array => Body::List(parts.into_iter().map(|(_, item)| item).collect()),
            _ => Body::Scalar(outline.written(node).to_owned()),
        };
        Self {
            body,
            span: spans.get(pointer).cloned(),
            logprob: confidence.and_then(|own| own.logprob),
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(&self.body, Body::Scalar(json) if json == "null")
    }

    fn parts(&self) -> impl Iterator<Item = (String, &Self)> {
        let (items, members) = match &self.body {
            Body::Scalar(_) => (&[][..], &[][..]),
            Body::List(items) => (&items[..], &[][..]),
            Body::Object(members) => (&[][..], &members[..]),
        };
        let items = items
            .iter()
            .enumerate()
            .map(|(index, item)| (index.to_string(), item));
        items.chain(members.iter().map(|(key, member)| (key.clone(), member)))
    }

    /// From the first to the last byte that it quotes.
    pub(crate) fn extent(&self) -> Option<Span> {
        let hull = |one: Span, other: Span| one.start.min(other.start)..one.end.max(other.end);
        match &self.body {
            Body::Scalar(_) => self.span.clone(),
            Body::List(items) => items.iter().filter_map(Self::extent).reduce(hull),
            Body::Object(members) => members
                .iter()
                .filter_map(|(_, member)| member.extent())
                .reduce(hull),
        }
    }

    /// Gives each span anew. `None` if one has no new place.
    pub(crate) fn moved(mut self, place: &impl Fn(Span) -> Option<Span>) -> Option<Self> {
        if let Some(span) = self.span {
            self.span = Some(place(span)?);
        }
        self.body = match self.body {
            Body::List(items) => Body::List(
                items
                    .into_iter()
                    .map(|item| item.moved(place))
                    .collect::<Option<_>>()?,
            ),
            Body::Object(members) => {
                let moved = |(key, member): (String, Self)| Some((key, member.moved(place)?));
                Body::Object(members.into_iter().map(moved).collect::<Option<_>>()?)
            }
            scalar @ Body::Scalar(_) => scalar,
        };
        Some(self)
    }

    pub(crate) fn member(&self, keys: &[String]) -> Option<&Self> {
        keys.iter().try_fold(self, |node, key| match &node.body {
            Body::Object(members) => members
                .iter()
                .find(|(own, _)| own == key)
                .map(|(_, member)| member),
            _ => None,
        })
    }

    /// Sets the value under these keys, which must lead through objects.
    pub(crate) fn put(&mut self, keys: &[String], value: Self) {
        match (keys.split_first(), &mut self.body) {
            (None, _) => *self = value,
            (Some((key, rest)), Body::Object(members)) => {
                match members.iter_mut().find(|(own, _)| own == key) {
                    Some((_, member)) => member.put(rest, value),
                    None => members.push((key.clone(), value)),
                }
            }
            (Some(_), _) => {}
        }
    }

    pub fn json(&self) -> String {
        let mut json = String::new();
        self.write(&mut json);
        json
    }

    fn write(&self, json: &mut String) {
        let (opener, closer) = match &self.body {
            Body::Scalar(own) => return json.push_str(own),
            Body::List(_) => ('[', ']'),
            Body::Object(_) => ('{', '}'),
        };
        json.push(opener);
        for (position, (step, part)) in self.parts().enumerate() {
            if position > 0 {
                json.push(',');
            }
            if opener == '{' {
                push_json_string(json, &step);
                json.push(':');
            }
            part.write(json);
        }
        json.push(closer);
    }

    /// Equal for two values that say the same, whatever their spelling, their order of keys and their
    /// `null`s.
    pub(crate) fn gist(&self) -> String {
        match &self.body {
            Body::Scalar(json) => match Number::parse(json) {
                Some(number) => number.to_string(),
                None => serde_json::from_str::<String>(json)
                    .map_or_else(|_| json.clone(), |text| format!("{text:?}")),
            },
            Body::List(items) => {
                let gists: Vec<_> = items.iter().map(Self::gist).collect();
                format!("[{}]", gists.join(","))
            }
            Body::Object(members) => {
                let kept = members.iter().filter(|(_, member)| !member.is_null());
                let mut gists: Vec<_> = kept
                    .map(|(key, member)| format!("{key:?}:{}", member.gist()))
                    .collect();
                gists.sort_unstable();
                format!("{{{}}}", gists.join(","))
            }
        }
    }

    pub fn spans(&self) -> Spans {
        let mut spans = Vec::new();
        self.list_spans(&mut String::new(), &mut spans);
        spans.into_iter().collect()
    }

    fn list_spans(&self, pointer: &mut String, spans: &mut Vec<(String, Span)>) {
        spans.extend(self.span.clone().map(|span| (pointer.clone(), span)));
        for (step, part) in self.parts() {
            let len = pointer.len();
            push_segment(pointer, &step);
            part.list_spans(pointer, spans);
            pointer.truncate(len);
        }
    }

    pub fn confidence(&self) -> Confidence {
        Confidence {
            logprob: self.logprob,
            parts: self
                .parts()
                .map(|(step, part)| (step, part.confidence()))
                .collect(),
        }
    }
}
