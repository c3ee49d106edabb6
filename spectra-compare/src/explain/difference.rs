//! A value or a change, as text.

use crate::side::NEW;
use crate::values::{Change, Reading};
use serde::{Deserialize, Serialize};
use value_spectra::internal::{Ending, Node, Value, digest};

/// How many bytes of a value are shown.
pub(super) const SHOWN_LENGTH: usize = 160;
/// How many are kept for a reader who asks for more.
pub const WHOLE_LENGTH: usize = 4096;

/// Whether a value stands as its type prints it, where that is known, or by its fields.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub enum Form {
    #[default]
    Printed,
    Fields,
}

/// A value in both forms. It serializes as the printed one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "String")]
pub struct Text {
    /// By its fields.
    pub fields: String,
    /// Where some part of it prints itself.
    pub printed: Option<String>,
}

impl Text {
    /// At most `width` bytes of each form.
    pub fn new(value: &Value<'_>, width: usize) -> Text {
        let printed = value.texts().next().map(|_| format!("{:#.width$}", value.root()));
        Text { fields: format!("{:.width$}", value.root()), printed }
    }

    /// The slots of a state that hold anything.
    pub(super) fn of_state<'s, 'v: 's>(
        state: impl IntoIterator<Item = &'s (&'v str, Value<'v>)>,
        width: usize,
    ) -> Vec<(String, Text)> {
        let said = state
            .into_iter()
            .filter(|slot| !matches!(slot.1.root().node(), Node::Unit | Node::Absent));
        said.map(|(name, value)| ((*name).to_owned(), Text::new(value, width))).collect()
    }

    /// In `form`.
    pub fn get(&self, form: Form) -> &str {
        self.printed.as_ref().filter(|_| form == Form::Printed).unwrap_or(&self.fields)
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        Text { fields: text.to_owned(), printed: None }
    }
}

impl From<Text> for String {
    fn from(text: Text) -> String {
        text.printed.unwrap_or(text.fields)
    }
}

/// Serializes named values with both their forms, so that they can be read again.
pub(super) mod both_forms {
    use super::Text;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(slots: &[(String, Text)], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(slots.iter().map(|(name, text)| (name, &text.fields, &text.printed)))
    }

    pub fn deserialize<'d, D: Deserializer<'d>>(from: D) -> Result<Vec<(String, Text)>, D::Error> {
        let slots = Vec::<(String, String, Option<String>)>::deserialize(from)?;
        Ok(slots
            .into_iter()
            .map(|(name, fields, printed)| (name, Text { fields, printed }))
            .collect())
    }
}

/// One part of a value that differs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// From the argument's name, or `return`, down to the field: `self.items[2].price`.
    pub path: String,
    /// The base version's value there, shortened where it is long.
    pub base: String,
    /// The new version's.
    pub new: String,
    /// The same difference, in the terms in which the types print themselves.
    #[doc(hidden)]
    pub printed: Option<Box<Difference>>,
    /// More of both values, where they were shortened.
    #[doc(hidden)]
    pub long: Option<Box<[String; 2]>>,
    /// A hash of the new value before it was shortened.
    #[serde(skip)]
    pub(crate) whole: u64,
}

impl Difference {
    /// Whether the base panicked where the new version does not.
    pub(crate) fn is_end_of_panic(&self) -> bool {
        self.base == Reading::Ending(Ending::Panicked).to_string()
    }

    pub(crate) fn all(changes: &[Change<'_>]) -> Vec<Difference> {
        let shown = |change: &Change<'_>| {
            let mut texts = change.sides.each_ref().map(Reading::to_string);
            let outer = change.around.as_deref().unwrap_or(change);
            let printed = outer.sides.each_ref().map(|side| format!("{side:#}"));
            let printed = (printed != texts && printed[0] != printed[1])
                .then(|| Box::new(Difference::new(&outer.path, &printed)));
            if texts[0] == texts[1] {
                for (text, side) in texts.iter_mut().zip(&change.sides) {
                    *text += &format!(
                        " <with hash {:08x}>",
                        digest(format!("{side:?}").as_bytes()) as u32
                    );
                }
            }
            Difference {
                printed,
                whole: change.sides[NEW].digest(),
                ..Difference::new(&change.path, &texts)
            }
        };
        changes.iter().map(shown).collect()
    }

    /// Of two texts.
    #[doc(hidden)]
    pub fn new(path: &str, texts: &[String; 2]) -> Difference {
        let [short, long] =
            [SHOWN_LENGTH, WHOLE_LENGTH].map(|width| excerpts([&texts[0], &texts[1]], width));
        let long = (long != short).then(|| Box::new(long));
        let [base, new] = short;
        Difference { path: path.to_owned(), base, new, printed: None, long, whole: 0 }
    }

    /// `all` in `form`. Several fields may differ in one value that prints itself.
    #[doc(hidden)]
    pub fn in_form(all: &[Difference], form: Form) -> Vec<&Difference> {
        let mut shown =
            Vec::from_iter(all.iter().map(|each| {
                each.printed.as_deref().filter(|_| form == Form::Printed).unwrap_or(each)
            }));
        shown.dedup();
        shown
    }
}

/// At most `width` bytes of each of two texts, around the place where they first differ.
pub fn excerpts(texts: [&str; 2], width: usize) -> [String; 2] {
    let common = texts[0].bytes().zip(texts[1].bytes()).take_while(|(a, b)| a == b).count();
    let fits = texts.iter().all(|text| text.len() <= width);
    let start = match fits || common < width / 2 {
        true => 0,
        false => texts[0].floor_char_boundary(common - width / 4),
    };
    texts.map(|text| {
        let end = text.floor_char_boundary(start + width);
        let dots = |is_cut: bool| if is_cut { "…" } else { "" };
        format!("{}{}{}", dots(start > 0), &text[start..end], dots(end < text.len()))
    })
}

/// At most `width` bytes of `text`.
pub fn shortened(text: &str, width: usize) -> String {
    match text.floor_char_boundary(width) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_values_are_shown_where_they_first_differ() {
        let around = |middle| format!("{0}{middle}{0}", "é".repeat(50_000));
        let Difference { base, new, long, .. } =
            Difference::new("", &[around("left"), around("right")]);
        assert!(base.contains("left") && new.contains("right"));
        assert!(base.starts_with('…') && base.ends_with('…') && base.len() < SHOWN_LENGTH + 10);
        assert!(long.is_some_and(|long| long[0].contains("left") && long[0].len() > WHOLE_LENGTH));
    }

    #[test]
    fn values_with_one_text_are_told_apart() {
        let sides = [b"\xfe", b"\xff"].map(|bytes| Reading::Value(Value::leaf(Node::Text(bytes))));
        let shown = Difference::all(&[Change::new("return", sides)]).remove(0);
        assert_ne!(shown.base, shown.new);
    }
}
