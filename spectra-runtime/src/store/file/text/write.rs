//! Writes each test's calls, and then the table of the functions that they are of.

use super::scan::{name, quoted};
use super::syntax::{AS_BEFORE, GAP, INDENT, VARIES};
use super::values::written;
use crate::recorder::site::Mode;
use crate::store::case::{Case, Run};
use crate::store::catalog::{Catalog, Function};
use crate::store::error::Malformed;
use crate::store::journal::call::{CallId, Ending, Site};
use crate::store::journal::tree::Tree;
use crate::store::journal::value::Value;
use std::collections::{BTreeMap, HashMap};

/// The functions that the text has named so far.
pub struct Functions<'c> {
    known: HashMap<&'c str, &'c Function>,
    /// By its name in the text, the line of each in the table.
    lines: BTreeMap<String, String>,
}

impl<'c> Functions<'c> {
    pub fn new(catalog: &'c Catalog) -> Functions<'c> {
        Functions {
            known: catalog.functions.iter().map(|function| (&*function.key, function)).collect(),
            lines: BTreeMap::new(),
        }
    }

    /// What the text calls a site. A closure has no name that lasts, so only its callees are written.
    fn name(&mut self, site: &Site) -> Option<String> {
        let function = self.known.get(&*site.key).filter(|function| function.parent.is_none())?;
        let path =
            Vec::from_iter([&function.path].into_iter().chain(&site.instance).map(String::as_str))
                .join("@");
        let mark = |mode| match mode {
            Mode::Input => "",
            Mode::Mutable => "&mut ",
            Mode::Shared => "&",
            Mode::Global => "global ",
            Mode::Written => "writes ",
        };
        let slots = Vec::from_iter(
            site.slots.iter().map(|(mode, slot)| format!("{}{}", mark(*mode), name(slot))),
        )
        .join(", ");
        let line =
            |own: &str| format!("{} {own}({slots})\n", if site.is_test { "test fn" } else { "fn" });
        // Two functions of one path may take other arguments.
        let mut names =
            (1..).map(|nth| name(&if nth == 1 { path.clone() } else { format!("{path}#{nth}") }));
        names.find(|own| *self.lines.entry(own.clone()).or_insert_with(|| line(own)) == line(own))
    }

    pub fn table(self) -> String {
        self.lines.into_values().collect()
    }
}

/// A call, and the same call in each other run.
type Calls<'t> = Vec<(&'t Tree, CallId)>;

/// The text of one test.
pub fn case(case: &Case, functions: &mut Functions<'_>) -> Result<String, Malformed> {
    let (first, id) = (case.first(), &case.id);
    let runs = Vec::from_iter(
        case.runs.iter().filter(|run| (run.seed, run.outcome) == (first.seed, first.outcome)),
    );
    let outcome = format!("{:?}", first.outcome).to_lowercase();
    let mut text = format!(
        "\ntest {} in {} {} of {}: {outcome}\n",
        name(&id.name),
        id.kind,
        name(&id.target),
        name(&id.package)
    );
    let mut lines = |label: &str, of: &dyn Fn(&Run) -> &str| {
        let mut others = Vec::from_iter(runs.iter().map(|run| of(run).split_inclusive('\n')));
        for line in of(first).split_inclusive('\n') {
            let is_steady =
                others.iter_mut().fold(true, |all, other| all & (other.next() == Some(line)));
            text += &format!(
                "{INDENT}{label} {}\n",
                if is_steady { quoted(line.as_bytes(), '"') } else { VARIES.to_owned() }
            );
        }
    };
    lines("prints", &|run| &run.stdout);
    for key in first.outputs.keys() {
        lines(&format!("output {}", name(key)), &|run| {
            run.outputs.get(key).map_or("", String::as_str)
        });
    }
    text.extend(
        first
            .outputs
            .iter()
            .filter(|output| output.1.is_empty())
            .map(|output| format!("{INDENT}output {} \"\"\n", name(output.0))),
    );
    let trees = runs
        .iter()
        .enumerate()
        .filter(|(at, run)| *at == 0 || run.digest != first.digest)
        .map(|each| each.1.tree_as_polled())
        .collect::<Result<Vec<_>, _>>()?;
    let names = Vec::from_iter(trees[0].sites.iter().map(|site| functions.name(site)));
    Writer { trees: &trees, names: &names, text: &mut text, opened: HashMap::new() }.calls();
    Ok(text)
}

struct Writer<'w> {
    trees: &'w [Tree],
    /// For each site of the first run.
    names: &'w [Option<String>],
    text: &'w mut String,
    /// For each line that has had its callees written, a hash of the last such call.
    opened: HashMap<String, u64>,
}

