//! One script to vary, and where its test would stand.

use super::dictionary::literal;
use std::collections::BTreeMap;
use std::path::PathBuf;
use value_spectra::internal::batch::{Literal, Varied};
use value_spectra::internal::{CaseId, digest};
use value_spectra_instrument::explore::{Among, Home, Kind, Piece, ProgramHoles, Script};
use value_spectra_runner::SourceFile;

/// What can be varied at one place of a script.
#[derive(Clone, Debug)]
pub(super) enum Hole {
    Literal {
        kind: Kind,
        usual: Literal,
    },
    /// The numbers of its ways. Of a statement, the first leaves it out.
    Choice {
        ways: Vec<u32>,
        usual: u32,
        is_statement: bool,
    },
}

/// The file at whose end a test goes.
#[derive(Clone)]
pub(super) struct Host {
    /// In the repository.
    pub path: PathBuf,
    /// From the workspace's root.
    pub file: String,
    /// Its test program.
    pub target: CaseId,
}

impl Host {
    pub fn of(name: &str, file: &SourceFile) -> Host {
        Host { path: file.path.clone(), file: name.to_owned(), target: file.target.clone() }
    }
}

#[derive(Clone)]
pub(super) struct Seed {
    /// The test that it was made of, or what it calls.
    pub origin: String,
    pub is_test: bool,
    pub script: Script,
    pub home: Home,
    pub host: Host,
    /// The input that it starts from. A test has that in its own text, and so has none here.
    pub own_input: Varied,
    /// Where it runs a program, the name of that.
    pub program: Option<(String, ProgramHoles)>,
}

impl Seed {
    /// One that is no test of the user's.
    pub fn new(origin: String, script: Script, host: Host) -> Seed {
        let (home, own_input) = Default::default();
        Seed { origin, is_test: false, script, home, host, own_input, program: None }
    }

    /// Equal as long as its inputs mean the same.
    pub fn key(&self) -> u64 {
        digest(format!("{:?}{:?}", self.script.statements, self.own_input).as_bytes())
    }

    pub fn holes(&self) -> BTreeMap<u32, Hole> {
        let script = &self.script;
        let hole = |piece: &Piece| match piece {
            Piece::Slot(slot) if !script.broken.contains(&slot.number) => {
                Some((slot.number, Hole::Literal { kind: slot.kind, usual: literal(&slot.usual) }))
            }
            Piece::Choice(own) if script.ways(own).len() > 1 => Some((
                own.number,
                Hole::Choice {
                    ways: script.ways(own),
                    usual: script.usual(own),
                    is_statement: own.among == Among::Statements,
                },
            )),
            _ => None,
        };
        script.pieces().into_iter().filter_map(hole).collect()
    }
}
