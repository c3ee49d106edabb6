//! The shared state that one test reads and writes: statics, files and environment variables.

use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};
use value_spectra::internal::{CallId, Catalog, Ending, Function, Mode, Node, Run, Tree};
use value_spectra_compare::Certainty;
use value_spectra_runner::Result;

const MAX_VALUE: usize = 80;

/// Something that outlasts a test.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", content = "name", rename_all = "lowercase")]
pub enum State {
    Static(String),
    File(PathBuf),
    Variable(String),
}

/// State that a test writes, and the call that does it.
#[derive(Clone, Debug, Serialize)]
pub struct SharedState {
    /// What is written.
    #[serde(flatten)]
    pub(super) state: State,
    /// The function that writes it.
    pub function: String,
    /// That function's file.
    pub file: String,
    /// Its line.
    pub line: u32,
    /// A static's value before and after that call, where both were seen.
    pub change: Option<[String; 2]>,
    /// It is only suspected where the call has the means to write it, and was not seen to.
    pub certainty: Certainty,
}

impl SharedState {
    pub(super) fn is_presumed(&self) -> bool {
        self.certainty == Certainty::Suspected
    }
}

impl std::fmt::Display for SharedState {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.state {
            State::Static(name) => write!(formatter, "the static {name}"),
            State::File(path) => write!(formatter, "the file {}", path.display()),
            State::Variable(name) if name == "PWD" => write!(formatter, "the current folder"),
            State::Variable(name) => write!(formatter, "the environment variable {name}"),
        }
    }
}

/// What a test does when it runs alone.
#[derive(Default)]
pub(super) struct Accesses {
    pub reads: BTreeSet<State>,
    pub writes: BTreeMap<State, SharedState>,
}

/// Finds accesses in the runs of one build.
pub(super) struct Observer<'c> {
    functions: HashMap<&'c str, &'c Function>,
}

impl<'c> Observer<'c> {
    pub fn new(catalog: &'c Catalog) -> Observer<'c> {
        Observer {
            functions: catalog
                .functions
                .iter()
                .map(|function| (function.key.as_str(), function))
                .collect(),
        }
    }

    pub fn accesses(&self, run: &Run) -> Result<Accesses> {
        let (tree, mut found) = (run.tree()?, Accesses::default());
        let is_static = |slot: &(Mode, String)| {
            slot.0 == Mode::Global || slot.1.starts_with(char::is_uppercase)
        };
        let names_static: Vec<_> =
            tree.sites.iter().map(|site| site.slots.iter().any(is_static)).collect();
        // Callees come last, so going backwards meets the innermost writer first.
        for id in (0..tree.calls.len() as CallId).rev() {
            // `spectra-runner/harness` makes the calls that have such keys.
            if let Some((verb, noun)) = tree.site(id).key.split_once('-') {
                self.watched(&tree, id, verb == "write", noun == "file", &mut found);
            } else if names_static[tree.call(id).site as usize] {
                for (_, name) in tree.site(id).slots.iter().filter(|slot| is_static(slot)) {
                    self.named(&tree, id, name, &mut found);
                }
            }
        }
        Ok(found)
    }

    fn watched(
        &self,
        tree: &Tree,
        id: CallId,
        is_write: bool,
        is_file: bool,
        found: &mut Accesses,
    ) {
        let entry = tree.entry(id);
        let Some(Node::Text(name)) = entry.first().map(|slot| slot.1.root().node()) else { return };
        let name = String::from_utf8_lossy(name).into_owned();
        let path: PathBuf =
            Path::new(&name).components().filter(|part| *part != Component::CurDir).collect();
        let states = match (is_file, is_write) {
            (false, _) => vec![State::Variable(name)],
            _ if name.is_empty() || path.starts_with("/dev") || path.starts_with("/proc") => vec![],
            // Whoever lists its folder sees it too.
            (true, true) => {
                path.ancestors().take(2).map(|path| State::File(path.to_owned())).collect()
            }
            (true, false)
                if path.is_relative()
                    && !path.starts_with("$TREE")
                    && !path.starts_with("$TARGET") =>
            {
                vec![State::Variable("PWD".to_owned()), State::File(path)]
            }
            (true, false) => vec![State::File(path)],
        };
        for state in states {
            match is_write {
                true => self.write(tree, id, state, None, false, found),
                false => _ = found.reads.insert(state),
            }
        }
    }

    fn named(&self, tree: &Tree, id: CallId, name: &str, found: &mut Accesses) {
        let (entry, exit) = (tree.entry(id), tree.exit(id));
        let [before, after] = [&entry, &exit]
            .map(|state| state.iter().find(|slot| slot.0 == name).map(|slot| slot.1.root()));
        // A static that cannot change is recorded as `()`.
        let Some(before) = before.filter(|value| value.node() != Node::Unit) else { return };
        let state = State::Static(name.to_owned());
        found.reads.insert(state.clone());
        let is_seen =
            |node: Node<'_>| !matches!(node, Node::Skipped | Node::Absent | Node::Opaque(_));
        let lends_it = self.functions.get(tree.site(id).key.as_str()).is_some_and(|function| {
            let result =
                function.source.split('{').next().and_then(|signature| signature.split_once("->"));
            result.is_some_and(|result| result.1.contains('&') || result.1.contains("'static"))
        });
        match after {
            Some(after) if is_seen(after.node()) && !before.nodes().eq(after.nodes()) => {
                let change = [before, after].map(|value| format!("{value:.MAX_VALUE$}"));
                self.write(tree, id, state, Some(change).filter(|_| !lends_it), lends_it, found);
            }
            // A panic may poison a lock.
            _ if lends_it
                || tree.call(id).ending != Ending::Returned
                || after.is_some_and(|after| !after.nodes().all(is_seen)) =>
            {
                self.write(tree, id, state, None, true, found);
            }
            _ => {}
        }
    }

    fn write(
        &self,
        tree: &Tree,
        id: CallId,
        state: State,
        change: Option<[String; 2]>,
        is_presumed: bool,
        found: &mut Accesses,
    ) {
        if found.writes.get(&state).is_some_and(|known| is_presumed || !known.is_presumed()) {
            return;
        }
        let mut callers = std::iter::successors(Some(id), |&id| tree.call(id).parent);
        let function = callers.find_map(|id| self.functions.get(tree.site(id).key.as_str()));
        let (function, file, line) = function
            .map(|function| (function.path_as(None), function.file.clone(), function.line))
            .unwrap_or_default();
        found.writes.insert(
            state.clone(),
            SharedState {
                state,
                function,
                file,
                line,
                change,
                certainty: if is_presumed { Certainty::Suspected } else { Certainty::Observed },
            },
        );
    }
}
