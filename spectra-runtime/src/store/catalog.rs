//! What a recording knows of the code that it ran.

use crate::recorder::hash::digest;
use std::collections::{BTreeMap, BTreeSet};

/// The code of one version.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Catalog {
    /// What the user calls this version.
    pub label: String,
    /// The functions and closures that were compiled.
    pub functions: Vec<Function>,
    /// The constants and statics.
    pub constants: Vec<Constant>,
    /// All of the version that is no recorded function's body: its other items and its other files.
    pub items: Vec<Item>,
    /// A short hash of each name that its sources use. See [`Self::may_name`].
    pub names: BTreeSet<u32>,
    /// The variants of each enum, by its name.
    pub enums: BTreeMap<String, Vec<String>>,
    /// The fields that are arrays, each as `Type.field`. Their length is part of their type.
    pub arrays: BTreeSet<String>,
    /// The fields that are not `pub`, by the name of their struct. Test code has none.
    pub private_fields: BTreeMap<String, BTreeSet<String>>,
    /// Each dependency, as its name and version.
    pub dependencies: Vec<(String, String)>,
    /// Each dependency that is recorded: the folder that its files are named by, and its `name@version`.
    pub included: Vec<(String, String)>,
    /// What else could not be seen, each as a sentence.
    pub limits: Vec<String>,
    /// Which share of the tests was run, counted from one, and of how many. Older recordings do not say.
    pub share: Option<[u64; 2]>,
    /// Only `cargo spectra record` notes it.
    pub origin: Option<Origin>,
    /// Its journals say where futures were made, and tell a cancelled call from one that panicked.
    pub knows_tasks: bool,
}

/// An item of a source file, without its body if it is a function; or a whole file of another kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item {
    /// Relative to the repository.
    pub file: String,
    /// What a reader calls it, such as "the constant LIMIT". Empty for a whole file.
    pub description: String,
    /// For a function whose callers must name it, its path within the file.
    pub function: Option<String>,
    /// It is a test, which nothing calls.
    pub is_test: bool,
    /// A hash of its tokens, or of a whole file's bytes and mode.
    pub fingerprint: u64,
}

/// A function or closure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// What journals call it.
    pub key: String,
    /// From the crate's name to its own. A closure has the path of its function.
    pub path: String,
    /// Relative to the workspace.
    pub file: String,
    /// The line of its name.
    pub line: u32,
    /// Its last line.
    pub last_line: u32,
    /// A hash of its tokens, or zero where that is unknown.
    pub fingerprint: u64,
    /// For a closure or an async block, the key of the function that defines it.
    pub parent: Option<String>,
    /// Whether it is test code.
    pub is_test: bool,
    /// Whether its calls are recorded.
    pub is_recorded: bool,
    /// Why it is recorded lightly, or not at all.
    pub limit: Option<String>,
    /// The constants that it may name.
    pub constants: Vec<String>,
    /// Its lines. Empty for closures, for test code that is not observed, and where they are not known.
    pub source: String,
}

/// A constant or static.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Constant {
    /// Its name alone.
    pub name: String,
    /// Relative to the workspace.
    pub file: String,
    /// The line of its name.
    pub line: u32,
    /// A hash of its value's tokens.
    pub fingerprint: u64,
    /// The constants that its value names.
    pub constants: Vec<String>,
    /// It is known to be no test code. Older recordings do not say.
    pub is_product: bool,
}

/// What a recording was made from, so that the same version can be run again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// Nothing for the working tree.
    pub commit: Option<String>,
    /// A hash of its files.
    pub files: u64,
    /// A hash of the flags that chose what to build and run.
    pub flags: u64,
}

/// `path` with `_` for each `$name` of a macro.
pub fn without_metavariables(path: &str) -> String {
    let mut parts = path.split('$');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |plain, part| {
        plain
            + "_"
            + part.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_')
    })
}

impl Catalog {
    /// How [`Self::names`] holds `name`.
    pub fn name_hash(name: &str) -> u32 {
        digest(name.as_bytes()) as u32
    }

    /// Whether its sources use `name`, or else one with the same hash.
    pub fn may_name(&self, name: &str) -> bool {
        self.names.contains(&Catalog::name_hash(name))
    }

    /// The recorded dependency that has this file.
    pub fn package_of(&self, file: &str) -> Option<&str> {
        let has_file =
            |folder: &str| file.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
        self.included.iter().find(|each| has_file(&each.0)).map(|each| &*each.1)
    }

    /// The innermost function, and no closure, that has this line.
    pub fn function_at(&self, file: &str, line: u32) -> Option<&Function> {
        let around = self.functions.iter().filter(|each| {
            each.parent.is_none()
                && each.file == file
                && (each.line..=each.last_line).contains(&line)
        });
        around.min_by_key(|each| (each.last_line - each.line, each.is_test))
    }
}

impl Function {
    /// The last segment of its path.
    pub fn name(&self) -> &str {
        self.path.rsplit("::").next().unwrap_or_default()
    }

    /// How reports name it: with the name that a macro gave one copy of it, and no metavariable.
    pub fn path_as(&self, instance: Option<&str>) -> String {
        without_metavariables(&self.written_path(instance))
    }

    /// The same, with any other metavariable as it is written.
    pub fn written_path(&self, instance: Option<&str>) -> String {
        match (instance, self.path.rsplit_once("::")) {
            (Some(name), Some((owner, _))) => format!("{owner}::{name}"),
            _ => self.path.clone(),
        }
    }

    /// Whether it is a function of the product: no closure, and no test code.
    pub fn is_product(&self) -> bool {
        !self.is_test && self.parent.is_none()
    }
}
