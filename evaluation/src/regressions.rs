//! Regressions from public bug reports: two releases, and a test that meets the change.

use crate::published::Published;
use crate::{options::Evaluate, table};
use anyhow::{Context, Result};
use serde_json::Value;
use spectra_tests::Repo;
use std::fs;

/// A root's lines only count where they are no more than these.
const WIDEST: u64 = 15;

pub fn run_all(options: &Evaluate) -> Result<()> {
    table::heading(
        "Real regressions",
        &["Releases", "First root", "Certainty", "Right function", "Right line"],
    );
    let mut folders = Vec::from_iter(
        fs::read_dir(spectra_tests::project().join("evaluation/regressions"))?
            .flatten()
            .map(|entry| entry.path()),
    );
    folders.sort();
    for folder in folders {
        let case: &'static Value =
            Box::leak(serde_json::from_slice(&fs::read(folder.join("case.json"))?)?);
        let text = |key: &str| {
            case[key].as_str().with_context(|| format!("{} has no `{key}`", folder.display()))
        };
        let (name, probe) = (text("crate")?, fs::read_to_string(folder.join("probe.rs"))?);
        if !options.includes(name) {
            continue;
        }
        let repo = Repo::empty();
        let lay = |version| {
            let published = Published::new(name, text(version)?);
            published.lay(&repo, Some(&probe))?;
            // A library may include one of its examples, which are otherwise left out.
            for file in case["keep"].as_array().into_iter().flatten().filter_map(Value::as_str) {
                repo.write(file, &fs::read_to_string(published.download()?.join(file))?);
            }
            anyhow::Ok(&repo)
        };
        lay("old")?.commit();
        lay("new")?;
        let features = Vec::from_iter(
            case["features"].as_array().into_iter().flatten().filter_map(Value::as_str),
        )
        .join(",");
        let report = repo.diff(&["--test=probe", "--features", &features]).json();
        let root = &report["roots"][0];
        let function = root["function"].as_str().unwrap_or("nothing");
        let mut truths = case["roots"].as_array().into_iter().flatten().filter(|truth| {
            root["file"] == truth["file"]
                && function.rsplit("::").next() == truth["function"].as_str()
        });
        let is_right = truths.clone().next().is_some();
        let on_line = truths.any(|truth| {
            let [low, high] = [0, 1].map(|end| truth["lines"][end].as_u64().unwrap_or(0));
            overlaps(root, low, high)
        });
        let said = |holds| if holds { "yes" } else { "no" }.to_owned();
        let releases = format!("{name} {} to {}", text("old")?, text("new")?);
        table::row([
            releases,
            format!("`{function}`"),
            root["certainty"].as_str().unwrap_or_default().to_owned(),
            said(is_right),
            said(on_line),
        ]);
    }
    Ok(())
}

/// Whether a root of a JSON report has few lines, and one of those from `low` to `high`.
pub fn overlaps(root: &Value, low: u64, high: u64) -> bool {
    let lines = root["lines"][0].as_u64().zip(root["lines"][1].as_u64());
    lines.is_some_and(|(first, last)| last - first < WIDEST && first <= high && low <= last)
}
