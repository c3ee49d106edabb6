//! Compares what a test prints.

use crate::side::{BASE, NEW};
use value_spectra::internal::Case;

/// The first line that differs between the versions, and not between the runs of either.
pub(crate) fn printed_difference(cases: [&Case; 2]) -> Option<[String; 2]> {
    first_printed_difference(cases).map(|found| found.1)
}

/// The same, with its index.
pub(crate) fn first_printed_difference(cases: [&Case; 2]) -> Option<(usize, [String; 2])> {
    let runs = cases.map(|case| {
        case.runs.iter().map(|run| run.stdout.lines().collect::<Vec<_>>()).collect::<Vec<_>>()
    });
    let longest = runs[BASE][0].len().max(runs[NEW][0].len());
    (0..longest).find_map(|index| {
        let stable = |runs: &Vec<Vec<&str>>| {
            runs.iter()
                .all(|lines| lines.get(index) == runs[0].get(index) && lines.len() == runs[0].len())
        };
        let [base, new] = runs.each_ref().map(|runs| runs[0].get(index).copied());
        (base != new && runs.iter().all(stable))
            .then(|| (index, [base, new].map(|line| line.unwrap_or("<nothing>").to_owned())))
    })
}
