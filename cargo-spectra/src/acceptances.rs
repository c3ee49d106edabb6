//! Writes what `accept` approves. Each root gets a file of its own, so two branches never conflict.

use anyhow::Result;
use std::path::{Path, PathBuf};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Table, value};
use value_spectra::internal::digest;
use value_spectra_compare::internal::{Accepted, short};

/// Beside the settings.
const FOLDER: &str = "spectra/accepted";
const HASHES_IN_A_LINE: usize = 8;
const MAX_NAME: usize = 60;

/// The files that go with the `settings` at this path, in the order of their names.
pub fn files(settings: &Path) -> Vec<PathBuf> {
    // There is no folder until something is accepted.
    let entries =
        std::fs::read_dir(settings.with_file_name(FOLDER)).into_iter().flatten().flatten();
    let is_own = |path: &PathBuf| {
        path.extension().is_some_and(|ending| ending == "toml")
            && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
    };
    let mut files = Vec::from_iter(entries.map(|entry| entry.path()).filter(is_own));
    files.sort();
    files
}

/// Stores the `tables` of the root with this `name`, and returns the file.
pub fn write(settings: &Path, name: &str, tables: &[Accepted], reason: &str) -> Result<PathBuf> {
    let mut document = DocumentMut::new();
    document["accept"] =
        tables.iter().map(|each| table(each, reason)).collect::<ArrayOfTables>().into();
    let (text, folder) = (document.to_string(), settings.with_file_name(FOLDER));
    let name = short(name).replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let path =
        folder.join(format!("{name:.MAX_NAME$}-{:08x}.toml", digest(text.as_bytes()) as u32));
    fs_err::create_dir_all(folder)?;
    fs_err::write(&path, text)?;
    Ok(path)
}

fn table(Accepted { function, behaviours, edit }: &Accepted, reason: &str) -> Table {
    let mut hashes = Array::from_iter(behaviours.iter().map(|hash| format!("{hash:08x}")));
    hashes
        .iter_mut()
        .step_by(HASHES_IN_A_LINE)
        .skip(1)
        .for_each(|hash| hash.decor_mut().set_prefix("\n  "));
    Table::from_iter([
        ("function", value(function)),
        ("reason", value(reason)),
        ("edit", value(format!("{:08x}", edit.unwrap_or_default()))),
        ("behaviour", value(hashes)),
    ])
}
