//! `.config/spectra.toml`.

use anyhow::{Context, Result};
use globset::Glob;
use jiff::civil::Date;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use std::io::ErrorKind;
use std::path::Path;
use toml::Spanned;
use value_spectra_compare::internal::{Conclusion, Ignore, Rules, Selector};

const FILE: &str = ".config/spectra.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Document {
    #[serde(deserialize_with = "tolerance")]
    float_tolerance: f64,
    unordered: Vec<Parsed<Selector>>,
    redact: Vec<Parsed<Pattern>>,
    ignore: Vec<Spanned<Rule>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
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

/// A path in which `*` stands for anything. It also matches the end of a longer path.
struct Pattern(Glob);

impl std::str::FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Pattern, String> {
        if text.trim().is_empty() {
            return Err("expected a name or a path".to_owned());
        }
        // Brackets and commas occur in the names of types, so they are no syntax here.
        let parts: Vec<_> =
            text.trim().split('*').map(|part| globset::escape(part).replace(',', "[,]")).collect();
        let mut pattern = parts.join("*");
        while pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
        Glob::new(&format!("{{{pattern},*[:.]{pattern}}}"))
            .map(Pattern)
            .map_err(|error| error.kind().to_string())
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
        .ok_or_else(|| D::Error::custom("say why this is ignored"))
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
    pub rules: Rules,
    pub redact: Vec<Glob>,
    /// How to refer to each rule that applies.
    active: Vec<String>,
    notes: Vec<String>,
}

impl Settings {
    /// Reads the file in `folder`, or in the nearest folder above it within the repository.
    pub fn find(folder: &Path) -> Result<Settings> {
        for folder in folder.ancestors() {
            let path = folder.join(FILE);
            match std::fs::read_to_string(&path) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                text => {
                    return text
                        .map_err(Into::into)
                        .and_then(|text| Settings::parse(&text, jiff::ZonedDateTime::now().date()))
                        .with_context(|| format!("cannot read {}", path.display()));
                }
            }
            if folder.join(".git").exists() {
                break;
            }
        }
        Settings::parse("", Date::MIN)
    }

    fn parse(text: &str, today: Date) -> Result<Settings> {
        let document: Document = toml::from_str(text)?;
        let rules = Rules {
            ignore: vec![],
            float_tolerance: document.float_tolerance,
            unordered: document.unordered.into_iter().map(|selector| selector.0).collect(),
        };
        let mut settings = Settings {
            rules,
            redact: document.redact.into_iter().map(|pattern| pattern.0.0).collect(),
            active: vec![],
            notes: vec![],
        };
        for rule in document.ignore {
            let line = text[..rule.span().start].matches('\n').count() + 1;
            let Rule { function, value, test, reason, expires } = rule.into_inner();
            let name = format!("the rule at {FILE}:{line} ({reason})");
            if let Some(date) = expires.filter(|&date| date < today) {
                settings.notes.push(format!("{name} expired on {date}, and no longer applies"));
                continue;
            }
            settings.active.push(name);
            let matcher = |pattern: Parsed<Pattern>| pattern.0.0.compile_matcher();
            settings.rules.ignore.push(Ignore {
                function: matcher(function),
                value: value.map(|selector| selector.0),
                test: test.map(matcher),
            });
        }
        Ok(settings)
    }

    /// Points out the rules that have expired, and those that set nothing aside.
    pub fn annotate(&self, conclusion: &mut Conclusion) {
        let unused = self.active.iter().zip(&conclusion.rule_uses).filter(|rule| *rule.1 == 0);
        conclusion.notes.extend(
            self.notes
                .iter()
                .cloned()
                .chain(unused.map(|rule| format!("{} matched nothing", rule.0))),
        );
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
            .rules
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
            (settings.rules.float_tolerance, settings.active),
            (0.5, vec![format!("the rule at {FILE}:2 (x)")])
        );
    }

    #[test]
    fn a_pattern_matches_whole_segments_at_the_end() {
        let matches = |pattern: &str, path: &str| {
            pattern.parse::<Pattern>().unwrap().0.compile_matcher().is_match(path)
        };
        assert!(
            matches("parse", "app::text::parse")
                && matches("app::*", "app::text::parse")
                && matches("app::**", "app::a")
        );
        assert!(matches("<[u8] as Map<K, V>>::get", "app::<[u8] as Map<K, V>>::get"));
        assert!(
            matches("password", "app::login.password")
                && matches("Account.pin", "app::Account.pin")
        );
        assert!(!matches("parse", "app::reparse") && !matches("text", "app::text::parse"));
    }
}
