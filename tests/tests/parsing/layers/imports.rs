//! Which source files of a crate use which others.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The names of a path from the crate's root. A file is known by the path of its module.
pub type ModulePath = Vec<String>;

/// For each file, the other files that define an item which it names.
pub type Imports = BTreeMap<ModulePath, BTreeSet<ModulePath>>;

pub fn of_folder(sources: &Path) -> Imports {
    let mut files = BTreeMap::new();
    read_folder(sources, &[], &mut files);
    of_files(&files)
}

pub fn of_files(code: &BTreeMap<ModulePath, String>) -> Imports {
    let scan = |(module, code): (&ModulePath, &String)| {
        let mut file = File::default();
        file.scan(code.parse().unwrap(), module);
        (module.clone(), file)
    };
    let files: BTreeMap<_, _> = code.iter().map(scan).collect();
    let targets = |(module, file): (&ModulePath, &File)| {
        let targets = file
            .paths
            .iter()
            .filter_map(|path| defining_file(&files, path));
        let others = targets.filter(|target| target != module);
        (module.clone(), others.collect())
    };
    files.iter().map(targets).collect()
}

fn read_folder(folder: &Path, module: &[String], files: &mut BTreeMap<ModulePath, String>) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let child = [module, &[name.to_owned()]].concat();
        if path.is_dir() {
            read_folder(&path, &child, files);
        } else if path.extension().is_some_and(|kind| kind == "rs") && name != "tests" {
            let is_folders_own = name == "mod" || name == "lib";
            let module = if is_folders_own {
                module.to_vec()
            } else {
                child
            };
            files.insert(module, std::fs::read_to_string(path).unwrap());
        }
    }
}

/// A path as it is written, with the module that it is written in.
#[derive(Clone)]
struct Written {
    module: ModulePath,
    names: Vec<String>,
}

#[derive(Default)]
struct File {
    paths: Vec<Written>,
    /// What each `use` brings in, by its last name.
    bindings: BTreeMap<String, Written>,
}

impl File {
    fn scan(&mut self, code: TokenStream, module: &[String]) {
        let tokens: Vec<_> = code.into_iter().collect();
        let mut rest = &tokens[..];
        while let Some((token, after)) = rest.split_first() {
            rest = match (token.to_string().as_str(), after) {
                ("pub", [TokenTree::Group(scope), after @ ..])
                    if scope.delimiter() == Delimiter::Parenthesis =>
                {
                    after
                }
                ("mod", [name, TokenTree::Group(body), after @ ..]) => {
                    if name.to_string() != "tests" {
                        self.scan(body.stream(), &[module, &[name.to_string()]].concat());
                    }
                    after
                }
                ("use", [TokenTree::Ident(_), ..]) => self.add_paths(after, module, &[], true),
                _ if let TokenTree::Group(group) = token => {
                    self.scan(group.stream(), module);
                    after
                }
                _ if is_path_separator(after) => self.add_paths(rest, module, &[], false),
                _ => after,
            };
        }
    }

    /// Adds the path that opens `tokens`, or each of a `use` tree, and gives the tokens after it.
    fn add_paths<'t>(
        &mut self,
        tokens: &'t [TokenTree],
        module: &[String],
        prefix: &[String],
        is_use: bool,
    ) -> &'t [TokenTree] {
        let mut names = prefix.to_vec();
        let rest = match tokens {
            [TokenTree::Ident(name), rest @ ..] => {
                names.push(name.to_string());
                if is_path_separator(rest) {
                    return self.add_paths(&rest[2..], module, &names, is_use);
                }
                rest
            }
            [TokenTree::Group(tree), rest @ ..] if is_use => {
                let branches: Vec<_> = tree.stream().into_iter().collect();
                for branch in branches.split(|token| is_punct(token, ',')) {
                    if !branch.is_empty() {
                        self.add_paths(branch, module, prefix, is_use);
                    }
                }
                return rest;
            }
            _ if prefix.is_empty() => return &tokens[1..],
            _ => tokens,
        };
        let path = Written {
            module: module.to_vec(),
            names,
        };
        if is_use {
            let name = match rest {
                [keyword, alias, ..] if keyword.to_string() == "as" => alias.to_string(),
                _ => path.names.last().cloned().unwrap_or_default(),
            };
            self.bindings.insert(name, path.clone());
        }
        self.paths.push(path);
        rest
    }
}

fn is_punct(token: &TokenTree, expected: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == expected)
}

fn is_path_separator(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [first, second, ..] if is_punct(first, ':') && is_punct(second, ':'))
}

/// Follows re-exports. `None` for a path into another crate.
fn defining_file(files: &BTreeMap<ModulePath, File>, path: &Written) -> Option<ModulePath> {
    let mut module = path.module.clone();
    for (position, name) in path.names.iter().enumerate() {
        let child = [&module[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => module.clear(),
            "super" => _ = module.pop(),
            "self" => {}
            // A last name may be a module's and also that of a function which is re-exported from it.
            _ if files.contains_key(&child) && position + 1 < path.names.len() => module = child,
            _ => {
                let binding = files.get(&module).and_then(|file| file.bindings.get(name));
                let is_reexport = |binding: &&Written| {
                    let names_crate = binding.names[0] == *name && !files.contains_key(&child);
                    binding.module == module && !names_crate
                };
                let Some(binding) = binding.filter(is_reexport) else {
                    // Of an imported module, only the items that are named count.
                    let is_item = position > 0 && !files.contains_key(&child);
                    return is_item.then(|| file_of(files, module));
                };
                let mut further = binding.clone();
                further.names.extend_from_slice(&path.names[position + 1..]);
                return defining_file(files, &further);
            }
        }
    }
    None
}

/// The file that holds a module, which may be written inline.
fn file_of(files: &BTreeMap<ModulePath, File>, mut module: ModulePath) -> ModulePath {
    while !files.contains_key(&module) {
        module.pop();
    }
    module
}
