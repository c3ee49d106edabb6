//! How often each edited line ran.

use super::parts::Part;
use std::collections::BTreeMap;
use std::ops::Range;
use value_spectra_compare::internal::EditedLines;

/// The number of the probe that stands for the byte at `offset`. Of two that are as near, it is the later.
pub(crate) fn innermost<N: Copy>(probes: &[(N, Range<usize>)], offset: usize) -> Option<N> {
    let around = probes.iter().rev().filter(|probe| probe.1.contains(&offset));
    around.min_by_key(|probe| probe.1.len()).map(|probe| probe.0)
}

/// The edited lines of `parts`, in stretches that ran equally often. `runs` says how often the code at
/// an offset did, where that is known.
pub(crate) fn tally(
    parts: &[Part],
    runs: impl Fn(&Part, usize) -> Option<u64>,
) -> Vec<EditedLines> {
    let mut all = Vec::new();
    for (part, function) in parts.iter().filter_map(|part| Some((part, part.path()?))) {
        let mut edited = BTreeMap::new();
        for (line, offset) in part.edited_lines() {
            let own = runs(part, offset);
            edited
                .entry(line)
                .and_modify(|least: &mut Option<u64>| *least = own.min(*least))
                .or_insert(own);
        }
        let code = part.source.lexed.code_lines(&part.bytes);
        let mut own = Vec::<EditedLines>::new();
        for (line, runs) in edited {
            let before =
                code[..code.partition_point(|each| each.0 < line)].last().map(|each| each.0);
            match own.last_mut().filter(|last| last.runs == runs && Some(last.lines[1]) >= before) {
                Some(last) => {
                    last.lines[1] = line;
                    last.numbers.push(line);
                }
                None => own.push(EditedLines {
                    function: function.clone(),
                    file: part.source.name.clone(),
                    lines: [line; 2],
                    numbers: vec![line],
                    code: vec![],
                    runs,
                }),
            }
        }
        own.iter_mut().for_each(|each| each.code = part.source.lexed.excerpt(each.lines));
        all.append(&mut own);
    }
    all
}
