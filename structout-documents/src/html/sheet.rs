//! A page's own style sheets, and which of their rules hold for an element.

use super::css::{self, Declaration};
use super::style::Style;
use crate::Error;
use scraper::selector::{Parser, Simple};
use scraper::{ElementRef, Html};
use selectors::context::{
    MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode,
    SelectorCaches,
};
use selectors::matching::matches_selector;
use selectors::parser::{Combinator, Component, ParseRelative, Selector, SelectorList};
use selectors::{Element, OpaqueElement};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// The most times that a rule is tried on an element, or on a sibling before it: in all, and for each node more.
const MAX_TRIES: usize = 5_000_000;
const TRIES_A_NODE: usize = 100;

/// How deep rules may nest, and variables refer to others.
const MAX_NESTING: usize = 4;

/// The longest value or selector that these may grow to.
const MAX_EXPANDED_BYTES: usize = 4096;

/// What a rule styles.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Element,
    Before,
    After,
}

struct Rule {
    selector: Selector<Simple>,
    target: Target,
    declarations: Rc<[Declaration]>,
    number: usize,
    looks_at_siblings: bool,
}

#[derive(Default)]
pub(super) struct Sheet {
    /// By an id, class or tag that the element must have, so that few rules are tried on each.
    rules: HashMap<String, Vec<Rule>>,
    count: usize,
    /// The ids, classes and tags in the page. A rule that needs another is dropped.
    names: HashSet<String>,
    variables: HashMap<OpaqueElement, HashMap<String, String>>,
    caches: SelectorCaches,
    tries_left: usize,
}

