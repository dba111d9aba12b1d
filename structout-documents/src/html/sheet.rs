//! A page's own style sheets, and the declarations that hold for an element.

use super::css::{self, Declaration};
use scraper::selector::{Parser, Simple};
use scraper::{ElementRef, Html};
use selectors::context::{
    MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode,
    SelectorCaches,
};
use selectors::matching::matches_selector;
use selectors::parser::{Component, ParseRelative, Selector, SelectorList};
use std::collections::HashMap;
use std::rc::Rc;

struct Rule {
    selector: Selector<Simple>,
    declarations: Rc<[Declaration]>,
    number: usize,
}

#[derive(Default)]
pub(super) struct Sheet {
    /// By an id, class or tag that the element must have, so that few rules are tried on each.
    rules: HashMap<String, Vec<Rule>>,
    count: usize,
    caches: SelectorCaches,
}

/// The declarations for one element, with the strongest last.
pub(super) struct Style(Vec<Declaration>);

impl Style {
    pub fn get(&self, property: &str) -> Option<&str> {
        self.last_of(&[property])
            .map(|declaration| &*declaration.value)
    }

    pub fn last_of(&self, properties: &[&str]) -> Option<&Declaration> {
        self.0
            .iter()
            .rfind(|declaration| properties.contains(&declaration.property))
    }
}

impl Sheet {
    pub fn of(page: &Html) -> Self {
        let mut sheet = Self::default();
        let is_sheet = |element: &ElementRef<'_>| {
            let media = element.attr("media").unwrap_or_default();
            element.value().name() == "style" && css::is_for_screen(&media.to_ascii_lowercase())
        };
        for element in page.root_element().descendent_elements().filter(is_sheet) {
            let text: String = element.text().collect();
            css::rules(
                &mut cssparser::Parser::new(&text),
                &mut |selectors, body| sheet.add(selectors, body),
            );
        }
        sheet
    }

    fn add(&mut self, selectors: &str, body: &str) {
        let declarations: Rc<[_]> = css::declarations(body).into();
        if declarations.is_empty() {
            return;
        }
        // A selector that needs a state or a pseudo-element does not parse, and holds for no element.
        let parse = |parser: &mut cssparser::Parser<'_>| {
            SelectorList::parse(&Parser, parser, ParseRelative::No)
        };
        let lists = cssparser::Parser::new(selectors).parse_comma_separated_ignoring_errors(parse);
        for selector in lists.iter().flat_map(SelectorList::slice) {
            self.count += 1;
            self.rules.entry(key_of(selector)).or_default().push(Rule {
                selector: selector.clone(),
                declarations: declarations.clone(),
                number: self.count,
            });
        }
    }

    pub fn style_of(&mut self, element: ElementRef<'_>) -> Style {
        let own = element.value();
        let keys = ["", own.name()]
            .into_iter()
            .chain(own.id())
            .chain(own.classes());
        let mut context = MatchingContext::new(
            MatchingMode::Normal,
            None,
            &mut self.caches,
            QuirksMode::NoQuirks,
            NeedsSelectorFlags::No,
            MatchingForInvalidation::No,
        );
        let candidates = keys.filter_map(|key| self.rules.get(key)).flatten();
        let mut rules: Vec<_> = candidates
            .filter(|rule| matches_selector(&rule.selector, 0, None, &element, &mut context))
            .collect();
        rules.sort_by_key(|rule| (rule.selector.specificity(), rule.number));
        let mut declarations: Vec<_> = rules
            .iter()
            .flat_map(|rule| rule.declarations.iter().cloned())
            .collect();
        declarations.extend(own.attr("style").map(css::declarations).unwrap_or_default());
        declarations.sort_by_key(|declaration| declaration.is_important);
        Style(declarations)
    }
}

fn key_of(selector: &Selector<Simple>) -> String {
    let name = |component: &Component<Simple>| match component {
        Component::ID(name) | Component::Class(name) => Some(name.0.to_string()),
        Component::LocalName(tag) => Some(tag.lower_name.0.to_string()),
        _ => None,
    };
    selector.iter().filter_map(name).last().unwrap_or_default()
}
