//! Moves the tests that were found to a file of their own.

use super::reproducer::Reproduced;
use super::verify::{Verifier, Written};
use crate::diff::Pass;
use std::collections::BTreeMap;
use std::path::Path;
use value_spectra::internal::CaseId;
use value_spectra_compare::internal::Reproducer;
use value_spectra_instrument::explore::Home;
use value_spectra_runner::Result;

/// A new file under `tests/` for each package, with those of `chosen` that work from there.
pub(super) fn apart(
    verifier: &Verifier<'_>,
    pass: &Pass,
    chosen: &[&Reproduced<'_>],
) -> Result<Vec<Reproducer>> {
    let (mut tests, mut names) = (Vec::<Written>::new(), BTreeMap::new());
    for Reproduced { seed, function, test, .. } in chosen {
        let Some(depth) = seed
            .host
            .path
            .ancestors()
            .position(|folder| pass.versions[1].has(&folder.join("Cargo.toml")))
        else {
            continue;
        };
        let (package, steps) = (
            seed.host.path.ancestors().nth(depth).unwrap_or(Path::new("")),
            Vec::from_iter(seed.host.file.split('/')),
        );
        let mut targets = (1..).map(|number| {
            if number == 1 { "explored".to_owned() } else { format!("explored_{number}") }
        });
        let target = targets
            .find(|target| !pass.versions[1].has(&package.join(format!("tests/{target}.rs"))))
            .unwrap_or_default();
        let (own, mut source) = (
            format!("tests/{target}.rs"),
            seed.home.settle(&format!("for_{}", test.name), function, true),
        );
        if let Some(file) =
            pass.new.sources.get(&seed.host.file).filter(|file| file.target.kind == "lib")
        {
            // Only the test's own modules come along, so the product's are named from outside.
            let outside = Home::default().settle("", function, true);
            let root = file.module.split("::").next().unwrap_or_default();
            let outside = outside.replace(&format!("    use crate as {root};\n"), "");
            source = format!(
                "mod for_{} {{\n    use {}::*;\n\n{}}}\n",
                test.name,
                file.module,
                Home::indented(&outside.replace("crate::", &format!("{root}::")))
            );
        }
        names.insert(
            package.join(&own),
            [&steps[..steps.len().saturating_sub(depth)], &[&own]].concat().join("/"),
        );
        if tests.iter().all(|earlier| earlier.name != test.name) {
            tests.push(Written {
                source,
                path: package.join(own),
                id: CaseId { target, kind: "test".to_owned(), ..test.id.clone() },
                ..test.clone()
            });
        }
    }
    let files = pass.versions[1].appended(verifier.verified(tests)?.iter().map(Written::item)).0;
    Ok(files
        .into_iter()
        .map(|(path, text)| Reproducer {
            file: names[&path].clone(),
            source: text.trim_start().to_owned(),
        })
        .collect())
}
