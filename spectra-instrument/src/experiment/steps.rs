//! Has a function record each statement that it reaches, and each value that a local takes.

use crate::source::{Splice, Spot, TokenSplices, add_probes, with_body};
use crate::tokens::plain;
use quote::quote;
use std::ops::Range;

/// The splices that trace the function body at these bytes of `source`. The recorder's `step` takes a site
/// whose key is `step`, with the line as its instance.
pub fn steps(source: &str, edition: u16, body: &Range<usize>, reads_locals: bool) -> Vec<Splice> {
    let mut step = |spot: Spot<'_>| {
        let (site, value) = match spot {
            Spot::Code { line, .. } => (format!("tstep@{}", line?), None),
            Spot::Local(name, line) if reads_locals => {
                (format!("tstep@{line} ={}", plain(name)), Some(quote!(&#name)))
            }
            Spot::Local(..) => return None,
        };
        Some(quote!(__spectra::step(#site, &[#value])))
    };
    let mut splices = TokenSplices::default();
    with_body(source, edition, body, |block| add_probes(block, &mut splices, &mut step));
    splices.finish(source)
}

#[cfg(test)]
mod tests {
    #[test]
    fn statements_arms_and_locals_are_traced_on_their_lines() {
        let source = "fn f() {\nlet a = 1;\nmatch a {\n0 => g(),\n}\n}";
        let body = 7..source.len();
        let traced =
            super::super::spliced(source, body.clone(), &super::steps(source, 2021, &body, true));
        let words = Vec::from_iter(traced.split('"').skip(1).step_by(2));
        assert_eq!(words, ["tstep@2", "tstep@2 =a", "tstep@3", "tstep@4"]);
        assert!(
            syn::parse_str::<syn::Block>(&traced).is_ok() && traced.lines().count() == 6,
            "{traced}"
        );
    }
}
