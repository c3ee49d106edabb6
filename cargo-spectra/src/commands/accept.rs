//! `accept`.

use crate::acceptances;
use crate::arguments::Accept;
use crate::ending::{Ending, Refusal, require};
use crate::progress::Terminal;
use crate::settings::Settings;
use anyhow::Result;
use value_spectra_compare::internal::Accepted;
use value_spectra_runner::{Home, Progress};

/// A root, or a test whose other output has none.
struct Finding<'f> {
    name: &'f str,
    tables: Vec<Accepted>,
}

pub fn run(arguments: &Accept, terminal: &Terminal) -> Result<Ending> {
    anyhow::ensure!(
        !arguments.reason.trim().is_empty(),
        "`--reason` must say why the change is intended"
    );
    let home = Home::find(arguments.manifest_path.as_deref())?;
    let (last, settings) = (crate::judge::last(&home)?, Settings::find(&home.workspace)?);
    let found = &last.comparison;
    let roots = found.roots.iter().filter(|root| root.fails(last.fail_on));
    let tests = found.unexplained().filter(|test| !test.newly_fails());
    let findings = Vec::from_iter(
        (roots.map(|root| Finding { name: &root.function, tables: root.acceptance() })).chain(
            tests.map(|test| Finding { name: &test.label, tables: vec![test.acceptance()] }),
        ),
    );
    let findings = Vec::from_iter(&findings);
    require(!findings.is_empty(), || Refusal {
        cause: "the last comparison found no root to accept".to_owned(),
        hint: "a declared change needs no acceptance, and a newly failing test has to be changed",
    })?;
    let mut chosen = if arguments.all { findings.clone() } else { vec![] };
    if !arguments.all && arguments.functions.is_empty() {
        chosen.push(only(&findings, &findings, "was named")?);
    }
    for pattern in &arguments.functions {
        let matcher = pattern.matcher();
        let matching =
            Vec::from_iter(findings.iter().copied().filter(|each| matcher.is_match(each.name)));
        chosen.push(only(&matching, &findings, &format!("matches `{pattern}`"))?);
    }
    for Finding { name, tables } in chosen {
        if tables.iter().all(|table| settings.criteria.filter.accepted.contains(table)) {
            terminal.status("Fresh", &format!("{name} is accepted already"));
        } else {
            let file = acceptances::write(&settings.path, name, tables, &arguments.reason)?;
            terminal.status("Accepted", &format!("{name}, in {}", file.display()));
        }
    }
    if let Some(test) = found.tests.iter().find(|test| test.newly_fails()) {
        terminal.warn(&format!(
            "{} still fails the run, since a failing test cannot be accepted",
            test.label
        ));
    }
    terminal.finish();
    Ok(Ending::Quiet)
}

fn only<'f>(
    matching: &[&'f Finding<'f>],
    all: &[&Finding<'_>],
    said: &str,
) -> Result<&'f Finding<'f>, Refusal> {
    let [one] = matching else {
        let names: String = all.iter().map(|each| format!("\n  {}", each.name)).collect();
        return Err(Refusal {
            cause: format!("no single root {said}; the last comparison found:{names}"),
            hint: "name a root by its path, or pass `--all`",
        });
    };
    Ok(one)
}
