//! The roots that a cause gives.

use super::search::{Cause, size};
use crate::edits::{Part, Undone, has_word};
use value_spectra::internal::{Case, Catalog, Function, Item};
use value_spectra_compare::internal::{Comparer, Criteria, Edit, Panic, Seen};
use value_spectra_compare::thresholds::{NEAR_EDITS, SEPARATE_FAULTS, TINY_EDIT};
use value_spectra_compare::{Certainty, Reach, Root};
use value_spectra_runner::Result;

/// What a cause is read with.
pub(super) struct Reading<'r> {
    pub parts: &'r [Part],
    /// The new version's, as trials are compared.
    pub catalog: &'r Catalog,
    /// The same, with every function.
    pub whole: &'r Catalog,
    /// The roots that watching gave.
    pub observed: &'r [Root],
}

impl Reading<'_> {
    /// One for each function that has an edit of `cause`, or that reads an edited constant.
    /// `panic` is where the test of `control` newly panics.
    pub fn roots(
        &self,
        cause: &Cause,
        (control, panic): (&Case, Option<&Panic>),
        reach: Reach,
    ) -> Result<Vec<Root>> {
        let edits =
            Vec::from_iter(cause.edits.iter().map(|&(part, edit)| shown(&self.parts[part], edit)));
        let moved = self.moved(cause, control)?;
        let in_functions =
            cause.edits.iter().zip(&edits).filter(|each| self.parts[each.0.0].function.is_some());
        let mut functions = Vec::from_iter(
            in_functions.filter_map(|(&(part, _), edit)| self.function_of(&self.parts[part], edit)),
        );
        functions.dedup();
        let constant = &self.parts[cause.edits.first().expect("a cause has an edit").0];
        // With one function, a declaration is listed beside it. Several have only followed the declaration
        // if their edits are tiny. Otherwise the slip may be in any of them.
        let is_tiny = |&(part, edit): &(usize, usize)| {
            self.parts[part].function.is_none() || self.parts[part].edits[edit].size <= TINY_EDIT
        };
        let declared = self.declared(&cause.edits);
        let is_unclear =
            declared.is_some() && functions.len() > 1 && !cause.edits.iter().all(is_tiny);
        let declared = declared.filter(|_| functions.len() != 1 && !is_unclear);
        let watched = self.watched(control).filter(|_| declared.is_some());
        // A data file has no path in the code, so it stands under the function that it changes.
        let reader =
            watched.filter(|root| !root.is_in_test && !constant.source.name.ends_with(".rs"));
        let reader =
            reader.and_then(|root| self.whole.functions.iter().find(|each| root.is_in(each)));
        let alone =
            self.place_of(constant, format!("{}::{}", constant.source.module, constant.name));
        if let Some(item) = reader.or(declared.as_ref()) {
            functions = vec![item];
        } else if functions.is_empty() {
            // Only test code may have read the constant.
            functions.push(self.reader(constant, &moved, control).unwrap_or(&alone));
        }
        functions.sort_by_key(|function| {
            self.observed.iter().position(|root| root.is_in(function)).unwrap_or(usize::MAX)
        });
        // The others then only keep the test from getting worse, as in a change of units.
        if reach == Reach::Masked {
            functions.truncate(1);
        }
        let is_rewrite =
            functions.len() > 1 && (is_unclear || size(self.parts, &cause.edits) > SEPARATE_FAULTS);
        let partners = Vec::from_iter(
            functions
                .drain(if is_rewrite { 1 } else { functions.len() }..)
                .map(|function| function.path_as(None)),
        );
        let mut alternatives = Vec::from_iter(
            partners
                .into_iter()
                .chain(cause.bypassed.iter().filter_map(|&part| self.parts[part].path())),
        );
        // Undoing a call confirms the pair. Of the two, the root is the one that watching names, or else
        // the one with more new code.
        let mut bypassed =
            cause.bypassed.iter().filter_map(|&part| self.parts[part].function.as_ref());
        let is_observed = |function: &&Function| {
            self.observed.iter().any(|root| root.is_in(function) && root.reach >= reach)
        };
        let own_code: usize = cause
            .edits
            .iter()
            .map(|&(part, edit)| self.parts[part].edits[edit].undo.bytes.len())
            .sum();
        let larger = cause
            .bypassed
            .iter()
            .map(|&part| &self.parts[part])
            .filter(|part| part.is_new && part.bytes.len() > own_code)
            .max_by_key(|part| part.bytes.len());
        if let Some(callee) = bypassed
            .find(is_observed)
            .or(larger.and_then(|part| part.function.as_ref()))
            .filter(|_| !functions.iter().any(is_observed))
        {
            alternatives.retain(|other| *other != callee.path_as(None));
            alternatives.splice(
                ..0,
                std::mem::replace(&mut functions, vec![callee])
                    .iter()
                    .map(|caller| caller.path_as(None)),
            );
        }
        let root = |function: &Function| {
            let mut root = self.with_values(function, &moved, reach);
            // Watching has set noise aside, which the two runs of an experiment cannot.
            if let Some(watched) = watched.filter(|_| root.are_values_of_trial) {
                (root.seen_in, root.test_call) =
                    (Some(Seen::from(watched)), watched.test_call.clone());
                root.are_values_of_trial = false;
            }
            let own = Vec::from_iter(edits.iter().filter(|edit| {
                edit.file == function.file
                    && (function.line..=function.last_line).contains(&edit.lines[0])
            }));
            let panics_in = |panic: &&Panic| {
                own.iter().any(|edit| {
                    edit.file == panic.file && (edit.lines[0]..=edit.lines[1]).contains(&panic.line)
                })
            };
            let panicking = panic.filter(panics_in).map(|panic| [panic.line; 2]);
            root.lines = panicking.or_else(|| stretch(&own)).or_else(|| {
                naming(function, &constant.name).filter(|_| constant.function.is_none())
            });
            root.certainty = if alternatives.is_empty() && cause.bypassed.is_empty() {
                Certainty::Confirmed
            } else {
                Certainty::Suspected
            };
            (root.edits, root.alternatives, root.undone_in) =
                (edits.clone(), alternatives.clone(), Some(control.id.name.clone()));
            root.partners =
                cause.partner.iter().map(|&(part, edit)| shown(&self.parts[part], edit)).collect();
            root
        };
        Ok(functions.into_iter().map(root).collect())
    }

    /// The first root with values that watching gave for the test of `control`.
    fn watched(&self, control: &Case) -> Option<&Root> {
        let is_own =
            |root: &&Root| root.tests.iter().any(|label| label.ends_with(&control.id.name));
        self.observed.iter().filter(is_own).find(|root| !root.differences.is_empty())
    }

    /// The first declaration among `edits`.
    fn declared(&self, edits: &Undone) -> Option<Function> {
        let (part, path) =
            parts_of(self.parts, edits).find_map(|part| Some((part, part.declares.clone()?)))?;
        Some(self.place_of(part, path))
    }

    /// An item with this `path` as a place for a root, or the function whose signature it is.
    fn place_of(&self, part: &Part, path: String) -> Function {
        let (file, [line, last_line]) =
            (part.source.name.clone(), part.source.lexed.lines(&part.bytes));
        let own = self
            .whole
            .function_at(&file, last_line)
            .filter(|function| function.name() == part.name);
        own.cloned().unwrap_or(Function {
            path,
            file,
            line,
            last_line: last_line + 1,
            ..Function::default()
        })
    }

    fn function_of<'p>(&'p self, part: &'p Part, edit: &Edit) -> Option<&'p Function> {
        let [first, last] = part.source.lexed.lines(&part.bytes);
        let nested = self
            .whole
            .function_at(&edit.file, edit.lines[0])
            .filter(|inner| inner.line > first && inner.last_line < last);
        nested.or(part.function.as_ref())
    }

    /// The roots between the run without the edits and the run with them, which differ in nothing else.
    fn moved(&self, cause: &Cause, control: &Case) -> Result<Vec<Root>> {
        let (mut undone, criteria) = (self.catalog.clone(), Criteria::default());
        for part in parts_of(self.parts, &cause.edits) {
            let is_own = |function: &&mut Function| {
                part.function.as_ref().is_some_and(|own| own.key == function.key)
            };
            undone
                .functions
                .iter_mut()
                .filter(is_own)
                .for_each(|function| function.fingerprint ^= 1);
            undone
                .constants
                .iter_mut()
                .filter(|constant| constant.name == part.name)
                .for_each(|constant| constant.fingerprint ^= 1);
            let declared = part
                .declares
                .as_ref()
                .map(|_| Item { file: part.source.name.clone(), ..Item::default() });
            undone.items.extend(declared);
        }
        let comparer = Comparer::new(&undone, self.catalog, &criteria);
        Ok(comparer.suite(vec![comparer.test(Some(&cause.cured), Some(control))?]).roots)
    }

    /// The function through which an edited constant had its effect.
    fn reader(&self, constant: &Part, moved: &[Root], control: &Case) -> Option<&Function> {
        let users = self
            .whole
            .functions
            .iter()
            .filter(|function| function.is_product() && constant.users.contains(&function.key));
        let place = |function: &Function| {
            let is_caller = |root: &Root| {
                root.via.last().is_some_and(|caller| *caller == function.path_as(None))
            };
            (
                moved.iter().position(|root| root.is_in(function)).unwrap_or(usize::MAX),
                !moved.iter().any(is_caller),
            )
        };
        let reader = users
            .filter(|function| control.first().called.contains(&function.key))
            .min_by_key(|function| place(function));
        reader.or_else(|| self.whole.function_at(&moved.first()?.file, moved.first()?.line))
    }

    /// With the values that watching gave for it; or else with those of the experiment.
    fn with_values(&self, function: &Function, moved: &[Root], reach: Reach) -> Root {
        let own = |roots: &[Root]| {
            roots
                .iter()
                .find(|root| root.is_in(function) && root.reach > Reach::Structural)
                .cloned()
        };
        let elsewhere = || {
            let mut root = Root::at(function);
            root.test_call = moved.iter().find_map(|root| root.test_call.clone());
            root.seen_in = moved.iter().find(|root| !root.differences.is_empty()).map(Seen::from);
            root
        };
        let mut root = own(self.observed).unwrap_or_else(|| {
            let mut root = own(moved).unwrap_or_else(elsewhere);
            (root.are_values_of_trial, root.accepts) = (true, vec![]);
            root
        });
        (root.reach, root.tests) = (reach, vec![]);
        root
    }
}

