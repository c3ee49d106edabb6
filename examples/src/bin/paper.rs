//! The example of Xie and Notkin's paper: `main` calls `max(0, 1)` twice.

use value_spectra::{record, spectra};

#[spectra]
fn max(a: i32, b: i32) -> i32 {
    if a > b { a } else { b }
}

/// The paper's `main`, whose arguments are the two numbers.
#[spectra(name = "main")]
fn program(i: i32, j: i32) -> i32 {
    if max(i, j) > 0 && max(i, j) > 1 { 1 } else { 0 }
}

fn main() {
    let (_, recording) = record(|| program(0, 1));
    println!("hit");
    for execution in recording.hit() {
        println!("  {execution}");
    }
    println!("count");
    for (execution, times) in recording.count() {
        println!("  {times} x {execution}");
    }
    println!("trace");
    for execution in recording.trace() {
        println!("  {execution}");
    }
}
