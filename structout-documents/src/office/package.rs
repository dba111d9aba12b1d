//! The parts of an Office file, and the relationships that lead from one to another.

use super::xml::Element;
use crate::content::Writer;
use crate::{Error, ErrorKind, text};
use std::io::{self, Cursor, Read};
use zip::ZipArchive;
use zip::result::ZipError;

pub(super) struct Package<'b>(ZipArchive<Cursor<&'b [u8]>>);

pub(super) struct Relationship {
    pub id: String,
    /// The last step of the type's URL, such as `header`.
    pub kind: String,
    pub part: String,
}

impl<'b> Package<'b> {
    /// Opens the archive, and checks that all that is not media unpacks, within the limit.
    pub fn open(bytes: &'b [u8], writer: &mut Writer) -> Result<Self, Error> {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(zip_error)?;
        for index in 0..archive.len() {
            let part = archive.by_index(index).map_err(zip_error)?;
            if part.name().is_ok_and(|name| is_media(&name)) {
                continue;
            }
            let size = part.size();
            writer.count_unpacked(size)?;
            // The size that the archive states may be a lie.
            let unpacked = io::copy(&mut part.take(size + 1), &mut io::sink());
            if unpacked.ok() != Some(size) {
                return Err(Error::damaged("a part of it does not unpack"));
            }
        }
        Ok(Self(archive))
    }

    /// The name of the main part.
    pub fn main_part(&mut self) -> Result<String, Error> {
        let main = self
            .relationships("")?
            .into_iter()
            .find(|link| link.kind == "officeDocument");
        let why = "the file is a ZIP archive, but no Word or Excel file";
        main.map(|link| link.part)
            .ok_or_else(|| Error::new(ErrorKind::Mislabelled, why))
    }

    pub fn part(&mut self, name: &str) -> Result<Element, Error> {
        Element::parse(&self.text(name)?)
    }

    pub fn text(&mut self, name: &str) -> Result<String, Error> {
        let mut bytes = Vec::new();
        let part = self.0.by_name(name).ok().filter(|_| !is_media(name));
        let mut part = part.ok_or_else(|| Error::damaged("a part of it is missing"))?;
        part.read_to_end(&mut bytes).map_err(Error::damaged)?;
        Ok(text::decode(&bytes, encoding_rs::UTF_8)?.into_owned())
    }

    /// The relationships of a part to others in the archive. Those to the outside are never followed.
    pub fn relationships(&mut self, part: &str) -> Result<Vec<Relationship>, Error> {
        let (folder, file) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let name = format!("{folder}_rels/{file}.rels");
        if self.0.index_for_name(&name).is_none() {
            return Ok(Vec::new());
        }
        let relationship = |link: &Element| {
            Some(Relationship {
                id: link.attribute("Id")?.to_owned(),
                kind: link.attribute("Type")?.rsplit('/').next()?.to_owned(),
                part: resolved(folder, link.attribute("Target")?),
            })
        };
        let links = self.part(&name)?;
        let inner = links
            .children
            .iter()
            .filter(|link| link.attribute("TargetMode") != Some("External"));
        Ok(inner.filter_map(relationship).collect())
    }
}

fn is_media(name: &str) -> bool {
    name.contains("/media/") || name.contains("/embeddings/")
}

fn resolved(folder: &str, target: &str) -> String {
    let base = if target.starts_with('/') { "" } else { folder };
    let mut steps = Vec::new();
    for step in base.split('/').chain(target.split('/')) {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop(),
            _ => steps.push(step),
        }
    }
    steps.join("/")
}

fn zip_error(cause: ZipError) -> Error {
    match cause {
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => {
            Error::new(ErrorKind::Encrypted, "the archive is encrypted")
        }
        _ => Error::damaged("its archive is cut off, or cannot be opened").caused_by(cause),
    }
}
