//! Damage and excess in a PDF. A viewer shows what it can of such a file, which would pass for the whole.

use crate::Error;
use crate::content::Writer;
use crate::limits::{MAX_PAGES, MAX_PIXELS};
use flate2::bufread::ZlibDecoder;
use hayro::hayro_syntax::object::{Array, Dict, MaybeRef, Name, ObjRef, Object, Stream};
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{Filter, Pdf};
use memchr::memmem;
use std::collections::HashSet;
use std::io::{self, Read};

/// How far before the end of the file its end mark may stand.
const TAIL_BYTES: usize = 4096;

/// The most that one byte inflates to.
const MAX_RATIO: u64 = 1032;

/// A stream other than a page's content is not inflated for its check if it cannot be larger than this.
const HARMLESS_BYTES: u64 = 64 << 20;

/// The keys that lead from a page's resources and annotations to what is not drawn on it.
const OTHER_KEYS: [&[u8]; 12] = [
    b"A",
    b"AA",
    b"Dest",
    b"FS",
    b"IRT",
    b"Metadata",
    b"P",
    b"Parent",
    b"PieceInfo",
    b"Popup",
    b"Properties",
    b"V",
];

/// Checks what is read before there are pages: the file's end, and the streams that hold its objects.
pub(super) fn check_bytes(bytes: &[u8], writer: &mut Writer) -> Result<(), Error> {
    let end = bytes
        .iter()
        .rposition(|byte| *byte > b' ')
        .map_or(0, |last| last + 1);
    let tail = &bytes[end.saturating_sub(TAIL_BYTES)..end];
    let after_mark = memmem::rfind(tail, b"%%EOF").map(|mark| &tail[mark..]);
    if after_mark.is_none_or(|rest| memmem::find(rest, b" obj").is_some()) {
        return Err(Error::damaged("it is cut off"));
    }
    let mut checked = 0;
    for keyword in memmem::find_iter(bytes, b"stream") {
        let dictionary = &bytes[keyword.saturating_sub(512).max(checked)..keyword];
        checked = keyword;
        if [&b"/ObjStm"[..], b"/XRef"]
            .iter()
            .any(|kind| memmem::find(dictionary, kind).is_some())
        {
            // An encrypted stream does not inflate.
            let data = bytes[keyword + b"stream".len()..].trim_ascii_start();
            inflate(data, 1, writer)?;
        }
    }
    Ok(())
}

/// Counts the bytes that data inflates to, so many `times` over. Returns whether it is whole.
fn inflate(data: &[u8], times: usize, writer: &mut Writer) -> Result<bool, Error> {
    let mut inflated: Box<dyn Read> = Box::new(data);
    for _ in 0..times {
        inflated = Box::new(ZlibDecoder::new(io::BufReader::new(inflated)));
    }
    let limit = writer.unpacked_bytes_left() + 1;
    let mut limited = inflated.take(limit);
    let outcome = io::copy(&mut limited, &mut io::sink());
    writer.count_unpacked(limit - limited.limit())?;
    Ok(outcome.is_ok())
}

pub(super) struct Checker<'a> {
    pdf: &'a Pdf,
    seen: HashSet<ObjRef>,
}

