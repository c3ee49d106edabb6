//! Lays out the way by which a deviation spread, from its root on the left to its callers.

use serde::Serialize;
use value_spectra_compare::internal::{printable, short};
use value_spectra_compare::{Reach, Root};

const MAX_COLUMNS: usize = 6;
const MAX_ROWS: usize = 4;
const MAX_LETTERS: usize = 28;
/// In pixels.
const LETTER: usize = 8;
const ROW: usize = 40;
const ARROW: usize = 36;

#[derive(Serialize)]
pub(crate) struct Drawing {
    width: usize,
    height: usize,
    nodes: Vec<Node>,
    /// From the right of one node to the left of another.
    arrows: Vec<[usize; 4]>,
}

#[derive(Serialize)]
struct Node {
    label: String,
    path: String,
    x: usize,
    y: usize,
    width: usize,
}

pub(crate) fn draw(root: &Root) -> Drawing {
    let mut columns = vec![vec![root.function.as_str()]];
    while columns.len() < MAX_COLUMNS {
        let mut next = Vec::new();
        for (callee, caller) in &root.spread_edges {
            let is_placed = columns.iter().chain([&next]).flatten().any(|placed| placed == caller);
            if next.len() < MAX_ROWS
                && !is_placed
                && columns[columns.len() - 1].contains(&callee.as_str())
            {
                next.push(caller.as_str());
            }
        }
        if next.is_empty() {
            break;
        }
        columns.push(next);
    }
    let hidden = root.spread.len() + 1 - columns.iter().map(Vec::len).sum::<usize>();
    let fate = if root.reach == Reach::Observable || root.reproducer.is_some() {
        "seen by a test"
    } else {
        "absorbed"
    };
    let end = if hidden > 0 { format!("{hidden} more, then {fate}") } else { fate.to_owned() };
    columns.push(vec![&end]);

    let mut drawing = Drawing {
        width: 0,
        height: ROW * columns.iter().map(Vec::len).fold(1, usize::max),
        nodes: vec![],
        arrows: vec![],
    };
    for column in &columns {
        let label = |path: &str| format!("{:.MAX_LETTERS$}", printable(short(path)));
        let width = LETTER
            * (column.iter().map(|path| label(path).chars().count()).fold(0, usize::max) + 2);
        let node = |(row, path): (usize, &&str)| Node {
            label: label(path),
            path: (*path).to_owned(),
            x: drawing.width + 1,
            y: ROW * row + ROW / 2,
            width,
        };
        let nodes: Vec<_> = column.iter().enumerate().map(node).collect();
        drawing.nodes.extend(nodes);
        drawing.width += width + ARROW;
    }
    for from in &drawing.nodes {
        let is_caller = |to: &&Node| {
            to.x > from.x
                && root.spread_edges.iter().any(|edge| edge.0 == from.path && edge.1 == to.path)
        };
        let mut targets: Vec<_> = drawing.nodes.iter().filter(is_caller).collect();
        if targets.is_empty() {
            targets.extend(drawing.nodes.last().filter(|end| end.x > from.x));
        }
        drawing.arrows.extend(targets.iter().map(|to| [from.x + from.width, from.y, to.x, to.y]));
    }
    drawing
}
