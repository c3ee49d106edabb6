//! Small call trees, built by hand and written by the real recorder.

use crate::change::CodeChange;
use crate::pairing::{Paired, pair};
use crate::side::Side;
use crate::values::{States, Tolerance};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::task::{Context, Waker};
use value_spectra::__private::{Capture, Encoder, Frame, Part, made_here};
use value_spectra::internal::{Case, Catalog, Function};

/// A call to make.
#[derive(Clone)]
pub(crate) struct Made {
    name: &'static str,
    arguments: Vec<(&'static str, Rc<dyn Part>)>,
    callees: Vec<Made>,
    /// It has none if it panics.
    result: Option<Rc<dyn Part>>,
    is_task: bool,
}

pub(crate) fn call(name: &'static str) -> Made {
    Made { name, arguments: vec![], callees: vec![], result: Some(Rc::new(())), is_task: false }
}

impl Made {
    pub fn with(mut self, name: &'static str, value: impl Part + 'static) -> Made {
        self.arguments.push((name, Rc::new(value)));
        self
    }

    pub fn making(self, callees: impl IntoIterator<Item = Made>) -> Made {
        Made { callees: callees.into_iter().collect(), ..self }
    }

    pub fn gives(self, result: impl Part + 'static) -> Made {
        Made { result: Some(Rc::new(result)), ..self }
    }

    pub fn panics(self) -> Made {
        Made { result: None, ..self }
    }

    pub fn spawned(self) -> Made {
        Made { is_task: true, ..self }
    }

    fn make(&self, role: char) {
        if self.is_task {
            let task = made_here(async { Made { is_task: false, ..self.clone() }.make(role) });
            _ = std::pin::pin!(task).poll(&mut Context::from_waker(Waker::noop()));
            return;
        }
        let slots: String = self.arguments.iter().map(|slot| format!(" ={}", slot.0)).collect();
        let mut frame = Frame::idle();
        let arguments: Vec<_> = self.arguments.iter().map(|slot| &*slot.1).collect();
        frame.enter(format!("{role}{}{slots}", self.name).leak(), &arguments);
        for callee in &self.callees {
            _ = catch_unwind(AssertUnwindSafe(|| callee.make('p')));
        }
        match &self.result {
            Some(result) => frame.exit(&**result, &[]),
            None => resume_unwind(Box::new(())),
        }
    }
}

/// A value of which only the type is known.
pub(crate) struct Hidden;

impl Capture for Hidden {
    fn capture(&self, encoder: &mut Encoder<'_>) {
        encoder.opaque("Hidden");
    }
}

/// A value that only its own formatting shows.
pub(crate) struct Formatted(pub &'static str);

impl Capture for Formatted {
    fn capture<'v>(&'v self, encoder: &mut Encoder<'v>) {
        encoder.record("Formatted <debug>");
        self.0.capture(encoder);
    }
}

/// One test on two versions. Its own call has the number 0. Each version has the functions that it calls.
pub(crate) struct Scene {
    cases: [Case; 2],
    edited: BTreeSet<String>,
    pub now_fails: bool,
}

fn case(calls: impl IntoIterator<Item = Made>) -> Case {
    let test = call("test").making(calls);
    value_spectra::record(|| test.make('t')).1.parts().1[0].clone()
}

impl Scene {
    pub fn new(base: impl IntoIterator<Item = Made>, new: impl IntoIterator<Item = Made>) -> Scene {
        Scene { cases: [case(base), case(new)], edited: BTreeSet::new(), now_fails: false }
    }

    pub fn rerun(mut self, side: Side, calls: impl IntoIterator<Item = Made>) -> Scene {
        self.cases[side].runs.append(&mut case(calls).runs);
        self
    }

    pub fn edited<'n>(self, names: impl IntoIterator<Item = &'n str>) -> Scene {
        Scene { edited: names.into_iter().map(str::to_owned).collect(), ..self }
    }

    pub fn failing(self) -> Scene {
        Scene { now_fails: true, ..self }
    }

    pub fn paired<T>(&self, action: impl FnOnce(&Paired<'_>) -> T) -> T {
        let catalog = |side: Side| {
            let function = |name: &String| Function {
                key: name.clone(),
                path: format!("app::{name}"),
                fingerprint: value_spectra::internal::digest(name.as_bytes())
                    + (side * usize::from(self.edited.contains(name))) as u64,
                is_test: name == "test",
                is_recorded: true,
                ..Function::default()
            };
            let names: BTreeSet<_> =
                self.cases[side].runs.iter().flat_map(|run| &run.called).collect();
            Catalog {
                functions: names.into_iter().map(function).collect(),
                knows_tasks: true,
                ..Catalog::default()
            }
        };
        let (base, new) = (catalog(0), catalog(1));
        action(&pair(self.cases.each_ref(), &CodeChange::new(&base, &new)).unwrap())
    }

    pub fn states<T>(&self, action: impl FnOnce(&States<'_>) -> T) -> T {
        self.paired(|paired| action(&States::new(paired, &Tolerance::default(), false)))
    }
}
