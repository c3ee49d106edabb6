//! The edited declarations and data files of two versions, as parts that an experiment can undo.

use super::parts::{Part, words};
use super::sources::{Source, Sources};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;
use value_spectra_instrument::experiment::{Declared, Edit, Splice};

/// Cargo's own files and prose, by the ends of their names.
const NO_DATA: [&str; 3] = ["Cargo.toml", "Cargo.lock", ".md"];

/// `bodies` are the other parts. A macro's call that holds one of them is undone through that.
pub(crate) fn declared_parts([base, new]: [&mut Sources<'_>; 2], bodies: &[Part]) -> Vec<Part> {
    let mut parts = Vec::new();
    for (name, is_source) in new.differing_from(base) {
        let Some((before, now)) = base.get(&name).zip(new.get(&name)) else { continue };
        let found = match is_source {
            true => now.lexed.declared_since(&before.lexed),
            false => Vec::from_iter(is_data(&name).then(|| whole_file(&before, &now))),
        };
        parts.extend(found.into_iter().map(|Declared { name, path, bytes, edits }| Part {
            declares: Some(now.module.clone() + &path),
            base: Some(Rc::clone(&before)),
            edits,
            ..Part::new(Rc::clone(&now), bytes, &name)
        }));
    }
    parts.retain(|part| !bodies.iter().any(|body| !body.is_new && part.encloses(body)));
    let mut users =
        BTreeMap::from_iter(parts.iter().map(|part| (part.name.clone(), BTreeSet::new())));
    for function in &new.catalog.functions {
        for word in words(&function.source).chain(words(&function.path)) {
            users.get_mut(word).map(|keys| keys.insert(function.key.clone()));
        }
    }
    parts.iter_mut().for_each(|part| part.users = users[&part.name].clone());
    parts
}

fn is_data(name: &str) -> bool {
    !name.starts_with('.') && !NO_DATA.iter().any(|end| name.ends_with(end))
}

/// One edit, from the first line that differs to the last.
fn whole_file(base: &Source, new: &Source) -> Declared {
    let [before, now] =
        [base, new].map(|source| Vec::from_iter(source.lexed.text.split_inclusive('\n')));
    let first = before.iter().zip(&now).take_while(|pair| pair.0 == pair.1).count();
    let ends = before[first..].iter().rev().zip(now[first..].iter().rev());
    let kept = ends.take_while(|pair| pair.0 == pair.1).count();
    let lines =
        |all: &[&str]| [first + 1, (all.len() - kept).max(first + 1)].map(|line| line as u32);
    let bytes = 0..new.lexed.text.len();
    let edit = Edit {
        undo: Splice { bytes: bytes.clone(), text: base.lexed.text.clone() },
        lines: lines(&now),
        base_lines: (before.len() - kept > first).then(|| lines(&before)),
        size: before.len() + now.len() - 2 * (first + kept),
        names: Default::default(),
        literals: Default::default(),
        needs: [0].into(),
    };
    let stem = Path::new(&new.name).file_stem().unwrap_or_default().to_string_lossy();
    Declared { name: stem.into_owned(), path: new.name.clone(), bytes, edits: vec![edit] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_edit_of_a_data_file_has_the_lines_that_differ() {
        let lines = |texts: [&str; 2]| {
            let [base, new] = texts.map(Source::of_text);
            let edit = whole_file(&base, &new).edits.remove(0);
            (edit.base_lines, edit.lines)
        };
        assert_eq!(lines(["a\nb\nc\n", "a\nx\ny\nc\n"]), (Some([2, 2]), [2, 3]));
        assert_eq!(lines(["a\n", "a\na\n"]), (None, [2, 2]));
    }
}
