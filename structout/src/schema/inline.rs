//! Writing a schema's definitions where they are used, since some servers drop a tool's references.

use super::document::DEFINITIONS;
use super::json::{Json, Object};
use super::references::Resolver;

/// How much the references may add to a schema. Each use of a definition copies it.
const MAX_ADDED_BYTES: usize = 32 * 1024;

/// The most references on one path, which ends a recursive type.
const MAX_DEPTH: usize = 16;

/// Keywords whose values are data, in which `$ref` means nothing.
const DATA: [&str; 4] = ["const", "default", "enum", "examples"];

/// The schema without references. It stays as it is if it is recursive, or would grow too much.
pub(crate) fn inline_references(root: Object) -> Object {
    let mut body = root.clone();
    body.take_all(|key| DEFINITIONS.contains(&key));
    let mut inliner = Inliner {
        resolver: Resolver::new(&root),
        room: MAX_ADDED_BYTES,
    };
    match inliner.schema(&mut body, 0) {
        Some(()) => body,
        None => root,
    }
}

struct Inliner<'a> {
    resolver: Resolver<'a>,
    room: usize,
}

impl Inliner<'_> {
    fn schema(&mut self, schema: &mut Object, mut depth: usize) -> Option<()> {
        while let Some(reference) = schema.take("$ref") {
            let target = self.resolver.resolve_plain(reference.as_str()?)?;
            self.room = self.room.checked_sub(target.weight())?;
            depth = Some(depth + 1).filter(|depth| *depth <= MAX_DEPTH)?;
            for (keyword, value) in &target.members {
                match schema.get(keyword) {
                    None => schema.set(keyword, value.clone()),
                    Some(own) if own == value || keyword == "description" => {}
                    Some(_) => return None,
                }
            }
        }
        for (keyword, value) in &mut schema.members {
            match (keyword.as_str(), value) {
                (keyword, _) if DATA.contains(&keyword) => {}
                ("properties" | "patternProperties" | "dependentSchemas", Json::Object(named)) => {
                    for (_, part) in &mut named.members {
                        self.value(part, depth)?;
                    }
                }
                (_, value) => self.value(value, depth)?,
            }
        }
        Some(())
    }

    fn value(&mut self, value: &mut Json, depth: usize) -> Option<()> {
        match value {
            Json::Object(schema) => self.schema(schema, depth),
            Json::Array(all) => all.iter_mut().try_for_each(|one| self.value(one, depth)),
            _ => Some(()),
        }
    }
}
