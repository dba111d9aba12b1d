//! The modules of `structout` stand in layers, and no crate has a cycle among its files.

mod imports;

use imports::{Imports, ModulePath};
use std::collections::BTreeSet;
use std::path::Path;

/// From the bottom up, as in `docs/architecture.md`.
const LAYERS: &[&str] = &[
    "sync",
    "block_on",
    "disk",
    "shape",
    "report",
    "words",
    "source",
    "scope",
    "read",
    "render",
    "draft",
    "decode",
    "value",
    "schema",
    "compare",
    "dialect",
    "answer",
    "chat",
    "template",
    "advisor",
    "converter",
    "labelled",
    "constraint",
    "codec",
    "review",
    "send",
    "cache",
    "tool",
    "update",
    "route",
    "extract",
    "vote",
    "call",
    "batch",
    "eval",
    "structured",
    "partial_bounds",
    "partial_form",
    "types",
    "stream",
    "convert",
    "assertions",
    "private",
];

fn imports_of(package: &str) -> Imports {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    imports::of_folder(&workspace.join(package).join("src"))
}

/// The files that `start` reaches in one step or more, by way of files that are `within`.
fn reach<'a>(
    imports: &'a Imports,
    start: &ModulePath,
    within: &BTreeSet<&ModulePath>,
) -> BTreeSet<&'a ModulePath> {
    let mut reached = BTreeSet::new();
    let mut waiting: Vec<_> = imports[start].iter().collect();
    while let Some(file) = waiting.pop() {
        if within.contains(file) && reached.insert(file) {
            waiting.extend(&imports[file]);
        }
    }
    reached
}

/// The sets of files that all reach each other, but for a parent and children that only do so through it.
fn cycles(imports: &Imports, within: &BTreeSet<&ModulePath>) -> BTreeSet<Vec<String>> {
    let mut found = BTreeSet::new();
    for file in within {
        let mut cycle = reach(imports, file, within);
        cycle.retain(|other| reach(imports, other, within).contains(file));
        // A parent sorts before its children.
        if cycle.first() != Some(file) {
            continue;
        }
        let children: BTreeSet<_> = cycle.iter().copied().skip(1).collect();
        let is_child = |other: &&ModulePath| other[..other.len() - 1] == file[..];
        if children.iter().all(is_child) {
            found.extend(cycles(imports, &children));
        } else {
            found.insert(cycle.iter().map(|file| file.join("::")).collect());
        }
    }
    found
}

fn all_cycles(imports: &Imports) -> Vec<Vec<String>> {
    Vec::from_iter(cycles(imports, &imports.keys().collect()))
}

#[test]
fn no_files_form_a_cycle_but_a_parent_and_its_children() {
    for package in [
        "structout",
        "structout-derive",
        "structout-documents",
        "structout-providers",
    ] {
        let cycles = all_cycles(&imports_of(package));
        assert!(cycles.is_empty(), "{package}: {cycles:#?}");
    }
}

#[test]
fn no_module_imports_one_above_it() {
    let layer_of = |file: &ModulePath| {
        let module = file.first()?;
        let layer = LAYERS.iter().position(|layer| layer == module);
        Some(layer.unwrap_or_else(|| panic!("`{module}` has no layer")))
    };
    let imports = imports_of("structout");
    for (file, targets) in imports.iter().filter(|(file, _)| !file.is_empty()) {
        for target in targets {
            assert!(
                layer_of(target) <= layer_of(file),
                "{file:?} uses {target:?}"
            );
        }
    }
}

#[test]
fn a_cycle_is_seen_however_its_paths_are_written() {
    let cycles_with = |first: &str, second: &str| {
        let files = [
            ("", "pub use outer::Second as Renamed;"),
            (
                "outer",
                "pub use self::{first::First, second::Second}; fn own() {}",
            ),
            ("outer first", first),
            ("outer second", second),
        ];
        let module = |names: &str| names.split_whitespace().map(str::to_owned).collect();
        let files = files.map(|(names, code)| (module(names), code.to_owned()));
        all_cycles(&imports::of_files(&files.into()))
    };
    for first in [
        "use super::second::Second;",
        "use super::Second;",
        "use crate::{outer::{second::Second}};",
        "use crate::Renamed;",
        "use super::second; fn f() { second::run() }",
        "fn f() -> Vec<crate::outer::Second> {}",
        "mod inline { use super::super::Second; }",
        "macro_rules! m { () => { $crate::outer::Second } }",
    ] {
        let cycles = cycles_with(first, "use super::First;");
        assert_eq!(cycles, [["outer::first", "outer::second"]], "{first}");
    }
    for first in ["use super::own;", "/// [`crate::Renamed`]\nstruct First;"] {
        assert!(
            cycles_with(first, "use super::First;").is_empty(),
            "{first}"
        );
    }
}
