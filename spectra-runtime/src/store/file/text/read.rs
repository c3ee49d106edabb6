//! Turns the text back into journals, so that it is compared as any recording is.

use super::scan::{Expected, Scanner};
use super::syntax::{AS_BEFORE, GAP, INDENT, VARIES};
use super::values::{self, Names, put_number};
use crate::recorder::hash::digest;
use crate::recorder::site::{self, Mode};
use crate::recorder::wire::{event, value};
use crate::store::case::{Case, CaseId, Outcome, Run};
use crate::store::catalog::{Catalog, Function};
use crate::store::journal::streams::{Capture, Journal, Stream};
use std::collections::{BTreeMap, HashMap};

/// The repeats of one test may unfold to no more than this.
const MAX_BYTES: usize = 1 << 30;

/// By each function's name in the text, its site as a journal has it.
type Sites = HashMap<String, String>;

/// The functions and the tests in `text`; or the number of a line, and what it should have had.
pub fn read(text: &str) -> Result<(Catalog, Vec<Case>), (usize, Expected)> {
    let lines = Vec::from_iter(
        (1..).zip(text.lines().map(str::trim_end)).skip(1).filter(|line| !line.1.is_empty()),
    );
    let (mut catalog, mut sites) =
        (Catalog { label: "the baseline".to_owned(), ..Catalog::default() }, Sites::new());
    let (table, rest): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| {
        line.1.starts_with("fn ") || (line.1.starts_with("test fn ") && line.1.ends_with(')'))
    });
    for (number, line) in table {
        function(&mut Scanner(line), &mut catalog, &mut sites)
            .map_err(|expected| (number, expected))?;
    }
    let Some(((_, "end"), rest)) = rest.split_last() else {
        return Err((text.lines().count(), "the last line, `end`"));
    };
    let mut cases = Vec::new();
    for lines in rest.chunk_by(|_, next| next.1.starts_with(INDENT)) {
        let (id, outcome) =
            heading(&mut Scanner(lines[0].1)).map_err(|expected| (lines[0].0, expected))?;
        let mut reader = Reader::new(&sites);
        for &(number, line) in &lines[1..] {
            reader.line(line).map_err(|expected| (number, expected))?;
        }
        cases.push(Case {
            id,
            runs: reader.finish(outcome).map_err(|expected| (lines[0].0, expected))?,
        });
    }
    Ok((catalog, cases))
}

fn function(
    line: &mut Scanner<'_>,
    catalog: &mut Catalog,
    sites: &mut Sites,
) -> Result<(), Expected> {
    let is_test = line.eat("test ");
    line.expect("fn ")?;
    let (name, mut slots) = (line.name()?, String::new());
    line.expect("(")?;
    line.list(")", |line| {
        let marks = [("&mut ", "+"), ("&", "?"), ("global ", "$"), ("writes ", "~")];
        slots.extend([
            " ",
            marks.iter().find(|mark| line.eat(mark.0)).map_or("=", |mark| mark.1),
            &line.name()?,
        ]);
        Ok(())
    })?;
    let plain = name
        .rsplit_once('#')
        .filter(|split| split.1.parse::<u32>().is_ok())
        .map_or(&*name, |split| split.0);
    let (path, instance) = plain.split_at(plain.find('@').unwrap_or(plain.len()));
    let key = format!("{:016x}", digest(path.as_bytes()));
    sites
        .insert(name.clone(), format!("{}{key}{instance}{slots}", if is_test { 't' } else { 'p' }));
    if catalog.functions.iter().all(|known| known.key != key) {
        catalog.functions.push(Function {
            key,
            path: path.to_owned(),
            is_test,
            is_recorded: true,
            ..Function::default()
        });
    }
    Ok(())
}

fn heading(line: &mut Scanner<'_>) -> Result<(CaseId, Outcome), Expected> {
    line.expect("test ")?;
    let name = line.name()?;
    line.expect(" in ")?;
    let kind = line.take_while(char::is_alphabetic).to_owned();
    let target = line.expect(" ").and_then(|()| line.name())?;
    let package = line.expect(" of ").and_then(|()| line.name())?;
    line.expect(": ")?;
    let outcomes = [
        Outcome::Passed,
        Outcome::Failed,
        Outcome::Crashed,
        Outcome::Timeout,
        Outcome::Ignored,
        Outcome::Skipped,
    ];
    let outcome = outcomes
        .into_iter()
        .find(|each| format!("{each:?}").to_lowercase() == line.0)
        .ok_or("an outcome")?;
    Ok((CaseId { package, target, kind, name }, outcome))
}

/// A call whose callees are still being read.
struct Open<'t> {
    line: &'t str,
    /// Where its entry and its callees start among the events.
    starts: [usize; 2],
    exit: Vec<u8>,
    count: usize,
}

struct Reader<'t> {
    sites: &'t Sites,
    names: Names,
    /// Of each thread. The last is being read.
    events: Vec<Vec<u8>>,
    open: Vec<Open<'t>>,
    /// For each line, the callees that it last had.
    callees: HashMap<&'t str, Vec<u8>>,
    /// What it prints, by the name of the output. The second text differs wherever that varies.
    printed: BTreeMap<Option<String>, [String; 2]>,
}