impl<'w> Writer<'w> {
    /// The calls that `parent` made, as far as every run makes the same; and whether that is all of them.
    fn children(&self, parent: Option<&Calls<'w>>) -> (Vec<Calls<'w>>, bool) {
        let all =
            Vec::from_iter(self.trees.iter().enumerate().map(|(run, tree)| {
                Vec::from_iter(tree.children(parent.map(|calls| calls[run].1)))
            }));
        let alike = |at: usize| {
            let calls = self
                .trees
                .iter()
                .zip(&all)
                .map(|(tree, ids)| Some((tree, *ids.get(at)?)))
                .collect::<Option<Calls<'w>>>()?;
            calls
                .iter()
                .all(|(tree, id)| tree.site(*id).key == calls[0].0.site(calls[0].1).key)
                .then_some(calls)
        };
        let steady = Vec::from_iter((0..).map_while(alike));
        let is_whole = all.iter().all(|ids| ids.len() == steady.len());
        (steady, is_whole)
    }

    fn calls(&mut self) {
        let (tree, (tops, is_whole)) = (&self.trees[0], self.children(None));
        // For each open call: its depth, its callees, how many of those are written, and whether some are left out.
        let (mut open, mut thread) = (vec![(1, tops, 0, !is_whole)], None);
        while let Some((depth, siblings, next, has_gap)) = open.last_mut() {
            let (depth, indent) = (*depth, INDENT.repeat(*depth));
            let Some(calls) = siblings.get(*next).cloned() else {
                self.text.extend(has_gap.then(|| format!("{indent}{GAP}\n")));
                open.pop();
                continue;
            };
            let (id, call) = (calls[0].1, tree.call(calls[0].1));
            let is_repeat = |other: &&Calls<'_>| {
                other.iter().zip(&calls).all(|(a, b)| {
                    a.0.call(a.1).hash == b.0.call(b.1).hash && a.0.thread(a.1) == b.0.thread(b.1)
                })
            };
            let name = self.names[call.site as usize].as_ref();
            let count = if name.is_some() {
                siblings[*next..].iter().take_while(is_repeat).count()
            } else {
                1
            };
            *next += count;
            if call.parent.is_none()
                && thread.replace(tree.thread(id)).is_some_and(|earlier| earlier != tree.thread(id))
            {
                *self.text += &format!("{INDENT}thread\n");
            }
            self.text.extend(call.follows_gap.then(|| format!("{indent}{GAP}\n")));
            let (children, is_whole) = self.children(Some(&calls));
            let has_gap = !is_whole
                || (call.has_gap
                    && !children.iter().any(|child| tree.call(child[0].1).follows_gap));
            let Some(name) = name else {
                open.push((depth, children, 0, has_gap));
                continue;
            };
            let line = line(name, &calls);
            let is_known = !children.is_empty()
                && self.opened.insert(line.clone(), call.hash) == Some(call.hash);
            let times = if count > 1 { format!(" x{count}") } else { String::new() };
            self.text.extend([
                &*indent,
                &line,
                if is_known { AS_BEFORE } else { "" },
                &times,
                "\n",
            ]);
            open.extend((!is_known).then_some((depth + 1, children, 0, has_gap)));
        }
    }
}

/// Each slot of the first state, with its text.
fn slots<'t>(states: &[Vec<(&'t str, Value<'t>)>]) -> Vec<(&'t str, String)> {
    let slot = |(name, own): &(&'t str, Value<'t>)| {
        let twins = Vec::from_iter(
            states[1..]
                .iter()
                .filter_map(|state| Some(state.iter().find(|slot| slot.0 == *name)?.1.root())),
        );
        (*name, written(own.root(), &twins, 0))
    };
    states[0].iter().map(slot).collect()
}

fn line(function: &str, calls: &Calls<'_>) -> String {
    let (tree, id) = calls[0];
    let entry = slots(&Vec::from_iter(calls.iter().map(|(tree, id)| tree.entry(*id))));
    let exit = slots(&Vec::from_iter(calls.iter().map(|(tree, id)| tree.exit(*id))));
    let listed = |slots: Vec<&(&str, String)>| {
        Vec::from_iter(slots.into_iter().map(|(slot, text)| format!("{} = {text}", name(slot))))
            .join(", ")
    };
    let is_shared =
        |own: &str| tree.site(id).slots.iter().any(|slot| slot.1 == own && slot.0 == Mode::Shared);
    let changed = listed(
        exit.iter().skip(1).filter(|slot| is_shared(slot.0) || !entry.contains(slot)).collect(),
    );
    let ending = match (tree.call(id).ending, exit.first()) {
        (Ending::Returned, Some((_, result))) if result != "()" => format!(" -> {result}"),
        (Ending::Returned, _) => String::new(),
        (Ending::Panicked, _) => " panics".to_owned(),
        (Ending::Left | Ending::Cancelled | Ending::Unfinished, _) => " ends unseen".to_owned(),
    };
    format!(
        "{function}({}){ending}{}{changed}",
        listed(entry.iter().collect()),
        if changed.is_empty() { "" } else { "; sets " }
    )
}
