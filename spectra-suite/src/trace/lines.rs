//! Runs a test again with the statements of one function traced.

use crate::edits::{Part, Sources};
use serde::Serialize;
use value_spectra::internal::{CallId, Case, Tree};
use value_spectra_compare::internal::{Text, WHOLE_LENGTH};
use value_spectra_instrument::experiment::{spliced, steps};
use value_spectra_runner::{Attempt, Build, Options, Project, Result, Slot, Snapshot};

/// A line that ran.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct Step {
    pub line: u32,
    pub code: String,
    /// The names and values of the locals that it set.
    pub locals: Vec<(String, Text)>,
}

fn calls_of<'t>(tree: &'t Tree, key: &'t str) -> impl Iterator<Item = CallId> + 't {
    (0..tree.calls.len() as CallId).filter(move |&id| tree.site(id).key == key)
}

/// The lines of `call` in `case`, unless there is no such call or its function cannot be traced.
pub(super) fn steps_of(
    project: &Project<'_>,
    version: &Snapshot,
    build: &Build,
    options: &Options,
    (case, attempt): (&Case, &Attempt),
    call: CallId,
) -> Result<Option<Vec<Step>>> {
    let tree = case.first().tree()?;
    let function = tree
        .calls
        .get(call as usize)
        .and_then(|_| build.catalog.functions.iter().find(|each| each.key == tree.site(call).key));
    let Some((function, part)) =
        function.and_then(|own| Some((own, Part::of(&mut Sources::new(version, build), own)?)))
    else {
        return Ok(None);
    };
    let (source, nth) =
        (&part.source, calls_of(&tree, &function.key).take_while(|&id| id < call).count());
    // Reading a local does not always compile, and it may hold what the user chose to leave out.
    for reads_locals in
        [options.redact.is_empty() && !source.lexed.text.contains("spectra("), false]
    {
        let probes = steps(&source.lexed.text, source.edition, &part.bytes, reads_locals);
        let text = spliced(&source.lexed.text, 0..source.lexed.text.len(), &probes);
        let Ok(traced) = project.experiment(
            version,
            &[(source.path.clone(), text)].into(),
            Slot::New,
            &options.for_tests(&[case.id.clone()].into()),
        )?
        else {
            continue;
        };
        let Some(test) = traced.tests.iter().find(|test| test.id == case.id) else { break };
        let mut run = traced.run(test, attempt)?;
        traced.print_values(test, attempt, &mut run)?;
        let (again, mut all) = (run.tree()?, Vec::<Step>::new());
        let Some(own) = calls_of(&again, &function.key).nth(nth) else { break };
        for id in again.children(Some(own)).filter(|&id| again.site(id).key == "step") {
            let line = again
                .site(id)
                .instance
                .as_ref()
                .and_then(|line| line.parse().ok())
                .unwrap_or(function.line);
            let locals = Vec::from_iter(
                again
                    .entry(id)
                    .into_iter()
                    .map(|(name, value)| (name.to_owned(), Text::new(&value, WHOLE_LENGTH))),
            );
            match all
                .last_mut()
                .filter(|last| last.line == line && (!locals.is_empty() || last.locals.is_empty()))
            {
                Some(last) => last.locals.extend(locals),
                None => all.push(Step {
                    line,
                    code: source.lexed.excerpt([line; 2]).concat().trim().to_owned(),
                    locals,
                }),
            }
        }
        return Ok(Some(all).filter(|all| !all.is_empty()));
    }
    Ok(None)
}
