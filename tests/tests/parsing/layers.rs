//! The modules of `structout` stand in layers.

use std::path::Path;

/// From the bottom up. The trait `Structured`, which gives the entry points, is known to all.
const LAYERS: &[&str] = &[
    "disk", "report", "words", "shape", "source", "scope", "read", "render", "draft", "decode",
    "dialect", "answer", "chat", "template", "advisor", "convert", "codec", "review", "call",
];

fn code_under(path: &Path) -> String {
    match path.read_dir() {
        Ok(entries) => entries
            .map(|entry| code_under(&entry.unwrap().path()))
            .collect(),
        Err(_) if path.extension().is_some_and(|kind| kind != "rs") => String::new(),
        Err(_) => std::fs::read_to_string(path.with_extension("rs")).unwrap(),
    }
}

#[test]
fn no_module_imports_one_above_it() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../structout/src");
    for (height, module) in LAYERS.iter().enumerate() {
        let code = code_under(&sources.join(module));
        for line in code
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
        {
            for above in &LAYERS[height + 1..] {
                assert!(
                    !line.contains(&format!("crate::{above}")),
                    "{module}: {line}"
                );
            }
        }
    }
}
