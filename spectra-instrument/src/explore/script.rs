//! A small test with holes. It is written once as a driver, which reads each hole from the current
//! input, and then as a plain test for each input that is worth keeping.

use super::constants::{Constant, Kind};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// A part of a script. Each slot, choice, way and observation has a number of its own.
#[derive(Clone, Debug)]
pub enum Piece {
    /// It stays as it is.
    Code(String),
    /// A literal.
    Slot(Slot),
    /// One of several.
    Choice(Choice),
    /// It looks at a value by its `Debug`, and is itself of type `()`.
    Observe(u32, Vec<Piece>),
}

pub(super) fn code(text: impl Into<String>) -> Vec<Piece> {
    vec![Piece::Code(text.into())]
}

pub(super) fn around(open: &str, inner: Vec<Piece>, close: &str) -> Vec<Piece> {
    [code(open), inner, code(close)].concat()
}

/// A literal, or the literals of a list.
#[derive(Clone, Debug)]
pub struct Slot {
    /// Its number.
    pub number: u32,
    /// Of a list, that of its items.
    pub kind: Kind,
    /// The test's own value.
    pub usual: Constant,
    /// The test's own text. That of a list has its brackets, and stands after `vec!` or `&`.
    pub written: String,
    /// Of a number, as in `u8`.
    pub suffix: String,
    /// It is a list that stands after `vec!`.
    pub is_owned: bool,
}

/// Ways of which one is taken. A statement that can be left out has an empty one first.
#[derive(Clone, Debug)]
pub struct Choice {
    /// Its number.
    pub number: u32,
    /// The number of the way that the test itself takes.
    pub usual: u32,
    /// Each with its number.
    pub ways: Vec<(u32, Vec<Piece>)>,
    /// What its ways are.
    pub among: Among,
}

/// What the ways of a choice are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Among {
    /// Nothing, and a statement.
    Statements,
    /// Expressions, each of which may fail to compile by itself.
    Values,
    /// The variants or constants of one type. If one does not compile, the others are not tried.
    Siblings,
}

/// One statement of a script's own block.
#[derive(Clone, Debug, Default)]
pub struct Statement {
    /// Its parts.
    pub pieces: Vec<Piece>,
    /// The locals that it declares.
    pub declares: Vec<String>,
}

/// A small test with holes.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// Its block.
    pub statements: Vec<Statement>,
    /// The `Result` that it returns, if any.
    pub result: Option<String>,
    /// The attributes that run it, such as `#[tokio::test]`, each on a line. A plain test has none.
    pub attributes: String,
    /// It is an `async fn`.
    pub is_async: bool,
    /// The items that go before its statements.
    pub imports: String,
    /// The items that go after them, in a script that returns nothing.
    pub helpers: String,
    /// It has a macro write a test inside it, and calls that.
    pub nests_test: bool,
    /// The items that only its driver needs.
    pub(super) for_driver: String,
    /// The numbers of the pieces that do not compile.
    pub broken: BTreeSet<u32>,
    last_number: u32,
}

/// How to fill the holes of a plain test.
pub struct Writing<'w> {
    /// The text of a literal that is varied.
    pub literal: &'w dyn Fn(&Slot) -> Option<String>,
    /// The number of the way to take, where that is varied.
    pub way: &'w dyn Fn(u32) -> Option<u32>,
    /// What stands for the observation with this number, of this expression.
    pub observation: &'w dyn Fn(u32, &str) -> String,
}

impl Slot {
    /// Its text in a plain test, where its own is `written`.
    fn around(&self, written: &str) -> String {
        match (&self.usual, self.is_owned) {
            (Constant::List(_), true) => format!("vec!{written}"),
            (Constant::List(_), false) => format!("&{written}"),
            _ => written.to_owned(),
        }
    }

    fn is_sized_by_its_type(&self) -> bool {
        matches!(self.usual, Constant::List(_)) || self.kind == Kind::Bytes
    }
}

impl Script {
    pub(super) fn number(&mut self) -> u32 {
        self.last_number += 1;
        self.last_number
    }