impl<'t> Reader<'t> {
    fn new(sites: &'t Sites) -> Reader<'t> {
        Reader {
            sites,
            names: Names::default(),
            events: vec![vec![]],
            open: vec![],
            callees: HashMap::new(),
            printed: BTreeMap::new(),
        }
    }

    fn events(&mut self) -> &mut Vec<u8> {
        self.events.last_mut().expect("there is a thread from the start")
    }

    /// Ends the calls that are nested at least so deeply.
    fn close(&mut self, depth: usize) -> Result<(), Expected> {
        while let Some(Open { line, starts, exit, count }) =
            (self.open.len() > depth).then(|| self.open.pop()).flatten()
        {
            let callees = self.events()[starts[1]..].to_vec();
            self.callees.extend((!callees.is_empty()).then_some((line, callees)));
            let events = self.events();
            events.extend(exit);
            let whole = starts[0]..events.len();
            if events.len().saturating_add(whole.len().saturating_mul(count - 1)) > MAX_BYTES {
                return Err("fewer repeats");
            }
            (1..count).for_each(|_| events.extend_from_within(whole.clone()));
        }
        Ok(())
    }

    fn line(&mut self, whole: &'t str) -> Result<(), Expected> {
        let text = whole.trim_start_matches(INDENT);
        let (depth, mut line) = ((whole.len() - text.len()) / INDENT.len() - 1, Scanner(text));
        if depth > self.open.len() {
            return Err("less indentation");
        }
        self.close(depth)?;
        let output = if line.eat("output ") {
            Some(Some(line.name()?))
        } else {
            line.0.starts_with("prints ").then_some(None)
        };
        match (text, output) {
            ("thread", _) => self.events.push(vec![]),
            (GAP, _) => self.events().push(event::GAP),
            (_, Some(name)) => {
                line.take_while(|letter| letter != '"' && letter != '<');
                let texts = if line.0 == VARIES {
                    ["\u{fffd}\n".to_owned(), "\u{fffc}\n".to_owned()]
                } else {
                    [(); 2].map(|()| Scanner(line.0).text('"')).map(Result::unwrap_or_default)
                };
                self.printed
                    .entry(name)
                    .or_default()
                    .iter_mut()
                    .zip(texts)
                    .for_each(|(all, own)| *all += &own);
                return if line.0 == VARIES { Ok(()) } else { line.text('"').map(drop) };
            }
            _ => return self.call(text),
        }
        Ok(())
    }

    fn slots(&mut self, line: &mut Scanner<'_>) -> Result<(String, Vec<u8>), Expected> {
        let name = line.name()?;
        line.expect(" = ")?;
        Ok((name, values::read(line, &mut self.names, 0)?))
    }

    fn call(&mut self, text: &'t str) -> Result<(), Expected> {
        let (mut line, mut entry, mut changed) = (Scanner(text), Vec::new(), Vec::new());
        let site =
            self.sites.get(&line.name()?).ok_or("a function that the table at the end has")?;
        line.expect("(")?;
        line.list(")", |line| self.slots(line).map(|slot| entry.push(slot)))?;
        let mut exit = match [(" panics", event::PANIC), (" ends unseen", event::LEAVE)]
            .into_iter()
            .find(|ending| line.eat(ending.0))
        {
            Some(ending) => vec![ending.1],
            None if line.eat(" -> ") => {
                [vec![event::RETURN], values::read(&mut line, &mut self.names, 0)?].concat()
            }
            None => vec![event::RETURN, value::UNIT],
        };
        while line.eat(if changed.is_empty() { "; sets " } else { ", " }) {
            changed.push(self.slots(&mut line)?);
        }
        let (own, is_known) = (&text[..text.len() - line.0.len()], line.eat(AS_BEFORE));
        let count = if line.0.is_empty() {
            Some(1)
        } else {
            line.0.strip_prefix(" x").and_then(|count| count.parse().ok())
        };
        let (mut bytes, mut given) = (vec![event::ENTER], entry.iter());
        put_number(self.names.number(site), &mut bytes);
        for (mode, name) in site::slots(site) {
            let before = (mode != Mode::Written)
                .then(|| {
                    given
                        .next()
                        .filter(|slot| slot.0 == name)
                        .ok_or("the arguments that the table at the end has")
                })
                .transpose()?;
            bytes.extend(before.iter().flat_map(|slot| &slot.1));
            let after = changed
                .iter()
                .find(|slot| slot.0 == name)
                .or(before.filter(|_| mode != Mode::Shared));
            if mode != Mode::Input && exit[0] == event::RETURN {
                exit.extend(after.map_or(&[value::UNCHANGED][..], |slot| &slot.1));
            }
        }
        let start = self.events().len();
        let starts = [start, start + bytes.len()];
        bytes.extend(self.callees.get(own).filter(|_| is_known).into_iter().flatten());
        self.events().extend(bytes);
        self.open.push(Open {
            line: own,
            starts,
            exit,
            count: count.filter(|&count| count > 0).ok_or("the end of the line")?,
        });
        Ok(())
    }

    fn finish(mut self, outcome: Outcome) -> Result<Vec<Run>, Expected> {
        self.close(0)?;
        let streams = self
            .events
            .into_iter()
            .filter(|events| !events.is_empty())
            .map(|events| Stream { process: 0, names: self.names.bytes.clone(), events });
        let mut run =
            Run::new(outcome, Journal { streams: streams.collect(), ..Journal::default() });
        let calls = run.tree().map_err(|_| "calls that can be read")?.calls.len() as u64;
        run.capture = Capture { calls, ..Capture::default() };
        let with_texts = |nth: usize| {
            let outputs = self
                .printed
                .iter()
                .filter_map(|(name, texts)| Some((name.clone()?, texts[nth].clone())))
                .collect();
            Run {
                stdout: self.printed.get(&None).map(|texts| texts[nth].clone()).unwrap_or_default(),
                outputs,
                ..run.clone()
            }
        };
        let mut runs = vec![with_texts(0), with_texts(1)];
        runs.dedup();
        Ok(runs)
    }
}
