//! One page that needs no network.

use super::{markup, trees};
use crate::model::findings::{self, Edit};
use crate::model::report::Report;
use crate::model::{listing, lists, spread, summary};
use minijinja::{Value, context};
use std::collections::BTreeMap;
use value_spectra_compare::Root;
use value_spectra_compare::internal::{Content, Mark, Row, printable};

const MAX_ROOTS: usize = 100;
const MAX_ROWS: usize = 200;
/// A value on a call's own line is cut here.
const MAX_VALUE: usize = 60;

/// The aligned trees of each root's first test, by the root's function.
pub type Trees = BTreeMap<String, Vec<Row>>;

/// A comparison.
pub fn html(report: &Report<'_>, trees: &Trees) -> String {
    let root = |root: &Root| {
        context! {
                            function => printable(&root.function),
                            headline => root.headline(),
                            reach => root.reach,
                            kind => root.kind,
                            place => root.place(),
                word => root.word(),
                            tests => root.tests.len(),
                            test => printable(&root.tests[0]),
                            lines => findings::of_root(root, report, Edit::LeftOut).lines,
                            reproducer => root.reproducer.as_ref().map(findings::Pasted::from),
        source => listing::listing(root),
                            spread => spread::draw(root),
                            rows => trees.get(&root.function).map(|rows| around_root(rows)),
                        }
    };
    let context = context! {
        versions => report.comparison.versions,
        has_findings => report.comparison.has_findings(report.fail_on),
        summary => summary::found(report),
        unchecked => summary::unchecked(report),
        roots => report.roots().take(MAX_ROOTS).map(root).collect::<Vec<_>>(),
        more_roots => report.roots().skip(MAX_ROOTS).map(Root::headline).collect::<Vec<_>>(),
        unexplained => findings::rootless(report).collect::<Vec<_>>(),
        groups => lists::tests(report).into_values().collect::<Vec<_>>(),
        lists => lists::unchecked(report),
        notes => lists::notes(report),
        style => Value::from_safe_string(include_str!("templates/report.css").to_owned()),
        script => Value::from_safe_string(include_str!("templates/report.js").to_owned()),
    };
    markup::render(include_str!("templates/report.html"), context)
}

fn around_root(rows: &[Row]) -> Vec<Value> {
    let root =
        rows.iter().position(|row| matches!(&row.content, Content::Call(call) if call.is_root));
    let start = root.unwrap_or(0).saturating_sub(MAX_ROWS / 2);
    let shown = &rows[start..rows.len().min(start + MAX_ROWS)];
    let cut = |rows: usize| {
        (rows > 0).then(|| context! { depth => 0, fold => format!("{rows} more rows, which `cargo spectra show` has") })
    };
    cut(start)
        .into_iter()
        .chain(shown.iter().map(row))
        .chain(cut(rows.len() - start - shown.len()))
        .collect()
}

fn row(Row { depth, content }: &Row) -> Value {
    let call = match content {
        Content::Fold { calls, reason } => {
            return context! { depth, fold => trees::fold(*calls, *reason) };
        }
        Content::Call(call) => call,
    };
    let side = |side: usize| {
        let values = call.sides[side].as_ref()?;
        let (arguments, exit) = trees::signature(values, MAX_VALUE);
        let differences = call
            .differences
            .iter()
            .take(20)
            .map(|each| (&each.path, [&each.base, &each.new][side]));
        Some(context! { arguments, exit, values, differences => differences.collect::<Vec<_>>() })
    };
    context! {
        depth,
        name => trees::name(call),
        sides => [side(0), side(1)],
        label => if call.is_root { Value::from("root") } else if call.mark == Mark::Alike { Value::from("") } else { Value::from_serialize(call.mark) },
        function => call.function,
        mark => call.mark,
        is_root => call.is_root,
        has_gap => call.has_gap,
    }
}