    /// One of `ways`, of which the first is usual.
    pub(super) fn one_of(&mut self, ways: Vec<Vec<Piece>>) -> Option<Vec<Piece>> {
        self.choice(Among::Values, ways)
    }

    pub(super) fn choice(&mut self, among: Among, mut ways: Vec<Vec<Piece>>) -> Option<Vec<Piece>> {
        if ways.len() < 2 {
            return ways.pop();
        }
        let ways = Vec::from_iter(ways.into_iter().map(|way| (self.number(), way)));
        Some(vec![Piece::Choice(Choice { number: self.number(), usual: ways[0].0, ways, among })])
    }

    /// A statement that may be left out.
    pub(super) fn optional(&mut self, statement: Vec<Piece>, is_usual: bool) -> Piece {
        let ways = vec![(self.number(), vec![]), (self.number(), statement)];
        Piece::Choice(Choice {
            number: self.number(),
            usual: ways[usize::from(is_usual)].0,
            ways,
            among: Among::Statements,
        })
    }

    /// The numbers of the ways of `choice` that compile.
    pub fn ways(&self, choice: &Choice) -> Vec<u32> {
        let is_stuck =
            |piece: &Piece| matches!(piece, Piece::Choice(inner) if self.ways(inner).is_empty());
        let open = choice
            .ways
            .iter()
            .filter(|way| way.0 == choice.usual || !self.broken.contains(&choice.number))
            .filter(|way| !self.broken.contains(&way.0) && !way.1.iter().any(is_stuck));
        open.map(|way| way.0).collect()
    }

    /// The way that `choice` takes where it is not varied.
    pub fn usual(&self, choice: &Choice) -> u32 {
        let ways = self.ways(choice);
        ways.first().copied().filter(|_| !ways.contains(&choice.usual)).unwrap_or(choice.usual)
    }

    /// Every piece, at any depth.
    pub fn pieces(&self) -> Vec<&Piece> {
        let (mut all, mut pending) =
            (Vec::new(), Vec::from_iter(self.statements.iter().flat_map(|each| &each.pieces)));
        while let Some(piece) = pending.pop() {
            match piece {
                Piece::Choice(choice) => pending.extend(choice.ways.iter().flat_map(|way| &way.1)),
                Piece::Observe(_, value) => pending.extend(value),
                Piece::Code(_) | Piece::Slot(_) => {}
            }
            all.push(piece);
        }
        all
    }

    /// Stops varying the literals whose length is part of their type. Returns whether there were any.
    pub fn fix_lengths(&mut self) -> bool {
        let sized = self.pieces().into_iter().filter_map(|piece| match piece {
            Piece::Slot(slot) if slot.is_sized_by_its_type() => Some(slot.number),
            _ => None,
        });
        let (sized, before) = (Vec::from_iter(sized), self.broken.len());
        self.broken.extend(sized);
        self.broken.len() > before
    }

    /// What stands before its name.
    pub fn keyword(&self) -> &'static str {
        if self.is_async { "async fn" } else { "fn" }
    }

    /// A test that explores, and the lines of each numbered piece in it, counted from zero. Inner ones come first.
    pub fn driver(&self, name: &str) -> (String, Vec<(u32, RangeInclusive<u32>)>) {
        let mut driver = Driver { script: self, text: String::new(), line: 0, places: vec![] };
        let (result, check) = self
            .result
            .as_ref()
            .map_or((String::new(), "; true"), |result| (format!(" -> {result}"), ".is_ok()"));
        let Script { attributes, imports, helpers, for_driver, .. } = self;
        let keyword = self.keyword();
        // A test's attribute makes a plain function of it, which can be called again and again.
        driver.write(&format!(
            "#[test] fn {name}() {{ {imports}{helpers}{for_driver}{attributes}{keyword} script(){result} {{\n"
        ));
        for statement in &self.statements {
            driver.pieces(&statement.pieces);
            driver.write("\n");
        }
        driver.write(&format!("}} __spectra::explore(|| {{ script(){check} }}); }}\n"));
        (driver.text, driver.places)
    }

    /// The text of `pieces` in a plain test.
    pub fn written(&self, pieces: &[Piece], writing: &Writing<'_>) -> String {
        let text = |piece: &Piece| match piece {
            Piece::Code(code) => code.clone(),
            Piece::Slot(slot) => {
                slot.around(&(writing.literal)(slot).unwrap_or_else(|| slot.written.clone()))
            }
            Piece::Observe(number, value) => {
                (writing.observation)(*number, &self.written(value, writing))
            }
            Piece::Choice(choice) => {
                let chosen = (writing.way)(choice.number).unwrap_or_else(|| self.usual(choice));
                choice
                    .ways
                    .iter()
                    .filter(|way| way.0 == chosen)
                    .map(|way| self.written(&way.1, writing))
                    .collect()
            }
        };
        pieces.iter().map(text).collect()
    }
}

