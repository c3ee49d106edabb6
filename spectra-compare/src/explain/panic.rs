//! Where a test panicked, and what it said.

use serde::{Deserialize, Serialize};
use value_spectra::internal::{Catalog, Function};

const MAX_MESSAGE: usize = 300;

/// A panic in the product's code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Panic {
    pub message: String,
    pub file: String,
    pub line: u32,
}

impl Panic {
    /// The panics that a run's standard error reports, in order.
    fn all(errors: &str) -> impl Iterator<Item = Panic> {
        errors.split(" panicked at ").skip(1).filter_map(|report| {
            let (place, rest) = report.split_once(":\n")?;
            let (file, line) = place.rsplit_once(':')?.0.rsplit_once(':')?;
            let is_message = |line: &&str| {
                !line.is_empty()
                    && !["note: run with", "stack backtrace:", "thread '"]
                        .iter()
                        .any(|start| line.starts_with(start))
            };
            let message = Vec::from_iter(rest.lines().take_while(is_message)).join("\n");
            Some(Panic {
                message: format!("{message:.MAX_MESSAGE$}"),
                file: file.replace('\\', "/"),
                line: line.parse().ok()?,
            })
        })
    }

    /// The first that the new version has and the base lacks, outside test code.
    pub(crate) fn new_in([base, new]: [&str; 2], catalog: &Catalog) -> Option<Panic> {
        let is_new =
            |panic: &Panic| Panic::all(base).all(|earlier| earlier.message != panic.message);
        Panic::all(new)
            .filter(is_new)
            .find(|panic| panic.function(catalog).is_some_and(Function::is_product))
    }

    /// The innermost function around it.
    pub fn function<'c>(&self, catalog: &'c Catalog) -> Option<&'c Function> {
        catalog.function_at(&self.file, self.line)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_report_gives_its_place_and_its_whole_message() {
        let errors = "\nthread 'a' (7) panicked at src\\lib.rs:2:5:\nfirst\nsecond\nnote: run with `RUST_BACKTRACE=1`\n\nthread 'b' panicked at t.rs:9:1:\nlast\n";
        let all = Vec::from_iter(
            super::Panic::all(errors)
                .map(|panic| format!("{} {} {}", panic.file, panic.line, panic.message)),
        );
        assert_eq!(all, ["src/lib.rs 2 first\nsecond", "t.rs 9 last"]);
    }
}
