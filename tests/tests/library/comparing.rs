//! A thread-local stands for the version, so that one program can be both.

use std::cell::Cell;
use value_spectra::{Capture, Recording, record, spectra};
use value_spectra_compare::{Kind, Reach, Spectrum, compare, compare_by};

#[derive(Clone, Copy, PartialEq)]
enum Change {
    None,
    TaxRate,
    TaxedAmount,
    AuditsTwice,
    AuditsFirst,
    NoAudit,
}

thread_local!(static CHANGE: Cell<Change> = const { Cell::new(Change::None) });

#[derive(Capture)]
struct Bill {
    net: u32,
    taxes: Vec<u32>,
}

#[spectra]
fn tax(amount: u32) -> Bill {
    Bill {
        net: amount,
        taxes: vec![1, amount / if CHANGE.get() == Change::TaxRate { 4 } else { 5 }],
    }
}

#[spectra]
fn audit(_amount: u32) {}

#[spectra]
fn total(amount: u32) -> u32 {
    let change = CHANGE.get();
    if change == Change::AuditsFirst {
        audit(amount);
    }
    let bill = tax(amount + u32::from(change == Change::TaxedAmount));
    match change {
        Change::AuditsTwice => (0..2).for_each(|_| audit(amount)),
        Change::AuditsFirst | Change::NoAudit => {}
        _ => audit(amount),
    }
    bill.net + bill.taxes.iter().sum::<u32>()
}

#[spectra]
fn is_affordable(amount: u32) -> bool {
    total(amount) < 1000
}

fn recording(change: Change, action: fn(u32) -> u32) -> Recording {
    CHANGE.set(change);
    record(|| action(100)).1
}

const SPECTRA: [Spectrum; 4] = [Spectrum::Tree, Spectrum::Hit, Spectrum::Count, Spectrum::Trace];

/// The roots by each of `SPECTRA`.
fn roots(change: Change) -> [Vec<String>; 4] {
    let (base, new) = (recording(Change::None, total), recording(change, total));
    let describe = |root: value_spectra_compare::Root| {
        format!("{} {:?} {}", root.reach, root.kind, root.function.rsplit("::").next().unwrap())
    };
    SPECTRA
        .map(|spectrum| compare_by(&base, &new, spectrum).roots.into_iter().map(describe).collect())
}

#[test]
fn equal_behaviour_has_no_root() {
    assert!(roots(Change::None).iter().all(Vec::is_empty));
}

#[test]
fn every_spectrum_blames_the_innermost_container() {
    assert_eq!(roots(Change::TaxRate), [["observable Container tax"]; 4]);
}

#[test]
fn every_spectrum_blames_the_caller_of_the_first_follower() {
    assert_eq!(roots(Change::TaxedAmount), [["observable Follower total"]; 4]);
}

#[test]
fn each_spectrum_sees_more_than_the_one_before() {
    let (reshaped, found) = (vec!["structural Follower total"], vec!["masked Follower total"]);
    assert_eq!(
        roots(Change::NoAudit),
        [reshaped.clone(), found.clone(), found.clone(), found.clone()]
    );
    assert_eq!(
        roots(Change::AuditsTwice),
        [reshaped.clone(), vec![], found.clone(), found.clone()]
    );
    assert_eq!(roots(Change::AuditsFirst), [reshaped, vec![], vec![], found]);
}

#[test]
fn a_root_has_its_field_its_path_and_its_spread() {
    let affordable = |amount| is_affordable(amount).into();
    let root =
        compare(&recording(Change::None, affordable), &recording(Change::TaxRate, affordable))
            .roots
            .remove(0);
    assert_eq!((root.reach, root.kind), (Reach::Masked, Kind::Container));
    assert_eq!(root.spread, ["library::comparing::total"]);
    let expected = format!(
        "observed, masked: library::comparing::tax behaves differently for the same input
  --> tests/tests/library/comparing.rs:{}
    test  calls library::comparing::is_affordable
   input  amount = 100
    root  library::comparing::tax
   input  amount = 100
  result  - .taxes[1] = 20
          + .taxes[1] = 25
     via  is_affordable > total
   tests  comparing::a_root_has_its_field_its_path_and_its_spread",
        include_str!("comparing.rs").lines().position(|line| line.starts_with("fn tax")).unwrap()
            + 1
    );
    assert_eq!(root.to_string(), expected);
}

#[test]
fn a_follower_names_the_stretch_of_its_caller() {
    let root = compare(&recording(Change::None, total), &recording(Change::TaxedAmount, total))
        .roots
        .remove(0);
    let text = root.to_string();
    assert!(text.contains("passed  - amount = 100\n          + amount = 101\n    look  at the code before it calls tax"), "{text}");
}
