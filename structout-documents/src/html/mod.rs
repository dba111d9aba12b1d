//! Web pages, and the HTML of mail. Nothing that a page links to is fetched, and no script is run.

mod controls;
mod css;
mod display;
mod lists;
mod look;
mod sheet;
mod style;
mod table;
mod walk;

use crate::content::Writer;
use crate::limits::MAX_DEPTH;
use crate::{Error, text};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use html5ever::tendril::TendrilSink;
use html5ever::tree_builder::TreeBuilderOpts;
use html5ever::{ParseOpts, parse_document};
use scraper::{Html, HtmlTreeSink};
use std::borrow::Cow;

/// How much of a page is searched for its charset.
const HEAD_BYTES: usize = 4096;

/// The parser is fed so much at a time, and the depth checked between. Its time is quadratic in the depth.
const STEP_BYTES: usize = 4096;

/// Decodes by the byte-order mark, or else by the charset that the page declares.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    if let Some(encoding) = declared_encoding(bytes) {
        return text::decode(bytes, encoding);
    }
    // The standard's default is right for Western text, whose accented letters stand among plain ones.
    let is_western = || {
        !bytes
            .windows(4)
            .any(|run| run.iter().all(|byte| !byte.is_ascii()))
    };
    text::decode(bytes, UTF_8).or_else(|error| {
        if is_western() {
            text::decode(bytes, WINDOWS_1252)
        } else {
            Err(error)
        }
    })
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]).to_ascii_lowercase();
    let tags = head
        .split('<')
        .filter(|tag| tag.starts_with("meta") || tag.starts_with("?xml"));
    let mut labels =
        tags.filter_map(|tag| tag.split_once("charset").or(tag.split_once("encoding")));
    labels.find_map(|(_, rest)| {
        let label = rest
            .trim_start_matches([' ', '=', '"', '\''])
            .split(['"', '\'', ' ', ';', '>', '/'])
            .next()?;
        // A page that can be read as ASCII is not the UTF-16 that it may claim to be.
        Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
    })
}

pub(crate) fn write(html: &str, writer: &mut Writer) -> Result<(), Error> {
    writer.check_room(html.len() / 4)?;
    let page = parse(html)?;
    let blocks = walk::blocks(&page, writer)?;
    writer.blocks(blocks)
}

fn parse(mut html: &str) -> Result<Html, Error> {
    let options = ParseOpts {
        tree_builder: TreeBuilderOpts {
            scripting_enabled: true,
            ..TreeBuilderOpts::default()
        },
        ..ParseOpts::default()
    };
    let mut parser = parse_document(HtmlTreeSink::new(Html::new_document()), options);
    while !html.is_empty() {
        let (step, rest) = html.split_at(html.ceil_char_boundary(STEP_BYTES));
        parser.process(step.into());
        html = rest;
        let page = parser.tokenizer.sink.sink.0.borrow();
        if page
            .tree
            .nodes()
            .next_back()
            .is_some_and(|last| last.ancestors().count() > MAX_DEPTH)
        {
            return Err(Error::too_deep());
        }
    }
    Ok(parser.finish())
}
