//! Each baseline in `snapshots` was written by the release of its format, and is never written again.

use std::collections::BTreeMap;
use value_spectra::{Capture, Recording, record, spectra};
use value_spectra_compare::{assert_spectrum, compare};

#[derive(Capture)]
struct Stock {
    counts: BTreeMap<String, u32>,
    depot: std::net::Ipv4Addr,
}

#[spectra]
fn take(stock: &mut Stock, name: &str, count: u32) -> Option<u32> {
    let left = stock.counts.get_mut(name)?;
    *left -= count;
    Some(*left)
}

fn sell(teas: u32) -> [Option<u32>; 2] {
    let mut stock =
        Stock { counts: [("tea".to_owned(), teas)].into(), depot: [10, 0, 0, 1].into() };
    [take(&mut stock, "tea", 2), take(&mut stock, "jam", 1)]
}

#[test]
fn a_baseline_of_each_format_still_matches() {
    for format in [1, 2] {
        assert_spectrum!(&format!("format-{format}"), || sell(5));
        let stored = format!("tests/library/snapshots/library__released__format-{format}.spectra");
        let bytes = std::fs::read(&stored).unwrap();
        let is_as_written =
            if format == 1 { bytes[8] == 1 } else { bytes.starts_with(b"spectra baseline 1\n") };
        assert!(is_as_written, "{stored} was written again");
        let (stored, today) = (Recording::load(stored).unwrap(), record(|| sell(5)).1);
        assert_eq!(stored.trace(), today.trace());
        assert!(compare(&stored, &today).roots.is_empty());
    }
}
