//! A table of the named types that a shape reaches, for writing schemas and prompts.

use super::{Definition, Kind, Shape, hash_text, same_text};

const CAPACITY: usize = 1024;

#[derive(Clone, Copy)]
pub(crate) struct DefinitionEntry {
    id: u64,
    pub definition: &'static Definition,
    /// How many times the type is referenced.
    pub uses: u16,
    /// How many earlier types have the same name. Writers use this count to make the name unique.
    pub name_index: u16,
    pub recursive: bool,
    /// Set by a writer that has referred to the type by name, and so must write its definition.
    pub wanted: bool,
    /// Set once the type's definition has been written.
    pub written: bool,
    open: bool,
}

impl DefinitionEntry {
    pub const fn is_struct_or_enum(&self) -> bool {
        matches!(self.definition.body.kind, Kind::Object(_) | Kind::Enum(_))
    }

    /// Whether a schema inlines the type at each use, instead of defining it once.
    pub const fn is_written_in_place(&self) -> bool {
        !self.recursive && !self.is_struct_or_enum()
    }
}

pub(crate) struct Definitions {
    pub entries: [DefinitionEntry; CAPACITY],
    pub len: usize,
    /// Two open-addressing hash tables, by id and by name. Each slot is an index into `entries` plus one.
    slots: [u16; 2 * CAPACITY],
    names: [u16; 2 * CAPACITY],
}

impl Definitions {
    pub const fn of(root: &'static Shape) -> Self {
        let blank = DefinitionEntry {
            id: 0,
            definition: &Definition {
                name: "",
                doc: "",
                body: Shape { kind: Kind::Any },
            },
            uses: 0,
            name_index: 0,
            recursive: false,
            wanted: false,
            written: false,
            open: false,
        };
        let mut all = Self {
            entries: [blank; CAPACITY],
            len: 0,
            slots: [0; 2 * CAPACITY],
            names: [0; 2 * CAPACITY],
        };
        all.visit(root);
        all
    }

    const fn visit(&mut self, shape: &'static Shape) {
        if let Some(index) = self.find(shape) {
            let entry = &mut self.entries[index];
            entry.uses = entry.uses.saturating_add(1);
            entry.recursive |= entry.open;
            return;
        }
        let index = self.len;
        if let Kind::Named { id, link } = &shape.kind {
            assert!(
                index < CAPACITY,
                "a schema can hold at most 1,024 named types: split the type"
            );
            self.len += 1;
            self.slots[self.slot(*id)] = self.len as u16;
            let definition = link.get();
            let name_index = self.count_name(definition.name, index);
            self.entries[index] = DefinitionEntry {
                id: *id,
                definition,
                name_index,
                uses: 1,
                open: true,
                ..self.entries[index]
            };
        }
        let mut position = 0;
        while let Some(child) = shape.child(position) {
            self.visit(child);
            position += 1;
        }
        if let Kind::Named { .. } = shape.kind {
            self.entries[index].open = false;
        }
    }

    const fn slot(&self, id: u64) -> usize {
        let mut slot = id as usize % (2 * CAPACITY);
        while self.slots[slot] != 0 {
            let index = self.slots[slot] as usize - 1;
            if self.entries[index].id == id {
                break;
            }
            slot = (slot + 1) % (2 * CAPACITY);
        }
        slot
    }

    /// The index of the entry for the type that `shape` names.
    pub const fn find(&self, shape: &Shape) -> Option<usize> {
        match shape.kind {
            Kind::Named { id, .. } | Kind::Back { id } => {
                let stored = self.slots[self.slot(id)] as usize;
                stored.checked_sub(1)
            }
            _ => None,
        }
    }

    /// Returns the next definition that is wanted but not yet written, and marks it as written.
    pub const fn take_wanted(&mut self, after: usize) -> Option<usize> {
        let mut step = 0;
        while step < self.len {
            let index = (after + step) % self.len;
            let entry = &mut self.entries[index];
            let is_owed = entry.wanted && !entry.written;
            if is_owed {
                entry.written = true;
                return Some(index);
            }
            step += 1;
        }
        None
    }

    /// Registers one more type called `name`, and returns how many earlier types have that name.
    const fn count_name(&mut self, name: &str, index: usize) -> u16 {
        let mut slot = hash_text(name) as usize % (2 * CAPACITY);
        let mut earlier = 0;
        while self.names[slot] != 0 {
            let last = &self.entries[self.names[slot] as usize - 1];
            if same_text(last.definition.name, name) {
                earlier = last.name_index + 1;
                break;
            }
            slot = (slot + 1) % (2 * CAPACITY);
        }
        self.names[slot] = index as u16 + 1;
        earlier
    }

    pub const fn any_recursive(&self) -> bool {
        let mut index = 0;
        while index < self.len {
            if self.entries[index].recursive {
                return true;
            }
            index += 1;
        }
        false
    }
}
