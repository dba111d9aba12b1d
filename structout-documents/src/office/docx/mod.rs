//! Word files: the body, and after it the notes, headers and footers.

mod body;
mod fields;
mod numbering;
mod styles;

use super::package::{Package, Relationship};
use super::xml::Element;
use crate::content::{Block, Writer};
use crate::{Error, ErrorKind};
use body::{Body, Note};
use numbering::Numbering;
use std::collections::{HashMap, HashSet};
use styles::Styles;

pub(crate) fn write(bytes: &[u8], writer: &mut Writer) -> Result<(), Error> {
    let mut package = Package::open(bytes, writer)?;
    let main = package.main_part()?;
    let links = package.relationships(&main)?;
    let document = package.part(&main)?;
    let Some(content) = document.child("body") else {
        return Err(Error::new(
            ErrorKind::Mislabelled,
            "the file is an Office file, but not one of Word",
        ));
    };
    let mut part_of = |kind: &str| match links.iter().find(|link| link.kind == kind) {
        Some(link) => package.part(&link.part),
        None => Ok(Element::default()),
    };
    let [styles, numbering, settings] = [
        part_of("styles")?,
        part_of("numbering")?,
        part_of("settings")?,
    ];
    let notes = [
        ("footnote", part_of("footnotes")?),
        ("endnote", part_of("endnotes")?),
    ];
    let styles = Styles::new(&styles);
    let mut body = Body::new(&styles, Numbering::new(&numbering), &document, writer);
    let blocks = body.blocks(content)?;
    body.writer.blocks(blocks)?;
    write_notes(&notes, &mut body)?;
    let mut seen = HashSet::new();
    for link in margins(content, &settings, &links) {
        let part = package.part(&link.part)?;
        let blocks = body.blocks(&part)?;
        if seen.insert(text_of(&part)) {
            body.writer.part(&link.kind, blocks)?;
        }
    }
    Ok(())
}

/// Writes the notes that the text refers to. No other is shown.
fn write_notes(parts: &[(&'static str, Element); 2], body: &mut Body<'_>) -> Result<(), Error> {
    let notes = parts
        .iter()
        .flat_map(|(kind, part)| part.children.iter().map(move |note| (*kind, note)));
    let mut by_id: HashMap<_, _> = notes
        .filter_map(|(kind, note)| Some(((kind, note.attribute("id")?), note)))
        .collect();
    let referred = std::mem::take(&mut body.notes);
    for (number, Note { kind, id }) in (1..).zip(&referred) {
        let Some(note) = by_id.remove(&(kind, id)) else {
            continue;
        };
        let mut blocks = body.blocks(note)?;
        if let Some(Block::Paragraph(first)) = blocks.first_mut() {
            first.text.insert_str(0, &format!("[^{number}]: "));
        }
        body.writer.part(&format!("{kind} {number}"), blocks)?;
    }
    Ok(())
}

/// The headers and footers that some page shows, each once.
fn margins<'l>(
    body: &Element,
    settings: &Element,
    links: &'l [Relationship],
) -> Vec<&'l Relationship> {
    let is_set = |parent: &Element, name| parent.child(name).is_some_and(Element::is_on);
    let mut ids = HashSet::new();
    body.visit(&mut |section| {
        if *section.name != *"sectPr" {
            return true;
        }
        let is_shown = |reference: &&Element| match reference.attribute("type") {
            Some("first") => is_set(section, "titlePg"),
            Some("even") => is_set(settings, "evenAndOddHeaders"),
            _ => true,
        };
        ids.extend(
            section
                .children
                .iter()
                .filter(is_shown)
                .filter_map(|reference| reference.attribute("id")),
        );
        false
    });
    let is_shown = |link: &&Relationship| {
        matches!(&*link.kind, "header" | "footer") && ids.contains(&*link.id)
    };
    let mut shown: Vec<_> = links.iter().filter(is_shown).collect();
    shown.sort_by_key(|link| (link.kind != "header", &link.part));
    shown.dedup_by_key(|link| &link.part);
    shown
}

fn text_of(part: &Element) -> String {
    let mut text = String::new();
    part.visit(&mut |element| {
        text.push_str(element.text.trim());
        true
    });
    text
}
