//! XML as a tree of bounded depth, by local names.

use crate::Error;
use crate::limits::{MAX_DEPTH, MAX_ELEMENTS};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

#[derive(Default)]
pub(super) struct Element {
    pub name: Box<str>,
    attributes: Vec<(Box<str>, Box<str>)>,
    pub children: Vec<Element>,
    pub text: String,
}

impl Element {
    /// The root element.
    pub fn parse(xml: &str) -> Result<Self, Error> {
        Self::parse_with(xml, &mut |_| true)
    }

    /// The same, without the elements for which `keep` does not hold. It sees each when that ends.
    pub fn parse_with(xml: &str, keep: &mut dyn FnMut(&Self) -> bool) -> Result<Self, Error> {
        let mut reader = Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        let mut open: Vec<Self> = Vec::new();
        let mut count = 0;
        loop {
            let event = reader.read_event().map_err(|_| malformed())?;
            let is_too_deep = open.len() == MAX_DEPTH;
            match (event, open.last_mut()) {
                (Event::Start(_), _) if is_too_deep => return Err(Error::too_deep()),
                (Event::Start(start), _) => open.push(Self::of(&start).ok_or_else(malformed)?),
                (Event::End(_), _) => {
                    let element = open.pop().ok_or_else(malformed)?;
                    match open.last_mut() {
                        Some(_) if count == MAX_ELEMENTS => {
                            return Err(Error::too_large(format_args!(
                                "a part has over {MAX_ELEMENTS} elements"
                            )));
                        }
                        Some(parent) if keep(&element) => {
                            count += 1;
                            parent.children.push(element);
                        }
                        Some(_) => count -= element.descendants(),
                        None => return Ok(element),
                    }
                }
                (Event::Text(text), Some(parent)) => parent.text.push_str(&text.xml10_content()),
                (Event::CData(text), Some(parent)) => parent.text.push_str(&text.xml10_content()),
                (Event::GeneralRef(name), Some(parent)) => {
                    let reference = format!("&{};", name.xml10_content());
                    parent.text.push_str(
                        &quick_xml::escape::unescape(&reference).map_err(|_| malformed())?,
                    );
                }
                (Event::Eof, _) => return Err(malformed()),
                _ => {}
            }
        }
    }

    fn of(start: &BytesStart<'_>) -> Option<Self> {
        let mut element = Self {
            name: start.local_name().as_ref().into(),
            ..Self::default()
        };
        for attribute in start.attributes().with_checks(false) {
            let attribute = attribute.ok()?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?;
            element
                .attributes
                .push((attribute.key.local_name().as_ref().into(), value.into()));
        }
        Some(element)
    }

    fn descendants(&self) -> usize {
        self.children
            .iter()
            .map(|child| 1 + child.descendants())
            .sum()
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(own, _)| **own == *name)
            .map(|(_, value)| &**value)
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| *child.name == *name)
    }

    pub fn all<'e>(&'e self, name: &'e str) -> impl Iterator<Item = &'e Self> {
        self.children
            .iter()
            .filter(move |child| *child.name == *name)
    }

    /// For an element that is a switch: it is on unless its `val` says otherwise.
    pub fn is_on(&self) -> bool {
        self.attribute("val").is_none_or(is_on)
    }

    /// The `val` of a child.
    pub fn value_of(&self, name: &str) -> Option<&str> {
        self.child(name)?.attribute("val")
    }

    /// Calls `visit` with the element, and with those in it for as long as `visit` returns `true`.
    pub fn visit<'e>(&'e self, visit: &mut dyn FnMut(&'e Self) -> bool) {
        if visit(self) {
            self.children.iter().for_each(|child| child.visit(visit));
        }
    }

    /// Whether the element or one in it `matches`.
    pub fn has(&self, matches: &dyn Fn(&Self) -> bool) -> bool {
        matches(self) || self.children.iter().any(|child| child.has(matches))
    }
}

/// Whether an attribute that is a switch is on.
pub(super) fn is_on(value: &str) -> bool {
    matches!(value, "1" | "true" | "on")
}

fn malformed() -> Error {
    Error::damaged("a part of it is not well-formed XML")
}
