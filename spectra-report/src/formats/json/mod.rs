//! One JSON object for programs to read. `types` has its shape, which `docs/report.schema.json` states.

mod convert;
mod types;

use crate::model::report::Report;
use serde_json::{Value, json};
use value_spectra_compare::internal::Totals;
use value_spectra_compare::{Difference, Root};

/// A comparison.
pub fn json(report: &Report<'_>) -> String {
    object(comparison(report))
}

/// Its roots and its counts alone.
pub fn brief(report: &Report<'_>) -> String {
    object(json!(types::Brief::from(report)))
}

pub(crate) fn comparison(report: &Report<'_>) -> Value {
    json!(types::Comparison::from(report))
}

pub(crate) fn root(root: &Root) -> Value {
    json!(types::Root::from(root))
}

pub(crate) fn differences(all: &[Difference]) -> Value {
    json!(convert::each::<_, types::Difference>(all))
}

/// What `record` captured.
pub fn recorded(capture: Totals) -> String {
    object(json!({"capture": types::Capture::from(capture)}))
}

/// The object `keys` as text, with the format's number.
pub(crate) fn object(mut keys: Value) -> String {
    keys["format"] = types::FORMAT.into();
    text(&keys)
}

pub(super) fn text(value: &Value) -> String {
    // GitHub takes `##[` for a command wherever it stands, and it can only stand in a string.
    format!("{value:#}\n").replace("##[", r"#\u0023[")
}

#[cfg(test)]
mod tests {
    use super::types::{Brief, Comparison};

    /// What `diff`, `compare` and `report` write with `--format json`, and with `--brief` too.
    #[derive(schemars::JsonSchema)]
    #[serde(untagged)]
    #[expect(dead_code, reason = "only its schema is used")]
    enum SpectraReport {
        Whole(Box<Comparison>),
        Brief(Brief),
    }

    #[test]
    fn the_schema_in_the_docs_is_that_of_the_types() {
        let settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
        let schema = settings.into_generator().into_root_schema_for::<SpectraReport>();
        let (path, text) = ("../docs/report.schema.json", format!("{:#}\n", schema.as_value()));
        if std::env::var_os("SPECTRA_WRITE_SCHEMA").is_some() {
            std::fs::write(path, &text).unwrap();
        }
        let stored = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        assert!(stored == text, "run this test with SPECTRA_WRITE_SCHEMA=1, and review the change");
    }
}
