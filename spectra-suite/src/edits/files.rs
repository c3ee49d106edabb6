//! The edit as a reviewer reads it: file by file.

use similar::{Algorithm, capture_diff_slices, group_diff_ops};
use std::collections::BTreeMap;
use std::path::PathBuf;
use value_spectra_compare::internal::{DiffLine, EditedFile};
use value_spectra_runner::{Build, Snapshot};

const CONTEXT: usize = 3;

/// Only the sources of the `new` build get their lines, since any other file may hold a secret.
pub(crate) fn edited_files(versions: [&Snapshot; 2], new: &Build) -> Vec<EditedFile> {
    let sources = BTreeMap::from_iter(new.sources.iter().map(|(name, file)| (&file.path, name)));
    let file = |path: &PathBuf| match sources.get(path) {
        Some(&name) => {
            let [before, now] = versions.map(|version| version.text(path).unwrap_or_default());
            EditedFile { name: name.clone(), hunks: hunks([&before, &now]) }
        }
        None => {
            let name =
                path.strip_prefix(&new.workspace).unwrap_or(path).to_string_lossy().into_owned();
            EditedFile { name, hunks: vec![] }
        }
    };
    versions[1].differing_paths(versions[0]).map(file).collect()
}

fn hunks(texts: [&str; 2]) -> Vec<Vec<DiffLine>> {
    let [before, now] = texts.map(|text| Vec::from_iter(text.lines()));
    let groups = group_diff_ops(capture_diff_slices(Algorithm::Myers, &before, &now), CONTEXT);
    let line = |change: similar::Change<&str>| DiffLine {
        numbers: [change.old_index(), change.new_index()]
            .map(|index| index.map(|own| own as u32 + 1)),
        text: change.value().to_owned(),
    };
    groups
        .iter()
        .map(|group| {
            group.iter().flat_map(|step| step.iter_changes(&before, &now)).map(line).collect()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_have_their_numbers_and_the_form_of_a_line_break_is_no_edit() {
        let hunks = super::hunks(["a\r\nb\r\n", "a\nc\n"]);
        let numbers = Vec::from_iter(hunks.concat().into_iter().map(|line| line.numbers));
        assert_eq!(numbers, [[Some(1), Some(1)], [Some(2), None], [None, Some(2)]]);
    }
}