fn parts_of<'p>(parts: &'p [Part], edits: &'p Undone) -> impl Iterator<Item = &'p Part> {
    parts
        .iter()
        .enumerate()
        .filter(|(index, _)| edits.iter().any(|edit| edit.0 == *index))
        .map(|found| found.1)
}

fn shown(part: &Part, index: usize) -> Edit {
    let edit = &part.edits[index];
    let removed = part
        .base
        .as_ref()
        .zip(edit.base_lines)
        .map(|(base, lines)| base.lexed.excerpt(lines))
        .unwrap_or_default();
    let lines = part.source.lexed.excerpt(edit.lines);
    // Where whole lines were deleted, the one that follows them is no part of the edit.
    let is_deletion = edit.undo.bytes.is_empty()
        && Vec::from_iter(removed.iter().flat_map(|line| line.split_whitespace()))
            .concat()
            .trim_matches(',')
            == Vec::from_iter(edit.undo.text.split_whitespace()).concat().trim_matches(',');
    Edit {
        file: part.source.name.clone(),
        lines: edit.lines,
        removed,
        added: if is_deletion { vec![] } else { lines },
    }
}

/// The lines of all the edits, if they are near each other; or else those of the most that are.
fn stretch(edits: &[&Edit]) -> Option<[u32; 2]> {
    let from = |first: &&Edit| {
        let near = edits.iter().filter(|edit| {
            edit.lines[0] >= first.lines[0]
                && (edit.lines[1] <= first.lines[0] + NEAR_EDITS || edit.lines == first.lines)
        });
        (
            near.clone().map(|edit| edit.removed.len() + edit.added.len()).sum::<usize>(),
            [first.lines[0], near.map(|edit| edit.lines[1]).fold(0, u32::max)],
        )
    };
    edits.iter().rev().map(from).max_by_key(|found| found.0).map(|found| found.1)
}

/// The first line of a function's body that has this name.
fn naming(function: &Function, name: &str) -> Option<[u32; 2]> {
    let is_code = |line: &str| !line.trim_start().starts_with("//");
    function
        .source
        .lines()
        .position(|line| is_code(line) && has_word(line, name.trim_end_matches('!')))
        .map(|at| [function.line + at as u32; 2])
}
