//! `show`.

use crate::arguments::{Show, SpectrumName};
use crate::ending::{Ending, Refusal, require};
use crate::output;
use crate::settings::Settings;
use anyhow::Result;
use std::path::Path;
use value_spectra::internal::{Archive, Case, CaseId, Catalog};
use value_spectra::{Execution, Recording};
use value_spectra_compare::internal::{Folding, Row, WHOLE_LENGTH, rows_of};
use value_spectra_report as report;
use value_spectra_runner::Home;

const MAX_NAMED: usize = 10;

pub fn run(arguments: &Show) -> Result<Ending> {
    let text = match (&arguments.recording, arguments.test.as_deref()) {
        (Some(path), test) => recording(arguments, path, test)?,
        (None, Some(path)) if path.ends_with(".spectra") => {
            recording(arguments, path.as_ref(), None)?
        }
        (None, _) => comparison(arguments)?,
    };
    output::write(&text, None).map(|()| Ending::Quiet)
}

fn folding(arguments: &Show) -> Folding {
    let included = arguments
        .include
        .as_ref()
        .and_then(|name| format!("{}::*", name.replace('-', "_")).parse().ok());
    Folding {
        function: arguments.function.clone().or(included).map(|pattern| pattern.matcher()),
        depth: arguments.depth.map(usize::from),
        all: arguments.all,
        width: if arguments.verbose { WHOLE_LENGTH } else { Folding::default().width },
    }
}

fn comparison(arguments: &Show) -> Result<String> {
    let home = Home::find(arguments.manifest_path.as_deref())?;
    let (last, settings) = (crate::judge::last(&home)?, Settings::find(&home.workspace)?);
    let tests = Vec::from_iter(
        last.comparison.all_tests().map(|test| (test.label.clone(), test.id.clone())),
    );
    let first = last.comparison.roots.first().map(|root| &root.tests[0]).or_else(|| {
        let kept = last.archives[1].ids().next()?;
        tests.iter().find(|test| test.1 == *kept).map(|test| &test.0)
    });
    let Some(name) = arguments.test.as_ref().or(first) else {
        return Ok("No test deviated in the last comparison.\n".to_owned());
    };
    let (label, test) = choose(&tests, name)?;
    let [base, new] = &last.archives;
    if arguments.spectrum == SpectrumName::Tree
        && let Some(rows) =
            last.read(label, test, &settings.criteria, |comparer, cases, roots| {
                comparer.view(cases, roots, &folding(arguments))
            })?
    {
        return trees(
            arguments,
            &format!("{label}, from {} (-) to {} (+)", base.catalog.label, new.catalog.label),
            &rows,
        );
    }
    let case = new.case(test)?.ok_or_else(|| Refusal {
        cause: format!("{label} showed no deviation in the last comparison, so its calls were not kept"),
        hint: "`cargo spectra record -o FILE -- TEST` stores them, and `show --recording FILE` shows them",
    })?;
    single(arguments, label, &new.catalog, case)
}

fn recording(arguments: &Show, path: &Path, name: Option<&str>) -> Result<String> {
    let archive = Archive::open(path)?;
    let mut tests = Vec::new();
    for id in archive.ids() {
        if archive.case(id)?.is_some_and(|case| case.first().outcome.ran()) {
            tests.push((id.name.clone(), id.clone()));
        }
    }
    let (label, test) = choose(&tests, name.unwrap_or_default())?;
    single(
        arguments,
        label,
        &archive.catalog,
        archive.case(test)?.expect("the test is one of the archive's"),
    )
}

/// The test that has this name, or else the only one whose name holds it.
fn choose<'t>(tests: &'t [(String, CaseId)], name: &str) -> Result<&'t (String, CaseId), Refusal> {
    let whole = CaseId::to_string;
    let mut found: Vec<_> =
        tests.iter().filter(|test| test.1.name == name || whole(&test.1) == name).collect();
    if found.is_empty() {
        found.extend(tests.iter().filter(|test| test.0.contains(name)));
    }
    // A library and a binary may share all three names, and then only a label tells them apart.
    found.dedup_by_key(|test| whole(&test.1));
    match found[..] {
        [test] => Ok(test),
        [] => Err(Refusal {
            cause: format!("there is no test named `{name}`"),
            hint: "give a test's name as the report does, or a part of it",
        }),
        _ => {
            let names: String = found
                .iter()
                .take(MAX_NAMED)
                .map(|test| format!("\n  {}", whole(&test.1)))
                .collect();
            let more = if found.len() > MAX_NAMED { "\n  …" } else { "" };
            Err(Refusal {
                cause: format!("{} tests could be meant:{names}{more}", found.len()),
                hint: "name one of them",
            })
        }
    }
}

fn single(arguments: &Show, label: &str, catalog: &Catalog, case: Case) -> Result<String> {
    let title = if catalog.label.is_empty() {
        label.to_owned()
    } else {
        format!("{label}, on {}", catalog.label)
    };
    let folding = folding(arguments);
    let rows = rows_of(catalog, &case, &folding)?;
    let recording = Recording::of_case(catalog.clone(), case);
    let executions: Vec<(Execution, Option<u64>)> = match arguments.spectrum {
        SpectrumName::Tree => return trees(arguments, &title, &rows),
        SpectrumName::Hit => {
            recording.hit().into_iter().map(|execution| (execution, None)).collect()
        }
        SpectrumName::Count => recording
            .count()
            .into_iter()
            .map(|(execution, count)| (execution, Some(count)))
            .collect(),
        SpectrumName::Trace => {
            recording.trace().into_iter().map(|execution| (execution, None)).collect()
        }
    };
    let is_chosen = |execution: &Execution| {
        folding.function.as_ref().is_none_or(|pattern| pattern.is_match(execution.function()))
    };
    let chosen = executions.iter().filter(|each| is_chosen(&each.0));
    Ok(report::spectrum(&title, chosen.map(|(execution, count)| (execution.to_string(), *count))))
}

fn trees(arguments: &Show, title: &str, rows: &[Row]) -> Result<String> {
    require(arguments.include.is_none() || !rows.is_empty(), || Refusal {
        cause: "this test has no recorded call into that dependency".to_owned(),
        hint: "give `--include` to `diff` or `record` first",
    })?;
    require(arguments.function.is_none() || !rows.is_empty(), || Refusal {
        cause: "this test has no recorded call of that function".to_owned(),
        hint: "`--function` takes a path or its last segments, in which `*` stands for any text",
    })?;
    Ok(report::trees(
        title,
        rows,
        report::Detail { is_whole: arguments.verbose, form: arguments.forming.form() },
    ))
}