struct Driver<'s> {
    script: &'s Script,
    text: String,
    line: u32,
    places: Vec<(u32, RangeInclusive<u32>)>,
}

impl Driver<'_> {
    fn write(&mut self, text: &str) {
        self.text += text;
        self.line += text.matches('\n').count() as u32;
    }

    /// A piece has its lines to itself, so that a compile error says which one to leave out.
    fn apart(&mut self, number: u32, [open, close]: [&str; 2], inner: &[Piece]) {
        self.write("\n");
        let first = self.line;
        self.write(open);
        self.pieces(inner);
        self.write(close);
        self.places.push((number, first..=self.line));
        self.write("\n");
    }

    fn pieces(&mut self, pieces: &[Piece]) {
        let script = self.script;
        for piece in pieces {
            match piece {
                Piece::Code(code) => self.write(code),
                Piece::Slot(slot) if script.broken.contains(&slot.number) => {
                    self.write(&slot.around(&slot.written))
                }
                Piece::Slot(slot @ Slot { number, written, .. }) => {
                    let call = match (&slot.usual, slot.kind) {
                        (Constant::List(_), _) if slot.is_owned => {
                            format!("__spectra::vary_list({number}, {written})")
                        }
                        (Constant::List(_), _) => {
                            format!("&*__spectra::vary_list({number}, {written}).leak()")
                        }
                        (_, Kind::Bytes) => format!("__spectra::vary({number}, &{written}[..])"),
                        (_, Kind::Content) => {
                            format!("__spectra::vary({number}, {written}.as_bytes())")
                        }
                        // A macro may take it as one token.
                        _ => format!("(__spectra::vary({number}, {written}))"),
                    };
                    self.apart(*number, [&call, ""], &[]);
                }
                Piece::Observe(number, value) if script.broken.contains(number) => {
                    self.write("_ = ");
                    self.pieces(value);
                }
                Piece::Observe(number, value) => self.apart(
                    *number,
                    [&format!("__spectra::observe({number}, format_args!(\"{{:?}}\", "), "))"],
                    value,
                ),
                Piece::Choice(choice) if script.broken.contains(&choice.number) => {
                    self.pieces(&choice.ways[0].1)
                }
                Piece::Choice(Choice { among: Among::Siblings, number, usual, ways }) => {
                    let arms = ways.iter().map(|(own, way)| {
                        [
                            &[Piece::Code(format!("{own} => "))],
                            &way[..],
                            &[Piece::Code(", ".to_owned())],
                        ]
                        .concat()
                    });
                    let head = format!("(match __spectra::choose({number}, {usual}) {{ ");
                    self.apart(
                        *number,
                        [&head, "_ => unreachable!() })"],
                        &Vec::from_iter(arms.flatten()),
                    );
                }
                Piece::Choice(choice) => {
                    let is_statement = choice.among == Among::Statements;
                    let (open, [start, end]) =
                        (script.ways(choice), if is_statement { ["", ""] } else { ["(", ")"] });
                    self.write(&format!(
                        "{start}match __spectra::choose({}, {}) {{",
                        choice.number,
                        script.usual(choice)
                    ));
                    for (number, way) in choice.ways.iter().filter(|way| open.contains(&way.0)) {
                        let (head, tail) = if is_statement { ("{", "}") } else { ("", ",") };
                        self.apart(*number, [&format!("{number} => {head}"), tail], way);
                    }
                    self.write(&format!("_ => unreachable!() }}{end}"));
                }
            }
        }
    }
}
