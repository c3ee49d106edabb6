//! Reads the workspace, and the dependencies that it names, for the values that scripts can be given.

use super::library::files;
use crate::diff::{Diff, Pass};
use crate::edits::{Part, has_word, words};
use std::collections::BTreeSet;
use value_spectra_instrument::explore::Samples;
use value_spectra_runner::Slot;

/// Of the workspace alone.
pub(super) fn of_workspace(pass: &Pass, parts: &[Part]) -> Samples {
    let (mut samples, mut all) = (Samples::default(), files(pass, |_| true));
    // Only a few expressions are kept for each type, and those of tests are the best.
    all.sort_by_key(|(file, _)| !file.is_test);
    all.iter().for_each(|(file, text)| samples.read(text, file.edition));
    let edited = parts.iter().flat_map(|part| words(&part.source.lexed.text[part.bytes.clone()]));
    samples.edited_words = edited.map(str::to_owned).collect();
    samples
}

/// With all variants and constants of the dependencies' types that the workspace uses some of.
pub(super) fn with_dependencies(diff: &Diff<'_>, pass: &Pass, parts: &[Part]) -> Samples {
    let mut samples = of_workspace(pass, parts);
    let types = samples.foreign_types();
    if types.is_empty() || pass.new.catalog.dependencies.is_empty() {
        return samples;
    }
    // Cargo may not be able to list them all, and the search does without them then.
    let listed = diff.project.dependencies(&pass.versions[1], Slot::New, &diff.plan.options);
    let texts = files(pass, |_| true);
    let named = BTreeSet::from_iter(texts.iter().flat_map(|(_, text)| words(text)));
    let used = listed.iter().flat_map(|listed| &listed.all);
    let used = used.filter(|each| named.contains(&*each.name().replace('-', "_")));
    for (folder, edition) in used.filter_map(|each| each.library()) {
        let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
        for text in entries.flat_map(|entry| fs_err::read_to_string(entry.path())) {
            let defines = |line: &str| {
                ["pub enum ", "impl "].iter().any(|start| line.trim_start().starts_with(start))
                    && types.iter().any(|name| has_word(line, name))
            };
            if text.lines().any(defines) {
                samples.read_definitions(&text, edition);
            }
        }
    }
    samples
}
