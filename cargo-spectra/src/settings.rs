//! `.config/spectra.toml`.

use crate::acceptances;
use crate::arguments::FailOn;
use crate::pattern::Pattern;
use anyhow::{Context, Result};
use globset::Glob;
use jiff::civil::Date;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml::Spanned;
use value_spectra_compare::Comparison;
use value_spectra_compare::internal::{Accepted, Criteria, Ignore, Selector, Tolerance};

use value_spectra_runner::read_text;

const FILE: &str = ".config/spectra.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Document {
    #[serde(deserialize_with = "tolerance")]
    float_tolerance: f64,
    fail_on: Option<FailOn>,
    unordered: Vec<Parsed<Selector>>,
    redact: Vec<Parsed<Pattern>>,
    ignore: Vec<Spanned<IgnoreRule>>,
    accept: Vec<Spanned<Acceptance>>,
    replay: Service,
}

/// A file that `accept` has written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    accept: Vec<Spanned<Acceptance>>,
}

/// How `replay` starts a service.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Service {
    pub arguments: Vec<String>,
    pub env: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Acceptance {
    function: String,
    #[serde(deserialize_with = "reason")]
    reason: String,
    behaviour: Vec<Parsed<Behaviour>>,
    edit: Option<Parsed<Behaviour>>,
}

/// A hash, in hexadecimal.
struct Behaviour(u32);

impl std::str::FromStr for Behaviour {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Behaviour, Self::Err> {
        u32::from_str_radix(text, 16)
            .map(Behaviour)
            .map_err(|_| "expected a hash as `cargo spectra accept` writes it")
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct IgnoreRule {
    function: Parsed<Pattern>,
    value: Option<Parsed<Selector>>,
    test: Option<Parsed<Pattern>>,
    #[serde(deserialize_with = "reason")]
    reason: String,
    #[serde(default, deserialize_with = "date")]
    expires: Option<Date>,
}

/// A string that is parsed as it is read, so that a mistake is reported with its line.
struct Parsed<T>(T);

impl<'de, T: std::str::FromStr<Err: std::fmt::Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Parsed).map_err(D::Error::custom)
    }
}

fn tolerance<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Some(f64::deserialize(deserializer)?)
        .filter(|share| (0.0..1.0).contains(share))
        .ok_or_else(|| D::Error::custom("expected a number from 0 to below 1, such as 1e-9"))
}

fn reason<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Some(String::deserialize(deserializer)?)
        .filter(|text| !text.trim().is_empty())
        .ok_or_else(|| D::Error::custom("say why this is set aside"))
}

/// A TOML date, in quotes or not.
fn date<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Date>, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        toml::Value::Datetime(date) => date.to_string(),
        _ => String::new(),
    };
    text.parse().map(Some).map_err(|_| D::Error::custom("expected a date such as 2030-01-31"))
}

pub struct Settings {
    /// The file, which may not exist yet.
    pub path: PathBuf,
    pub criteria: Criteria,
    /// What stands for `--fail-on` in `diff` and `compare`.
    pub fail_on: Option<FailOn>,
    pub redact: Vec<Glob>,
    pub replay: Service,
    /// How to refer to each ignore rule that applies, then to each acceptance.
    active: Vec<String>,
    notes: Vec<String>,
}

impl Settings {
    /// Reads the file in `workspace`, or in the nearest folder above it within the repository.
    pub fn find(workspace: &Path) -> Result<Settings> {
        let mut path = workspace.join(FILE);
        for folder in workspace.ancestors() {
            if folder.join(FILE).exists() {
                path = folder.join(FILE);
                break;
            } else if folder.join(".git").exists() {
                break;
            }
        }
        let unreadable = |path: &Path| format!("cannot read {}", path.display());
        let text = if path.exists() { read_text(&path)? } else { String::new() };
        let today = jiff::ZonedDateTime::now().date();
        let mut settings = Settings::parse(&text, today).with_context(|| unreadable(&path))?;
        for file in acceptances::files(&path) {
            let stored: Stored =
                toml::from_str(&read_text(&file)?).with_context(|| unreadable(&file))?;
            let name =
                file.strip_prefix(path.ancestors().nth(2).unwrap_or(workspace)).unwrap_or(&file);
            settings.add_acceptances(stored.accept, |_| name.display().to_string());
        }
        Ok(Settings { path, ..settings })
    }

