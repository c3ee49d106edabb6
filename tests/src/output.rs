//! What a command printed, and what tests ask of it.

use serde_json::Value;
use std::process::Command;

/// How a command ended.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command to its end.
pub fn run(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    Output {
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

impl Output {
    /// The JSON report.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("no report; exit {:?}\n{}", self.code, self.stderr))
    }

    /// The roots that fail a run, best first, each as `reach kind function`.
    #[track_caller]
    pub fn roots(&self) -> Vec<String> {
        let describe = |root: &Value| {
            ["reach", "kind", "function"].map(|key| root[key].as_str().unwrap()).join(" ")
        };
        self.json()["roots"]
            .as_array()
            .unwrap()
            .iter()
            .map(describe)
            .filter(|root| !root.starts_with("structural"))
            .collect()
    }

    /// The report's entry for the test with this name.
    #[track_caller]
    pub fn test(&self, name: &str) -> Value {
        let report = self.json();
        report["tests"]
            .as_array()
            .unwrap()
            .iter()
            .find(|test| test["name"] == name)
            .unwrap_or_else(|| panic!("no test {name} in {report:#}"))
            .clone()
    }

    /// The first difference of the first root: its path, its base value and its new value.
    #[track_caller]
    pub fn difference(&self) -> [String; 3] {
        ["path", "base", "new"].map(|key| {
            self.json()["roots"][0]["differences"][0][key].as_str().unwrap_or_default().to_owned()
        })
    }

    /// Checks that nothing was found.
    #[track_caller]
    pub fn assert_quiet(&self) -> &Output {
        assert_eq!((self.code, self.roots()), (Some(0), vec![]), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Checks that exactly these roots were found.
    #[track_caller]
    pub fn assert_roots(&self, roots: &[&str]) -> &Output {
        assert_eq!(self.roots(), roots, "{}", self.stdout);
        assert_eq!(self.code, Some(1));
        self
    }

    /// Checks that the command could not compare, and said each of `phrases`.
    #[track_caller]
    pub fn assert_refused(&self, phrases: &[&str]) {
        assert!(
            self.code == Some(2) && phrases.iter().all(|phrase| self.stderr.contains(phrase)),
            "exit {:?}\n{}",
            self.code,
            self.stderr
        );
    }
}
