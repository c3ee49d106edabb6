//! `accept`.

use crate::arguments::Accept;
use crate::ending::{Ending, Refusal, require};
use crate::progress::Terminal;
use crate::settings::Settings;
use anyhow::Result;
use value_spectra_compare::Root;
use value_spectra_compare::internal::Accepted;
use value_spectra_runner::{Home, Progress};

pub fn run(arguments: &Accept, terminal: &Terminal) -> Result<Ending> {
    anyhow::ensure!(
        !arguments.reason.trim().is_empty(),
        "`--reason` must say why the change is intended"
    );
    let home = Home::find(arguments.manifest_path.as_deref())?;
    let (last, settings) = (crate::judge::last(&home)?, Settings::find(&home.workspace)?);
    let findings: Vec<_> =
        last.comparison.roots.iter().filter(|root| root.fails(last.fail_on)).collect();
    require(!findings.is_empty(), || Refusal {
        cause: "the last comparison found no root to accept".to_owned(),
        hint: "a newly failing test cannot be accepted; change the test",
    })?;
    let mut chosen = if arguments.all { findings.clone() } else { vec![] };
    if !arguments.all && arguments.functions.is_empty() {
        chosen.push(only(&findings, &findings, "was named")?);
    }
    for pattern in &arguments.functions {
        let matcher = pattern.matcher();
        let matching: Vec<_> =
            findings.iter().copied().filter(|root| matcher.is_match(&root.function)).collect();
        chosen.push(only(&matching, &findings, &format!("matches `{pattern}`"))?);
    }
    let mut added = Vec::new();
    for root in chosen {
        let is_known = |own: &&Accepted| {
            settings
                .criteria
                .filter
                .accepted
                .iter()
                .chain(&added)
                .any(|known| known.covers(&own.function, &own.behaviours))
        };
        let missing = Vec::from_iter(root.accepts.iter().filter(|own| !is_known(own)).cloned());
        require(!root.accepts.is_empty(), || Refusal {
            cause: format!(
                "no recorded value shows the change in {}, so there is nothing to store",
                root.function
            ),
            hint: "change the test, or commit the edit and compare with that",
        })?;
        if missing.is_empty() {
            terminal.status("Fresh", &format!("{} is accepted already", root.function));
        }
        added.extend(missing);
    }
    settings.accept(&added, &arguments.reason)?;
    added.iter().for_each(|accepted| {
        terminal
            .status("Accepted", &format!("{}, in {}", accepted.function, settings.path.display()))
    });
    terminal.finish();
    Ok(Ending::Quiet)
}

fn only<'r>(matching: &[&'r Root], all: &[&Root], said: &str) -> Result<&'r Root, Refusal> {
    let [root] = matching else {
        let names: String = all.iter().map(|root| format!("\n  {}", root.function)).collect();
        return Err(Refusal {
            cause: format!("no single root {said}; the last comparison found:{names}"),
            hint: "name a root by its path, or pass `--all`",
        });
    };
    Ok(root)
}
