//! A whole call tree, packed for a page. `templates/tree.js` reads it.
//!
//! Its shape is read at once, and its values only where they are shown. So the values lie in blocks
//! that are compressed one by one.

use super::trees;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::collections::HashMap;
use value_spectra_compare::Difference;
use value_spectra_compare::internal::{Form, Line, Mark, Shown, Text, Values, printable};

/// Calls whose values share a block.
const BLOCK: usize = 2048;
const LEVEL: u8 = 1;
/// The bits of a call's flags above those of its mark.
const PINNED: u8 = 8;
const HAS_GAP: u8 = 16;

/// Takes calls one at a time, callers first.
#[derive(Default)]
pub struct Packed {
    /// The path and the short name of each function, by its number.
    names: Vec<[String; 2]>,
    numbers: HashMap<(String, &'static str), u32>,
    functions: Vec<u32>,
    descendants: Vec<u32>,
    flags: Vec<u8>,
    /// The depth and the index of each call that may have more callees.
    open: Vec<(usize, usize)>,
    rows: Vec<Value>,
    blocks: Vec<String>,
}

fn compressed(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(bytes, LEVEL))
}

/// Its printed form, and then its fields where those read otherwise.
fn forms(text: &Text) -> impl Iterator<Item = &str> {
    text.printed.iter().chain([&text.fields]).map(String::as_str)
}

fn side(Values { entry, result, changed }: &Values) -> Value {
    let slots =
        |slots: &[(String, Text)]| {
            Value::from_iter(slots.iter().map(|(name, text)| {
                Value::from_iter([name.as_str()].into_iter().chain(forms(text)))
            }))
        };
    Value::from_iter([slots(entry), result.iter().flat_map(forms).collect(), slots(changed)])
}

impl Packed {
    /// The page opens the way to a call that `is_root`.
    pub fn add(&mut self, depth: usize, call: &Shown) {
        self.close(depth);
        self.open.push((depth, self.functions.len()));
        let suffix = trees::suffix(call);
        let number = self.numbers.entry((call.function.clone(), suffix)).or_insert_with(|| {
            self.names.push([
                printable(&(call.function.clone() + suffix)),
                printable(&trees::name(call)),
            ]);
            self.names.len() as u32 - 1
        });
        let mark = match call.mark {
            Mark::Alike => 0,
            Mark::Follower => 1,
            Mark::Container => 2,
            Mark::Removed => 3,
            Mark::Added => 4,
        };
        self.functions.push(*number);
        self.descendants.push(0);
        self.flags.push(mark + PINNED * u8::from(call.is_root) + HAS_GAP * u8::from(call.has_gap));
        let [base, new] = &call.sides;
        let differences = Difference::in_form(&call.differences, Form::Printed);
        let differences = differences
            .iter()
            .map(|each| Value::from_iter(Line::at_path("", each).map(|line| line.text)));
        let base = if base == new { json!(0) } else { base.as_ref().map(side).into() };
        let row = [base, new.as_ref().map(side).into(), differences.collect()];
        self.rows.push(row.into_iter().chain(call.label.clone().map(Value::from)).collect());
        if self.rows.len() == BLOCK {
            self.flush();
        }
    }

    fn close(&mut self, depth: usize) {
        while let Some((_, id)) = self.open.pop_if(|open| open.0 >= depth) {
            self.descendants[id] = (self.functions.len() - id - 1) as u32;
        }
    }

    fn flush(&mut self) {
        self.blocks
            .push(compressed(Value::from(std::mem::take(&mut self.rows)).to_string().as_bytes()));
    }

    /// How many calls it holds.
    pub fn calls(&self) -> usize {
        self.functions.len()
    }

    /// The paths of the functions that it has calls of.
    pub(crate) fn functions(&self) -> impl Iterator<Item = &str> {
        self.numbers.keys().filter(|key| key.1.is_empty()).map(|key| &*key.0)
    }

    /// JSON that is safe inside a `script` element.
    pub(crate) fn finish(mut self) -> String {
        self.close(0);
        self.flush();
        let words =
            self.functions.iter().chain(&self.descendants).flat_map(|word| word.to_le_bytes());
        let shape = compressed(&Vec::from_iter(words.chain(self.flags)));
        json!({"names": self.names, "shape": shape, "block": BLOCK, "blocks": self.blocks})
            .to_string()
            .replace('<', r"\u003c")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_call_counts_its_descendants_and_no_name_ends_the_script() {
        let mut packed = Packed::default();
        let call = Shown {
            function: "</script>".to_owned(),
            number: None,
            is_closure: false,
            is_async_block: false,
            label: None,
            mark: Mark::Alike,
            is_root: false,
            has_gap: false,
            sides: [None, None],
            differences: vec![],
        };
        [0, 1, 2, 1, 0].into_iter().for_each(|depth| packed.add(depth, &call));
        packed.close(0);
        assert_eq!(packed.descendants, [3, 1, 0, 0, 0]);
        assert!(!packed.finish().contains('<'));
    }
}