impl Sheet {
    pub fn of(page: &Html) -> Self {
        let elements = || page.root_element().descendent_elements();
        let mut sheet = Self {
            tries_left: MAX_TRIES + page.tree.nodes().len() * TRIES_A_NODE,
            names: HashSet::<&str>::from_iter(elements().flat_map(names_of))
                .into_iter()
                .map(str::to_owned)
                .collect(),
            ..Self::default()
        };
        let is_sheet = |element: &ElementRef<'_>| {
            let media = element.attr("media").unwrap_or_default();
            element.value().name() == "style" && css::is_for_screen(&media.to_ascii_lowercase())
        };
        for element in elements().filter(is_sheet) {
            let text: String = element.text().collect();
            css::rules(
                &mut cssparser::Parser::new(&text),
                &mut |selectors, body| sheet.add(selectors, body, 0),
            );
        }
        sheet
    }

    fn add(&mut self, selectors: &str, body: &str, depth: usize) {
        let declarations: Rc<[_]> = css::declarations(body).into();
        if !declarations.is_empty() {
            for (selector, target) in parse(selectors) {
                self.add_rule(selector, target, &declarations);
            }
        }
        if body.contains('{') && depth < MAX_NESTING && selectors.len() < MAX_EXPANDED_BYTES {
            let parent = format!(":is({selectors})");
            css::rules(&mut cssparser::Parser::new(body), &mut |inner, body| {
                let whole = |own: &str| {
                    if own.contains('&') {
                        own.replacen('&', &parent, 2)
                    } else {
                        format!("{parent} {own}")
                    }
                };
                self.add(
                    &Vec::from_iter(inner.split(',').take(16).map(whole)).join(","),
                    body,
                    depth + 1,
                );
            });
        }
    }

    fn add_rule(
        &mut self,
        selector: Selector<Simple>,
        target: Target,
        declarations: &Rc<[Declaration]>,
    ) {
        if !selector
            .iter_raw_match_order()
            .filter_map(name_in)
            .all(|name| self.names.contains(name))
        {
            return;
        }
        let is_sibling = |component: &Component<Simple>| {
            component.as_combinator() == Some(Combinator::LaterSibling)
        };
        let key = selector
            .iter()
            .filter_map(name_in)
            .last()
            .unwrap_or_default()
            .to_owned();
        self.count += 1;
        let looks_at_siblings = selector.iter_raw_match_order().any(is_sibling);
        self.rules.entry(key).or_default().push(Rule {
            selector,
            target,
            declarations: declarations.clone(),
            number: self.count,
            looks_at_siblings,
        });
    }

    /// The styles of an element, and of what is generated before and after its content. Its parent's must have been asked for.
    pub fn styles_of(&mut self, element: ElementRef<'_>) -> Result<[Style; 3], Error> {
        let mut context = MatchingContext::new(
            MatchingMode::Normal,
            None,
            &mut self.caches,
            QuirksMode::NoQuirks,
            NeedsSelectorFlags::No,
            MatchingForInvalidation::No,
        );
        let mut rules = Vec::new();
        for rule in names_of(element)
            .chain([""])
            .filter_map(|key| self.rules.get(key))
            .flatten()
        {
            let tries = if rule.looks_at_siblings {
                element.prev_siblings().count()
            } else {
                1
            };
            self.tries_left = self
                .tries_left
                .checked_sub(tries)
                .ok_or_else(|| Error::too_large("its style sheets take too long to apply"))?;
            if matches_selector(&rule.selector, 0, None, &element, &mut context) {
                rules.push(rule);
            }
        }
        rules.sort_by_key(|rule| (rule.selector.specificity(), rule.number));
        let mut styles = [Target::Element, Target::Before, Target::After].map(|target| {
            let own = rules.iter().filter(|rule| rule.target == target);
            Style(
                own.flat_map(|rule| rule.declarations.iter().cloned())
                    .collect(),
            )
        });
        styles[0].0.extend(
            element
                .attr("style")
                .map(css::declarations)
                .unwrap_or_default(),
        );
        for Style(declarations) in &mut styles {
            declarations.sort_by_key(|declaration| declaration.is_important);
            for variable in
                declarations.extract_if(.., |declaration| declaration.property.starts_with("--"))
            {
                self.variables
                    .entry(element.opaque())
                    .or_default()
                    .insert(variable.property, variable.value);
            }
            for declaration in declarations {
                self.substitute(&mut declaration.value, element);
            }
        }
        Ok(styles)
    }

    /// Replaces each variable that the page defines. A linked style sheet may define the others.
    fn substitute(&self, value: &mut String, element: ElementRef<'_>) {
        for _ in 0..MAX_NESTING {
            let Some((before, rest)) = value
                .split_once("var(")
                .filter(|_| value.len() < MAX_EXPANDED_BYTES)
            else {
                return;
            };
            let Some((inside, after)) = rest
                .split_once(')')
                .filter(|(inside, _)| !inside.contains('('))
            else {
                return;
            };
            let (name, fallback) = inside
                .split_once(',')
                .map_or((inside, None), |(name, fallback)| (name, Some(fallback)));
            let mut owners = std::iter::successors(Some(element), Element::parent_element);
            let defined =
                owners.find_map(|owner| self.variables.get(&owner.opaque())?.get(name.trim()));
            let Some(own) = defined.map(String::as_str).or(fallback) else {
                return;
            };
            *value = [before, own.trim(), after].concat();
        }
    }
}

/// A selector that needs a state such as `:hover` does not parse, and holds for no element.
fn parse(selectors: &str) -> Vec<(Selector<Simple>, Target)> {
    let text_of = |parser: &mut cssparser::Parser<'_>| {
        Ok::<_, cssparser::ParseError<()>>(
            css::rest_of(parser).trim().replace(":checked", "[checked]"),
        )
    };
    let parse_one = |text: String| {
        let generated = [(":before", Target::Before), (":after", Target::After)].into_iter();
        let mut stripped = generated.filter_map(|(suffix, target)| {
            Some((text.strip_suffix(suffix)?.trim_end_matches(':'), target))
        });
        let (text, target) = stripped.next().unwrap_or((&text, Target::Element));
        let list = SelectorList::parse(
            &Parser,
            &mut cssparser::Parser::new(text),
            ParseRelative::No,
        )
        .ok()?;
        Some((list.slice().first()?.clone(), target))
    };
    let texts = cssparser::Parser::new(selectors).parse_comma_separated_ignoring_errors(text_of);
    texts.into_iter().filter_map(parse_one).collect()
}

fn names_of<'e>(element: ElementRef<'e>) -> impl Iterator<Item = &'e str> {
    let own = element.value();
    own.classes().chain(own.id()).chain([own.name()])
}

fn name_in(component: &Component<Simple>) -> Option<&str> {
    match component {
        Component::ID(name) | Component::Class(name) => Some(&name.0),
        Component::LocalName(tag) => Some(&tag.lower_name.0),
        _ => None,
    }
}
