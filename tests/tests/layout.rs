//! Modules form no circle, and each stage uses only those before it.

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::path::Path;

/// A path from the crate's root.
type Module = Vec<String>;

const STAGES: [(&str, &[&str]); 2] = [
    (
        "spectra-compare",
        &["change", "pairing", "values", "locate", "experiment", "filter", "rank", "explain"],
    ),
    ("spectra-runner", &["checkout", "build", "execute"]),
];

/// The paths that `tokens` name, each after `prefix`. Test modules and macros' `$crate` are left out.
fn paths(tokens: TokenStream, prefix: &[String], found: &mut Vec<Module>) {
    let (mut path, mut goes_on, mut skips) = (prefix.to_vec(), true, false);
    let tokens = Vec::from_iter(tokens);
    for (at, token) in tokens.iter().enumerate() {
        let is_module =
            at >= 2 && matches!(&tokens[at - 2], TokenTree::Ident(word) if word == "mod");
        match token {
            TokenTree::Punct(mark) if mark.as_char() == ':' => {
                goes_on = mark.spacing() == proc_macro2::Spacing::Joint || goes_on
            }
            TokenTree::Punct(mark) if mark.as_char() == '$' => {
                (path, goes_on) = (vec!["$".to_owned()], true)
            }
            TokenTree::Ident(name) => {
                if !std::mem::take(&mut goes_on) {
                    path = prefix.to_vec();
                }
                path.push(name.to_string());
                found.extend((!skips && path.len() > 1 && path[0] != "$").then(|| path.clone()));
            }
            TokenTree::Group(group) if group.to_string().replace(' ', "") == "[cfg(test)]" => {
                skips = true
            }
            TokenTree::Group(group) if skips => skips = group.delimiter() != Delimiter::Brace,
            TokenTree::Group(group) if is_module => {
                let mut inner = Vec::new();
                paths(group.stream(), &[], &mut inner);
                found.extend(
                    inner.into_iter().map(|path| path[usize::from(path[0] == "super")..].to_vec()),
                );
            }
            TokenTree::Group(group) => {
                paths(
                    group.stream(),
                    if std::mem::take(&mut goes_on) { &path } else { &[] },
                    found,
                );
            }
            TokenTree::Punct(mark) if mark.as_char() == ';' => (goes_on, skips) = (false, false),
            _ => goes_on = false,
        }
    }
}

/// Each pair of sibling modules of which the first, or something in it, uses the second. A module
/// that uses its parent's own items uses the sibling `mod`.
fn uses(files: &[(Module, String)]) -> BTreeSet<[String; 2]> {
    let modules: BTreeSet<_> = files.iter().map(|file| &file.0).collect();
    let mut edges = BTreeSet::new();
    for (module, text) in files {
        let mut found = Vec::new();
        paths(text.parse().unwrap(), &[], &mut found);
        let longest = |path: &&Module| {
            !found.iter().any(|other| other.len() > path.len() && other.starts_with(path))
        };
        for path in found.iter().filter(longest) {
            let mut target = module.clone();
            for segment in path {
                match segment.as_str() {
                    "crate" => target.clear(),
                    "super" => _ = target.pop(),
                    name => target.push(name.to_owned()),
                }
            }
            while !modules.contains(&target) {
                target.pop();
            }
            let shared = module.iter().zip(&target).take_while(|(a, b)| a == b).count();
            let sibling = |path: &Module| {
                [&module[..shared], &[path.get(shared).cloned().unwrap_or("mod".into())]]
                    .concat()
                    .join("::")
            };
            edges.extend((target != *module).then(|| [sibling(module), sibling(&target)]));
        }
    }
    edges
}

fn circles(edges: &BTreeSet<[String; 2]>) -> Vec<Vec<&str>> {
    let graph = DiGraphMap::<&str, ()>::from_edges(edges.iter().map(|[from, to]| (&**from, &**to)));
    tarjan_scc(&graph).into_iter().filter(|group| group.len() > 1).collect()
}

fn files(package: &Path) -> Vec<(Module, String)> {
    let source = package.join("src");
    let read = |entry: walkdir::DirEntry| {
        let text = std::fs::read_to_string(entry.path())
            .ok()
            .filter(|_| entry.path().extension().is_some_and(|ending| ending == "rs"))?;
        let path = entry.path().strip_prefix(&source).unwrap().with_extension("");
        // `#[path]` gives a file the name of the module that follows it.
        let parent =
            std::fs::read_to_string(entry.path().with_file_name("mod.rs")).unwrap_or_default();
        let declared = parent
            .split_once(&format!("#[path = {:?}]", entry.file_name()))
            .and_then(|split| split.1.split(';').next()?.rsplit(' ').next());
        let path = declared.map_or(path.clone(), |name| path.with_file_name(name));
        let names = path.iter().map(|name| name.to_str().unwrap().to_owned());
        Some((
            names.filter(|name| !["mod", "lib", "main"].contains(&name.as_str())).collect(),
            text,
        ))
    };
    walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap).filter_map(read).collect()
}

#[test]
fn no_package_has_a_circle() {
    let mut found = Vec::new();
    for package in
        std::fs::read_dir(spectra_tests::project()).unwrap().map(|entry| entry.unwrap().path())
    {
        if package.join("src").is_dir() && !package.ends_with("examples") {
            found.extend(
                circles(&uses(&files(&package)))
                    .iter()
                    .map(|circle| format!("{}: {circle:?}", package.display())),
            );
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn no_stage_uses_a_later_one() {
    for (package, stages) in STAGES {
        let place = |name: &String| stages.iter().position(|stage| stage == name);
        let edges = uses(&files(&spectra_tests::project().join(package)));
        let between: Vec<_> = edges
            .iter()
            .filter_map(|edge| Some((place(&edge[0])?, place(&edge[1])?, edge)))
            .collect();
        assert!(between.len() >= stages.len() - 1, "{package} has other stages");
        assert!(between.iter().all(|(from, to, _)| from > to), "{between:?}");
    }
}

#[test]
fn a_circle_is_found_through_groups_folders_and_plain_paths() {
    let circle = |last: &str| {
        let texts = [
            ("", "mod a; mod b;"),
            ("a", "use crate::{b::{inner::X}};"),
            ("b", "mod inner;"),
            ("b inner", last),
        ];
        let files = texts.map(|(path, text)| {
            (path.split_whitespace().map(str::to_owned).collect(), text.to_owned())
        });
        circles(&uses(&files)).len()
    };
    assert_eq!(circle("fn f() { super::super::a::g() }"), 1);
    assert_eq!(circle("#[cfg(test)] mod tests { use crate::a::g; }"), 0);
}