impl<'a> Checker<'a> {
    pub fn new(pdf: &'a Pdf) -> Result<Self, Error> {
        let found = pdf.pages().len();
        if found > MAX_PAGES {
            return Err(Error::too_large(format_args!(
                "it has over {MAX_PAGES} pages"
            )));
        }
        let catalog = pdf.xref().get::<Dict<'_>>(pdf.xref().root_id());
        let stated =
            catalog.and_then(|catalog| catalog.get::<Dict<'_>>(b"Pages")?.get::<usize>(b"Count"));
        match stated {
            Some(stated) if stated <= found => Ok(Self {
                pdf,
                seen: HashSet::new(),
            }),
            Some(stated) => Err(Error::damaged(format_args!(
                "only {found} of its {stated} pages can be found"
            ))),
            None => Err(Error::damaged("its list of pages is missing")),
        }
    }

    pub fn check_page(&mut self, page: &Page<'a>, writer: &mut Writer) -> Result<(), Error> {
        let missing = || Error::damaged("a part of the page is missing");
        let contents = match page.raw().get::<Array<'_>>(b"Contents") {
            Some(parts) => parts.raw_iter().collect(),
            None => Vec::from_iter(page.raw().get_raw::<Object<'_>>(b"Contents")),
        };
        for part in contents {
            match self.resolved(part) {
                Some(Object::Stream(stream)) => check_stream(&stream, true, writer)?,
                Some(Object::Null(_)) => {}
                _ => return Err(missing()),
            }
        }
        let resources = page.resources();
        let mut drawn = resources
            .x_objects
            .entries()
            .filter_map(|(_, object)| object.as_obj_ref());
        if drawn.any(|id| {
            !self.seen.contains(&id) && self.pdf.xref().get::<Object<'_>>(id.into()).is_none()
        }) {
            return Err(missing());
        }
        let kinds = [
            &resources.x_objects,
            &resources.fonts,
            &resources.patterns,
            &resources.shadings,
            &resources.color_spaces,
            &resources.ext_g_states,
        ];
        let mut open: Vec<_> = kinds
            .into_iter()
            .flat_map(Dict::entries)
            .map(|(_, object)| object)
            .collect();
        open.extend(page.raw().get_raw::<Object<'_>>(b"Annots"));
        self.check_reachable(open, writer)
    }

    fn resolved(&self, object: MaybeRef<Object<'a>>) -> Option<Object<'a>> {
        match object {
            MaybeRef::Ref(id) => self.pdf.xref().get(id.into()),
            MaybeRef::NotRef(object) => Some(object),
        }
    }

    fn check_reachable(
        &mut self,
        mut open: Vec<MaybeRef<Object<'a>>>,
        writer: &mut Writer,
    ) -> Result<(), Error> {
        let values = |dict: &Dict<'a>| {
            let is_page = dict
                .get::<Name<'_>>(b"Type")
                .is_some_and(|kind| kind.as_str() == "Page");
            let drawn = dict
                .entries()
                .filter(|(key, _)| !is_page && !OTHER_KEYS.contains(&key.as_ref()));
            Vec::from_iter(drawn.map(|(_, value)| value))
        };
        while let Some(object) = open.pop() {
            if object.as_obj_ref().is_some_and(|id| !self.seen.insert(id)) {
                continue;
            }
            match self.resolved(object) {
                Some(Object::Array(items)) => open.extend(
                    items
                        .raw_iter()
                        .filter(|item| !matches!(item, MaybeRef::NotRef(Object::Number(_)))),
                ),
                Some(Object::Dict(dict)) => open.extend(values(&dict)),
                Some(Object::Stream(stream)) => {
                    let is_content = stream.dict().contains_key(b"BBox");
                    check_stream(&stream, is_content, writer)?;
                    open.extend(values(stream.dict()));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn check_stream(stream: &Stream<'_>, is_content: bool, writer: &mut Writer) -> Result<(), Error> {
    let side = |key: &[u8]| stream.dict().get::<u32>(key).map(u64::from);
    if let Some((width, height)) = side(b"Width").zip(side(b"Height")) {
        return match width * height > MAX_PIXELS {
            true => Err(Error::too_large(format_args!(
                "a picture has over {MAX_PIXELS} pixels"
            ))),
            false => Ok(()),
        };
    }
    let filters = stream.filters();
    if filters.len() > 3 {
        return Err(Error::too_large("a stream is packed more than three times"));
    }
    let data = stream.raw_data();
    let (data, filters) = match filters.split_first() {
        Some((Filter::Ascii85Decode, rest)) => (from_ascii85(&data).into(), rest),
        _ => (data, &filters[..]),
    };
    let times = filters
        .iter()
        .take_while(|filter| **filter == Filter::FlateDecode)
        .count();
    let is_harmless = times == 1 && data.len() as u64 * MAX_RATIO < HARMLESS_BYTES;
    if times == 0 || data.is_empty() || (is_harmless && !is_content) {
        return Ok(());
    }
    match inflate(&data, times, writer)? || !is_content {
        true => Ok(()),
        false => Err(Error::damaged("a part of the page does not unpack")),
    }
}

/// `hayro` offers only all of a stream's filters at once.
fn from_ascii85(text: &[u8]) -> Vec<u8> {
    let symbols = text
        .iter()
        .take_while(|byte| **byte != b'~')
        .filter(|byte| !byte.is_ascii_whitespace());
    let digits: Vec<u8> = symbols
        .flat_map(|byte| {
            if *byte == b'z' {
                &b"!!!!!"[..]
            } else {
                std::slice::from_ref(byte)
            }
        })
        .copied()
        .collect();
    let bytes_of = |group: &[u8]| {
        let padded = group.iter().chain(b"uuuu").take(5);
        let word = padded.fold(0_u32, |word, digit| {
            word.wrapping_mul(85)
                .wrapping_add(digit.wrapping_sub(b'!').into())
        });
        word.to_be_bytes().into_iter().take(group.len() - 1)
    };
    digits.chunks(5).flat_map(bytes_of).collect()
}
