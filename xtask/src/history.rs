//! Real commits, each compared with its parent without the tests that it added.

use crate::published::{cargo, succeed};
use crate::{options::Evaluate, table};
use anyhow::{Context, Result};
use serde_json::Value;
use spectra_tests::Repo;
use std::fs;
use value_spectra_instrument::experiment::{grafts, spliced};

const TIME: &str = "--explore=15s";

pub fn run_all(options: &Evaluate) -> Result<()> {
    table::heading(
        "Real commits",
        &["Project", "Commit", "Label", "By its tests", "With `--explore`", "First root"],
    );
    let projects: Value = serde_json::from_str(include_str!("../commits.json"))?;
    for project in projects.as_array().into_iter().flatten() {
        let address = project["repository"].as_str().context("a project has no repository")?;
        let name = address.rsplit('/').next().unwrap_or_default();
        if !options.includes(name) {
            continue;
        }
        let (repo, local) = (
            Repo::empty(),
            options.clones.as_ref().map(|folder| folder.join(name).display().to_string()),
        );
        repo.git(&[
            "fetch",
            "-q",
            local.as_deref().unwrap_or(address),
            "+refs/heads/*:refs/remotes/origin/*",
        ]);
        for commit in project["commits"].as_array().into_iter().flatten() {
            let [hash, label] =
                ["commit", "label"].map(|key| commit[key].as_str().unwrap_or_default());
            let found = compare(&repo, hash)
                .unwrap_or_else(|error| vec![format!("{error:.200}").replace('\n', " ")]);
            table::row(
                [name.to_owned(), format!("{hash:.8}"), label.to_owned()].into_iter().chain(found),
            );
        }
    }
    Ok(())
}

fn compare(repo: &Repo, commit: &str) -> Result<Vec<String>> {
    repo.git(&["checkout", "-qf", "--detach", &format!("{commit}^")]);
    repo.git(&["clean", "-qfd"]);
    repo.git(&["restore", "--source", commit, "--", "."]);
    for path in repo
        .git(&["diff", "--name-only", "--no-renames", "--diff-filter=AM", "HEAD", commit])
        .lines()
    {
        let is_old = !repo.git(&["ls-tree", "HEAD", path]).is_empty();
        match (path.starts_with("tests/"), is_old) {
            (true, true) => _ = repo.git(&["checkout", "HEAD", "--", path]),
            (true, false) => fs::remove_file(repo.root.join(path))?,
            (false, true) if path.ends_with(".rs") => {
                repo.write(
                    path,
                    &with_old_tests(
                        &repo.git(&["show", &format!("HEAD:{path}")]),
                        &fs::read_to_string(repo.root.join(path))?,
                    ),
                );
            }
            (false, _) => {}
        }
    }
    succeed(&mut cargo(repo, &["fetch"]))?;
    let output = repo.diff(&[TIME]);
    anyhow::ensure!(
        output.code != Some(2),
        "{}",
        output.stderr.rsplit("error: ").next().unwrap_or_default()
    );
    let report = output.json();
    let roots = Vec::from_iter(
        report["roots"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|root| root["reach"] != "structural"),
    );
    let said = |holds| if holds { "found" } else { "quiet" }.to_owned();
    let first = roots.first().and_then(|root| root["function"].as_str()).unwrap_or_default();
    Ok(vec![
        said(roots.iter().any(|root| root["reproducer"].is_null())),
        said(output.code == Some(1)),
        first.to_owned(),
    ])
}

/// `new`, with the tests and the doc comments that `old` has, and no others.
fn with_old_tests(old: &str, new: &str) -> String {
    let restored =
        spliced(new, 0..new.len(), grafts(new, old, 2021, false).iter().map(|graft| &graft.splice));
    let added = grafts(old, &restored, 2021, false)
        .into_iter()
        .filter(|graft| !graft.names.is_empty() && graft.splice.bytes.is_empty());
    let without = added.fold(restored, |text, graft| text.replacen(&graft.splice.text, "", 1));
    let is_new_doc = |line: &str| {
        ["///", "//!"].iter().any(|mark| line.trim_start().starts_with(mark))
            && !old.contains(line.trim())
    };
    without.lines().filter(|line| !is_new_doc(line)).flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_edit_stays_and_its_tests_go() {
        let new = "/// f(2)\nfn f() { 2 }\n#[test] fn kept() { 2 }\n#[test] fn added() {}";
        let text = super::with_old_tests("fn f() { 1 }\n#[test] fn kept() { 1 }", new);
        assert_eq!(
            Vec::from_iter(text.split_whitespace()).join(" "),
            "fn f() { 2 } #[test] fn kept() { 1 }"
        );
    }
}
