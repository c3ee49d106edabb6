//! Finds the changes that an edit's doctests ask for. A doctest lies inside the product's source, so both
//! versions get a copy of it at the end of its file, where it moves no line.

use super::pass::Pass;
use super::request::{Diff, NewTests, Selection};
use crate::runs::Plan;
use std::path::PathBuf;
use value_spectra_instrument::source::Doctest;
use value_spectra_runner::{Edit, Error, Options, Result, Snapshot, can_confine};

/// The name of each copy begins so.
const NAME: &str = "edited_doctest_at_line_";
/// Each doctest is a program of its own in every build.
const MAX_COPIES: usize = 24;

/// The items that hold the copies, each with the path of its file.
fn copies(versions @ [base, new]: [&Snapshot; 2]) -> Vec<(&PathBuf, String)> {
    let sources = base.differing_paths(new).filter(|path| {
        path.extension().is_some_and(|ending| ending == "rs") && base.has(path) && new.has(path)
    });
    let edited = sources.flat_map(|path| {
        let [before, mut now] =
            versions.map(|version| Doctest::all_in(&version.text(path).unwrap_or_default()));
        now.retain(|doctest| !before.iter().any(|known| known.is_same_as(doctest)));
        now.into_iter().map(move |own| (path, own.as_item(&format!("{NAME}{}", own.line))))
    });
    edited.take(MAX_COPIES).collect()
}

/// Has `compare` take the versions of `diff` with only those doctests, if they may ask for anything.
pub(super) fn compare_edited_doctests(
    diff: &Diff<'_>,
    compare: impl FnOnce(&Diff<'_>) -> Result<Pass>,
) -> Result<Option<Pass>> {
    let may_run = matches!(diff.new_tests, NewTests::WhereTheyCompile | NewTests::WholeFolders)
        && diff.plan.options.binary.is_none()
        && (diff.is_unconfined || can_confine());
    let ([base, new], copies) =
        (diff.versions, if may_run { copies(diff.versions) } else { vec![] });
    if copies.is_empty() || Edit::between(base, new).is_some_and(|edit| edit.is_beside_product) {
        return Ok(None);
    }
    let with_copies = |version: &Snapshot| {
        let items = copies.iter().map(|(path, item)| (path.as_path(), item.as_str()));
        diff.project.with_texts(version, &version.appended(items).0)
    };
    let (base, new) = (with_copies(base)?, with_copies(new)?);
    let options = Options {
        doc: true,
        targets: vec![],
        partition: None,
        test_arguments: vec![NAME.to_owned()],
        ..diff.plan.options.clone()
    };
    let plan = &Plan { options, ..diff.plan.clone() };
    let follow_up = diff.follow_up([&base, &new], Selection::All);
    match compare(&Diff { plan, new_tests: NewTests::OnBoth, ..follow_up }) {
        // They declare nothing then. If a version does not build at all, the main comparison says so.
        Err(Error::UnrecordedDoctests | Error::Build { .. } | Error::Instrumented { .. }) => {
            Ok(None)
        }
        pass => pass.map(Some),
    }
}
