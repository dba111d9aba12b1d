//! The syntax of CSS: rules, declarations and lengths.

use cssparser::{Delimiter, ParseError, Parser, Token};

/// The properties that can hide text, or that part it from its neighbours.
const PROPERTIES: &str = "animation animation-name background background-clip background-color background-image -webkit-background-clip \
    bottom clip clip-path color content content-visibility display filter flex-direction float font font-size grid-area grid-column \
    grid-template-columns height left list-style list-style-type margin margin-left margin-right max-height max-width opacity overflow \
    padding padding-left padding-right position right text-decoration text-indent text-shadow top transform vertical-align visibility width";

/// The pixels of the font's size that a page starts with.
pub(super) const FONT_PIXELS: f32 = 16.0;

#[derive(Clone)]
pub(super) struct Declaration {
    pub property: String,
    /// In lower case, other than that of `content`.
    pub value: String,
    pub is_important: bool,
}

/// The declarations of those properties and of variables in a rule or a `style` attribute.
pub(super) fn declarations(css: &str) -> Vec<Declaration> {
    let mut parser = Parser::new(css);
    let mut all = Vec::new();
    while !parser.is_exhausted() {
        let declaration = parser.parse_until_after(Delimiter::Semicolon, |parser| {
            let name = parser.expect_ident()?.to_ascii_lowercase();
            parser.expect_colon()?;
            Ok::<_, ParseError<()>>((name, rest_of(parser)))
        });
        let Ok((name, value)) = declaration else {
            continue;
        };
        if !name.starts_with("--") && !PROPERTIES.split(' ').any(|property| property == name) {
            continue;
        }
        let mut value = without_comments(value);
        if name != "content" {
            value.make_ascii_lowercase();
        }
        let important = value
            .rsplit_once('!')
            .filter(|(_, flag)| flag.trim() == "important");
        all.push(Declaration {
            value: important
                .map_or(&*value, |(value, _)| value)
                .trim()
                .to_owned(),
            is_important: important.is_some(),
            property: name,
        });
    }
    all
}

/// Calls `add` with the selectors and the body of each rule that holds on a wide screen.
pub(super) fn rules<'c>(parser: &mut Parser<'c>, add: &mut dyn FnMut(&'c str, &'c str)) {
    let mut start = parser.position();
    loop {
        let end = parser.position();
        let prelude = parser.slice(start..end);
        match parser.next() {
            Ok(Token::CurlyBracketBlock) => {
                _ = parser.parse_nested_block(|body| {
                    match without_comments(prelude)
                        .trim()
                        .to_ascii_lowercase()
                        .strip_prefix('@')
                    {
                        Some(condition) if holds(condition) => rules(body, add),
                        Some(_) => {}
                        None => add(prelude, rest_of(body)),
                    }
                    Ok::<_, ParseError<()>>(())
                });
            }
            Ok(Token::Semicolon | Token::CDO | Token::CDC) => {}
            Ok(Token::Function(_) | Token::ParenthesisBlock | Token::SquareBracketBlock) => {
                _ = parser.parse_nested_block(|_| Ok::<_, ParseError<()>>(()));
                continue;
            }
            Ok(_) => continue,
            Err(_) => return,
        }
        start = parser.position();
    }
}

/// Whether the rules in an at-rule's block hold.
fn holds(at_rule: &str) -> bool {
    match at_rule.strip_prefix("media") {
        Some(queries) => is_for_screen(queries),
        None => at_rule.starts_with("layer") || at_rule.starts_with("supports"),
    }
}

/// Whether one of some media queries holds on a wide screen with light colours.
pub(super) fn is_for_screen(queries: &str) -> bool {
    const SCREEN_PIXELS: f32 = 1280.0;
    let holds = |term: &str| {
        let (name, value) = term.split_at(term.find([':', '<', '>']).unwrap_or(term.len()));
        let relation = value.get(..1).unwrap_or_default();
        let value = value.trim_start_matches([':', '<', '>', '=', ' ']);
        let width = pixels(value, FONT_PIXELS);
        match (name.trim().trim_start_matches("only "), relation) {
            ("min-width" | "min-device-width", ":") | ("width", ">") => {
                width.is_some_and(|least| least <= SCREEN_PIXELS)
            }
            ("max-width" | "max-device-width", ":") | ("width", "<") => {
                width.is_some_and(|most| most >= SCREEN_PIXELS)
            }
            (name, ":") => matches!(
                (name, value),
                ("prefers-color-scheme", "light") | ("orientation", "landscape")
            ),
            (kind, _) => matches!(kind, "" | "all" | "screen" | "not print"),
        }
    };
    let mut queries = queries.split(',');
    queries.any(|query| {
        query
            .split(" and ")
            .all(|term| holds(term.trim_matches([' ', '\n', '\t', '(', ')'])))
    })
}

pub(super) fn rest_of<'c>(parser: &mut Parser<'c>) -> &'c str {
    let start = parser.position();
    while parser.next().is_ok() {}
    parser.slice_from(start)
}

fn without_comments(css: &str) -> String {
    let mut pieces = css.split("/*");
    let first = pieces.next();
    first
        .into_iter()
        .chain(pieces.filter_map(|piece| Some(piece.split_once("*/")?.1)))
        .collect()
}

/// The strings of a `content` property, without the icons of an icon font.
pub(super) fn strings(value: &str) -> String {
    let mut parser = Parser::new(value);
    let mut text = String::new();
    while let Ok(token) = parser.next() {
        match token {
            Token::QuotedString(own) => text.extend(
                own.chars()
                    .filter(|c| !('\u{e000}'..='\u{f8ff}').contains(c)),
            ),
            // What follows is for a screen reader.
            Token::Delim('/') => break,
            _ => {}
        }
    }
    text
}

/// How many columns a `grid-template-columns` has. `None` if that depends on the screen.
pub(super) fn grid_columns(value: &str) -> Option<usize> {
    let mut parser = Parser::new(value);
    let mut count = 0;
    while let Ok(token) = parser.next() {
        count += match token {
            Token::Function(name) if **name == *"repeat" => {
                let times = parser.parse_nested_block(|inner| {
                    Ok::<_, ParseError<()>>((inner.expect_integer()?, rest_of(inner)))
                });
                usize::from(u16::try_from(times.ok()?.0).ok()?)
            }
            Token::SquareBracketBlock => 0,
            _ => 1,
        };
    }
    Some(count)
}

/// A length in pixels, with ems and percentages of `base`.
pub(super) fn pixels(value: &str, base: f32) -> Option<f32> {
    match Parser::new(value).next().ok()? {
        Token::Number { value, .. } => Some(*value),
        Token::Percentage { unit_value, .. } => Some(unit_value * base),
        Token::Dimension { value, unit, .. } => Some(
            value
                * match &**unit {
                    "px" => 1.0,
                    "pt" => 4.0 / 3.0,
                    "em" => base,
                    "rem" | "pc" => FONT_PIXELS,
                    "mm" => 3.78,
                    "cm" => 37.8,
                    "in" => 96.0,
                    "vw" | "vh" => 10.0,
                    _ => return None,
                },
        ),
        _ => None,
    }
}
