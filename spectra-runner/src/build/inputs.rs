//! Reads what a program is to be run on: a file with arguments in rows, or a folder of files.

use super::table;
use crate::error::{Error, Result};
use crate::support::files::Resolve;
use crate::support::files::relative;
use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

/// What one run of a program is given.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// Its arguments as a shell takes them, or its file's path within the folder.
    pub name: String,
    /// Empty for a file.
    pub arguments: Vec<String>,
    /// Its file, which is absolute.
    pub file: Option<PathBuf>,
}

/// A row's arguments, or why it has none.
type Row = std::result::Result<Vec<String>, String>;

/// A file in UTF-8, or in UTF-16 with its mark.
pub fn read_text(path: &Path) -> Result<String> {
    let (file, mut bytes) = (fs_err::File::open(path)?, Vec::new());
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    decoder.utf8_passthru(true).strip_bom(true).build(file).read_to_end(&mut bytes)?;
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()]
            .split(|&byte| byte == b'\n')
            .count();
        Error::Input {
            path: path.to_owned(),
            cause: format!("line {line} is not UTF-8; save the file as that"),
        }
    })
}

impl Input {
    /// The inputs at `path`, in their order, each once. With `skips_header`, the first row is none.
    pub fn read_all(path: &Path, skips_header: bool) -> Result<Vec<Input>> {
        let refuse = |cause| Error::Input { path: path.to_owned(), cause };
        let mut inputs = match path.is_dir() {
            true if skips_header => {
                return Err(refuse("a folder has no header to skip".to_owned()));
            }
            true => files(&path.resolved()?)?,
            false => {
                let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
                rows(&read_text(path)?, &ending, skips_header).map_err(refuse)?
            }
        };
        let mut seen = HashSet::new();
        inputs.retain(|input| seen.insert(input.name.clone()));
        if inputs.is_empty() { Err(refuse("it has no inputs".to_owned())) } else { Ok(inputs) }
    }
}

fn files(folder: &Path) -> Result<Vec<Input>> {
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut inputs = Vec::new();
    for entry in walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_shown)
    {
        let entry = entry?;
        if entry.file_type().is_file() {
            let name = relative(entry.path(), folder).to_string_lossy().into_owned();
            inputs.push(Input { name, arguments: vec![], file: Some(entry.into_path()) });
        }
    }
    Ok(inputs)
}

fn rows(text: &str, ending: &str, skips_header: bool) -> std::result::Result<Vec<Input>, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let by_line = |row: fn(&str) -> Row| {
        (1..)
            .zip(text.lines())
            .filter(|line| !line.1.trim().is_empty() && !line.1.starts_with("# "))
            .map(|(number, line)| (number, row(line)))
            .collect()
    };
    let rows: Vec<(u64, Row)> = match ending {
        "csv" | "tsv" => {
            let rows = table::rows(&text, if ending == "csv" { b',' } else { b'\t' })?;
            rows.into_iter().map(|(line, cells)| (line, Ok(cells))).collect()
        }
        "jsonl" | "ndjson" | "json" => by_line(json_row),
        _ => by_line(|line| {
            shlex::split(line)
                .ok_or("a quote is not closed; write `\\'` for an apostrophe".to_owned())
        }),
    };
    let input = |(line, row): (u64, Row)| {
        let named = |arguments: Vec<String>| {
            let name = shlex::try_join(arguments.iter().map(String::as_str)).map_err(
                |_| "an argument cannot hold a zero byte; is the file UTF-16 without its mark?",
            )?;
            Ok(Input { name, arguments, file: None })
        };
        row.and_then(named).map_err(|cause: String| format!("line {line}: {cause}"))
    };
    rows.into_iter()
        .filter(|row| !row.1.as_ref().is_ok_and(Vec::is_empty))
        .skip(skips_header.into())
        .map(input)
        .collect()
}

fn json_row(line: &str) -> Row {
    let items: Vec<serde_json::Value> = serde_json::from_str(line)
        .map_err(|_| "expected a list of arguments, such as [\"add\", 1]")?;
    Ok(items
        .iter()
        .map(|item| item.as_str().map_or_else(|| item.to_string(), str::to_owned))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(name: &str, bytes: &[u8]) -> std::result::Result<Vec<Vec<String>>, String> {
        let folder = tempfile::tempdir().unwrap();
        fs_err::write(folder.path().join(name), bytes).unwrap();
        let inputs =
            Input::read_all(&folder.path().join(name), false).map_err(|error| error.to_string())?;
        Ok(inputs.into_iter().map(|input| input.arguments).collect())
    }

    #[test]
    fn every_form_gives_the_same_arguments() {
        let utf16: Vec<u8> =
            "\u{feff}add\t1\r\nsay\té, b\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let forms: [(&str, &[u8]); 4] = [
            ("rows", "# sums\nadd  1\n\nsay 'é, b'\nadd 1".as_bytes()),
            ("rows.CSV", "\u{feff}add,1\r\n,\r\nsay,\"é, b\"\r\n".as_bytes()),
            ("rows.tsv", &utf16),
            ("rows.jsonl", "[\"add\", 1]\r[\"say\", \"é, b\"]\r".as_bytes()),
        ];
        for (name, bytes) in forms {
            assert_eq!(read(name, bytes).unwrap(), [["add", "1"], ["say", "é, b"]], "{name}");
        }
    }

    #[test]
    fn a_doubtful_file_is_refused_with_its_cause() {
        let refusals: [(&str, &[u8], &str); 5] = [
            ("rows", b"a\n\nit's\n", "line 3: a quote is not closed"),
            ("rows", b"a\ncaf\xe9\n", "line 2 is not UTF-8"),
            ("rows", b"\n# none\n", "no inputs"),
            ("rows.csv", b"All sums\nadd,1\nadd,2\n", "line 1 looks like a title"),
            ("rows.jsonl", b"{\"a\": 1}", "line 1: expected a list"),
        ];
        for (name, bytes, cause) in refusals {
            let error = read(name, bytes).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
