//! Checks a closure's calls against a baseline in the repository.

use crate::comparer::Comparer;
use crate::criteria::Criteria;
use crate::explain::{Content, Folding, Mark, Row, printable};
use crate::locate::{Reach, Spectrum};
use crate::recordings::compare_by;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};
use value_spectra::{Error, Recording};

/// Runs a closure, checks its calls against a stored baseline, and gives its result.
///
/// ```no_run
/// # #[value_spectra::spectra] fn checkout(cents: u32) -> u32 { cents }
/// use value_spectra_compare::{Spectrum, assert_spectrum};
///
/// assert_spectrum!(|| checkout(250));
/// assert_spectrum!("large order", || checkout(90_000));
/// assert_spectrum!("in order", Spectrum::Trace, || checkout(1) + checkout(2));
/// ```
///
/// A mismatch panics with the roots and their values. By default, call trees are aligned, so a
/// refactoring passes. The baseline is a text file that ends in `.spectra`, in `snapshots`, beside the test's file.
///
/// | `SPECTRA_UPDATE`, or else `INSTA_UPDATE` | A missing or differing baseline |
/// |---|---|
/// | unset, `auto`, `new` | fails, and the new recording is written beside it as `.spectra.new` |
/// | `always` | is written |
/// | `force` | is written, and so is one that matches |
/// | `unseen` | is written if it is missing; otherwise as `new` |
/// | `no`, or anything where `CI` is set | fails, and nothing is written |
///
/// The calling crate needs `value-spectra` with its `record` feature.
#[macro_export]
macro_rules! assert_spectrum {
    ($action:expr $(,)?) => {
        $crate::assert_spectrum!("", $action)
    };
    ($name:expr, $action:expr $(,)?) => {
        $crate::assert_spectrum!($name, $crate::Spectrum::Tree, $action)
    };
    ($name:expr, $spectrum:expr, $action:expr $(,)?) => {{
        fn here() {}
        let (result, recording) = ::value_spectra::record($action);
        let assertion = $crate::internal::Assertion {
            package: ::core::env!("CARGO_MANIFEST_DIR"),
            file: ::core::file!(),
            module: ::core::module_path!(),
            item: ::core::any::type_name_of_val(&here),
            name: &$name,
            spectrum: $spectrum,
        };
        assertion.check(&recording);
        result
    }};
}

/// One use of [`assert_spectrum!`].
#[allow(missing_docs)]
pub struct Assertion<'a> {
    pub package: &'a str,
    pub file: &'a str,
    pub module: &'a str,
    /// The compiler's name for an item inside the test.
    pub item: &'a str,
    /// Empty where the test's own name is to be used.
    pub name: &'a str,
    pub spectrum: Spectrum,
}

#[derive(Clone, Copy, PartialEq)]
enum Update {
    No,
    Beside,
    Unseen,
    Always,
    Force,
}

impl Update {
    fn from_environment() -> Result<Update, String> {
        let setting = |name| Some((name, env::var(name).ok().filter(|value| !value.is_empty())?));
        if setting("CI").is_some_and(|(_, value)| value != "false" && value != "0") {
            return Ok(Update::No);
        }
        let (name, value) =
            setting("SPECTRA_UPDATE").or_else(|| setting("INSTA_UPDATE")).unwrap_or_default();
        match value.as_str() {
            "" | "auto" | "new" => Ok(Update::Beside),
            "always" | "1" => Ok(Update::Always),
            "force" => Ok(Update::Force),
            "unseen" => Ok(Update::Unseen),
            "no" => Ok(Update::No),
            _ => {
                Err(format!("{name} is {value:?}; expected auto, new, always, force, unseen or no"))
            }
        }
    }
}