    fn parse(text: &str, today: Date) -> Result<Settings> {
        let document: Document = toml::from_str(text)?;
        let unordered = document.unordered.into_iter().map(|selector| selector.0).collect();
        let tolerance =
            Tolerance { floats: document.float_tolerance, unordered, ..Tolerance::default() };
        let line = |start: usize| text[..start].matches('\n').count() + 1;
        let mut settings = Settings {
            path: FILE.into(),
            criteria: Criteria { tolerance, ..Criteria::default() },
            fail_on: document.fail_on,
            redact: document.redact.into_iter().map(|pattern| pattern.0.glob).collect(),
            replay: document.replay,
            active: vec![],
            notes: vec![],
        };
        for rule in document.ignore {
            let line = line(rule.span().start);
            let IgnoreRule { function, value, test, reason, expires } = rule.into_inner();
            let name = format!("the ignore rule at {FILE}:{line} ({reason})");
            if let Some(date) = expires.filter(|&date| date < today) {
                settings.notes.push(format!("{name} expired on {date}, and no longer applies"));
                continue;
            }
            settings.active.push(name);
            let matcher = |pattern: Parsed<Pattern>| pattern.0.matcher();
            settings.criteria.filter.ignore.push(Ignore {
                function: matcher(function),
                value: value.map(|selector| selector.0),
                test: test.map(matcher),
            });
        }
        settings.add_acceptances(document.accept, |start| format!("{FILE}:{}", line(start)));
        Ok(settings)
    }

    /// `place` says where the table that starts at an offset stands.
    fn add_acceptances(
        &mut self,
        tables: Vec<Spanned<Acceptance>>,
        place: impl Fn(usize) -> String,
    ) {
        for table in tables {
            let place = place(table.span().start);
            let Acceptance { function, reason, behaviour, edit } = table.into_inner();
            self.active.push(format!("the acceptance of {function} at {place} ({reason})"));
            self.criteria.filter.accepted.push(Accepted {
                function: value_spectra::internal::without_metavariables(&function),
                behaviours: behaviour.iter().map(|hash| hash.0.0).collect(),
                edit: edit.map(|hash| hash.0.0),
            });
        }
    }

    /// Says what each ignore rule and acceptance set aside, and points out those that have expired or matched nothing.
    pub fn annotate(&self, comparison: &mut Comparison) {
        comparison.notes.extend(self.notes.iter().cloned());
        for (name, &uses) in self.active.iter().zip(&comparison.filter_uses) {
            match uses {
                0 => comparison.notes.push(format!("{name} matched nothing")),
                1 => comparison.set_aside.push(format!("{name}, in 1 test")),
                _ => comparison.set_aside.push(format!("{name}, in {uses} tests")),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TODAY: Date = Date::constant(2030, 6, 15);

    fn error(text: &str) -> String {
        Settings::parse(text, TODAY).err().expect("the text is wrong").to_string()
    }

    #[test]
    fn a_mistake_is_reported_with_its_line() {
        let misspelt = error("\n[[ignore]]\nfunction = 'f'\nreson = 'x'\n");
        assert!(
            misspelt.contains("line 4") && misspelt.contains("unknown field `reson`"),
            "{misspelt}"
        );
        assert!(error("[[ignore]]\nfunction = 'f'\n").contains("missing field `reason`"));
        assert!(error("\nunordered = ['a..b']").contains("line 2"));
        assert!(
            error("[[ignore]]\nfunction = 'f'\nreason = 'x'\nexpires = '15/06/2030'")
                .contains("expected a date")
        );
        assert!(error("float-tolerance = -1.0").contains("from 0"));
    }

    #[test]
    fn a_rule_applies_until_the_end_of_its_last_day() {
        let applying = |date: &str| {
            Settings::parse(
                &format!("[[ignore]]\nfunction = 'f'\nreason = 'x'\nexpires = {date}"),
                TODAY,
            )
            .unwrap()
            .criteria
            .filter
            .ignore
            .len()
        };
        assert_eq!(
            ["2030-06-14", "'2030-06-14'", "2030-06-15", "'2030-06-16'"].map(applying),
            [0, 0, 1, 1]
        );
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let settings = Settings::parse(
            "\u{feff}float-tolerance = 0.5\r\n[[ignore]]\r\nfunction = 'f'\r\nreason = 'x'\r\n",
            TODAY,
        )
        .unwrap();
        assert_eq!(
            (settings.criteria.tolerance.floats, settings.active),
            (0.5, vec![format!("the ignore rule at {FILE}:2 (x)")])
        );
    }
}
