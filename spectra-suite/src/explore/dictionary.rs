//! The values that are worth trying: those of the edited code, of the tests, and of comparisons.

use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::batch::Literal;
use value_spectra_instrument::explore::{Constant, Kind, constants};

/// A longer text is a document, which is slow to vary.
const MAX_TEXT: usize = 1000;
const MAX_ENTRIES: usize = 2000;

pub(super) fn literal(constant: &Constant) -> Literal {
    match constant {
        Constant::Number(number) => Literal::Number(*number),
        Constant::Float(number) => Literal::Float(*number),
        Constant::Bytes(bytes) => Literal::Bytes(bytes.clone()),
        Constant::List(items) => Literal::List(items.iter().map(literal).collect()),
    }
}

/// Values from one kind of source.
#[derive(Default)]
pub(super) struct Values {
    pub numbers: Vec<i128>,
    pub texts: Vec<Vec<u8>>,
    known: BTreeSet<(i128, Vec<u8>)>,
}

impl Values {
    pub fn add(&mut self, value: &Literal) {
        match value {
            _ if self.known.len() >= MAX_ENTRIES => {}
            Literal::Number(number) if self.known.insert((*number, vec![])) => {
                self.numbers.push(*number)
            }
            Literal::Bytes(text)
                if (1..MAX_TEXT).contains(&text.len()) && self.known.insert((0, text.clone())) =>
            {
                self.texts.push(text.clone())
            }
            _ => {}
        }
    }

    /// Takes each literal in `code`. A character counts as a text too.
    pub fn read(&mut self, code: &str) {
        for (_, kind, constant) in constants(code) {
            self.add(&literal(&constant));
            if let (Kind::Char | Kind::Byte, Constant::Number(number)) = (kind, &constant) {
                char::from_u32(*number as u32)
                    .into_iter()
                    .for_each(|letter| self.add(&Literal::Bytes(letter.to_string().into())));
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Dictionary {
    /// From the edits themselves, in either version.
    pub edits: Values,
    /// From the functions around them, and the sides of their comparisons.
    pub near: Values,
    /// From the unedited functions on the way to them.
    pub guards: Values,
    pub tests: Values,
    /// What programs find in their files and their standard input.
    pub started: Values,
    /// The options, commands and file names of programs: all, and those that an edit names.
    pub arguments: [Values; 2],
    /// The first text that a test passes to each function, by its name.
    pub examples: BTreeMap<String, String>,
}

impl Dictionary {
    pub fn read_test(&mut self, code: &str) {
        self.tests.read(code);
        for (callee, _, constant) in constants(code) {
            if let Constant::Bytes(text) = constant
                && (1..MAX_TEXT).contains(&text.len())
            {
                self.examples
                    .entry(callee)
                    .or_insert_with(|| String::from_utf8_lossy(&text).into_owned());
            }
        }
    }
}