impl Assertion<'_> {
    /// Panics unless `recording` matches the baseline, or becomes it.
    #[track_caller]
    pub fn check(&self, recording: &Recording) {
        if let Err(message) = self.judge(recording) {
            panic!("{message}");
        }
    }

    fn judge(&self, recording: &Recording) -> Result<(), String> {
        if recording.parts().1.iter().all(|case| case.first().capture.calls == 0) {
            return Err(
                "the closure called no function that has #[spectra], so there is nothing to check"
                    .to_owned(),
            );
        }
        let (update, path) = (Update::from_environment()?, self.baseline());
        let pending = path.with_extension("spectra.new");
        let problem = match Recording::load(&path) {
            Ok(baseline) => mismatch(&baseline, recording, self.spectrum)
                .map(|found| format!("the calls differ from {}\n\n{found}\n", path.display())),
            Err(Error::Io { .. }) if !path.exists() => {
                Some(format!("there is no baseline at {} yet", path.display()))
            }
            Err(error) => Some(error.to_string()),
        };
        match (problem, update) {
            (None, Update::No) => return Ok(()),
            (_, Update::Force) | (Some(_), Update::Always) => save(recording, &path)?,
            (Some(_), Update::Unseen) if !path.exists() => save(recording, &path)?,
            (None, _) => {}
            (Some(problem), Update::No) => {
                return Err(format!(
                    "{problem}\nto accept these calls, run the test outside CI with SPECTRA_UPDATE=always"
                ));
            }
            (Some(problem), _) => {
                save(recording, &pending)?;
                return Err(format!(
                    "{problem}\nto accept these calls, run the test with SPECTRA_UPDATE=always, or drop `.new` from {}",
                    pending.display()
                ));
            }
        }
        // Usually there is none.
        _ = fs::remove_file(pending);
        Ok(())
    }

    fn baseline(&self) -> PathBuf {
        thread_local!(static USES: RefCell<BTreeMap<String, u32>> = const { RefCell::new(BTreeMap::new()) });
        let test = self
            .item
            .rsplit("::")
            .skip(1)
            .find(|segment| *segment != "{{closure}}")
            .unwrap_or_default();
        let name = format!(
            "{}__{}",
            self.module.replace("::", "__"),
            if self.name.is_empty() { test } else { self.name }
        );
        let mut name = name.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_");
        if self.name.is_empty() {
            let nth = USES.with_borrow_mut(|uses| {
                *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1)
            });
            name.extend((nth > 1).then(|| format!("-{nth}")));
        }
        // A test that was built elsewhere is told where its package is now.
        let package =
            env::var_os("CARGO_MANIFEST_DIR").map_or_else(|| self.package.into(), PathBuf::from);
        // The compiler names a file from the workspace's root.
        let source =
            package.ancestors().map(|folder| folder.join(self.file)).find(|file| file.is_file());
        let beside = source.as_deref().and_then(Path::parent).unwrap_or(&package);
        beside.join("snapshots").join(name + ".spectra")
    }
}

fn save(recording: &Recording, path: &Path) -> Result<(), String> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)
        .map_err(|error| format!("cannot create {}: {error}", folder.display()))?;
    recording.save_text(path).map_err(|error| error.to_string())
}

fn mismatch(baseline: &Recording, recording: &Recording, spectrum: Spectrum) -> Option<String> {
    let roots = compare_by(baseline, recording, spectrum).roots;
    let roots: Vec<_> = roots
        .iter()
        .filter(|root| root.reach > Reach::Structural)
        .map(ToString::to_string)
        .collect();
    if !roots.is_empty() {
        return Some(roots.join("\n\n"));
    }
    // The closure is no recorded function, so no root can name it.
    let ((base_catalog, [base, ..]), (new_catalog, [new, ..])) =
        (baseline.parts(), recording.parts())
    else {
        return Some("the baseline holds no test".to_owned());
    };
    let criteria = Criteria { spectrum, ..Criteria::default() };
    let comparer = Comparer::new(base_catalog, new_catalog, &criteria);
    if spectrum != Spectrum::Tree
        && !comparer.test(Some(base), Some(new)).is_ok_and(|compared| compared.test.deviated)
    {
        return None;
    }
    let rows = comparer.view([base, new], &[], &Folding { depth: Some(1), ..Folding::default() });
    let first =
        rows.map_or_else(|error| Some(error.to_string()), |rows| rows.iter().find_map(describe));
    first.or_else(|| (spectrum != Spectrum::Tree).then(|| "other calls are made".to_owned()))
}

/// What differs in a call that the closure itself makes.
fn describe(row: &Row) -> Option<String> {
    let Content::Call(call) = &row.content else { return None };
    let what = match call.mark {
        Mark::Alike => return None,
        Mark::Follower => "is called with other values",
        Mark::Container => "behaves differently for the same input",
        Mark::Removed => "is no longer called here",
        Mark::Added => "was not called here before",
    };
    let values = call.differences.iter().flat_map(|each| {
        [format!("  - {} = {}", each.path, each.base), format!("  + {} = {}", each.path, each.new)]
    });
    let lines = std::iter::once(format!("{} {what}", call.function)).chain(values);
    Some(lines.map(|line| printable(&line)).collect::<Vec<_>>().join("\n"))
}
