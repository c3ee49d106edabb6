//! Recording from inside a program, with the functions that `#[spectra]` marked.

use crate::recorder::attach::{attach, current};
use crate::recorder::budget::Budget;
use crate::recorder::sink::Session;
use crate::recorder::site;
use crate::store::case::{Case, CaseId, Outcome, Run};
use crate::store::catalog::{Catalog, Function};
use crate::store::journal::streams::{Capture, Journal, Stream};
use crate::store::recording::Recording;

/// Runs `action`, and records every call of a `#[spectra]` function that it makes.
///
/// Only this thread is recorded, so tests that run in parallel do not mix. Async functions that
/// start here are followed to other threads; for a thread of your own, see [`propagate`].
///
/// Large values are budgeted: see [`Recording::skipped`]. A panic passes through.
pub fn record<T>(action: impl FnOnce() -> T) -> (T, Recording) {
    record_within(Budget { calls: u32::MAX, ..Budget::DEFAULT }, action)
}

/// As [`record`], with no budget but 32 MB for a single value.
pub fn record_exhaustive<T>(action: impl FnOnce() -> T) -> (T, Recording) {
    record_within(Budget::EXHAUSTIVE, action)
}

/// Makes `action` part of the recording that is running, on whichever thread it is called.
///
/// Its calls are kept if it ends before the recording does.
pub fn propagate<T>(action: impl FnOnce() -> T) -> impl FnOnce() -> T {
    let session = current();
    move || {
        let _attached = session.as_ref().map(attach);
        action()
    }
}

fn record_within<T>(budget: Budget, action: impl FnOnce() -> T) -> (T, Recording) {
    let session = Session::new(budget);
    let attached = attach(&session);
    let result = action();
    drop(attached);
    let mut journal = Journal::default();
    for thread in session.take() {
        journal.capture += Capture::from(thread.tally);
        journal.streams.push(Stream { process: 0, names: thread.names, events: thread.events });
    }
    let name = std::thread::current().name().unwrap_or("closure").to_owned();
    let case = Case {
        id: CaseId { name, ..CaseId::default() },
        runs: vec![Run::new(Outcome::Passed, journal)],
    };
    (result, Recording { catalog: catalog(), cases: vec![case] })
}

/// A function that has `#[spectra]`.
#[allow(missing_docs)]
pub struct Annotated {
    pub site: &'static str,
    /// Gives the compiler's name for an item inside the function.
    pub path: fn() -> &'static str,
    pub module: &'static str,
    pub name: &'static str,
    pub file: &'static str,
    pub line: u32,
}

inventory::collect!(Annotated);

impl Annotated {
    fn function(&self) -> Function {
        let inner = (self.path)().replace("::{{closure}}", "");
        let owner = inner.rsplitn(3, "::").nth(2).unwrap_or(self.module);
        // The compiler starts a trait method's name with its type, not with its crate.
        let path = match owner.strip_prefix('<') {
            Some(implementation) => {
                format!("{}::<{}::{}", self.module, without_paths(implementation), self.name)
            }
            None => format!("{owner}::{}", self.name),
        };
        let key = site::head(self.site).1.to_owned();
        Function {
            key,
            path,
            file: self.file.to_owned(),
            line: self.line,
            last_line: self.line,
            is_recorded: true,
            ..Function::default()
        }
    }
}

/// `a::B<c::D> as e::F>` becomes `B<D> as F>`.
fn without_paths(text: &str) -> String {
    let words = text.split_inclusive(|letter: char| {
        !(letter.is_alphanumeric() || letter == '_' || letter == ':')
    });
    words.filter_map(|word| word.rsplit("::").next()).collect()
}

fn catalog() -> Catalog {
    let mut functions: Vec<_> = inventory::iter::<Annotated>().map(Annotated::function).collect();
    functions.sort_by(|a, b| {
        (&a.file, a.line, &a.key, &a.path).cmp(&(&b.file, b.line, &b.key, &b.path))
    });
    functions.dedup_by(|a, b| a.key == b.key);
    Catalog { functions, ..Catalog::default() }
}
