//! Candidates and their ranks go in. What a reader needs comes out, as data that no longer borrows
//! from the trees: each [`Root`] with its evidence, and the [`Comparison`] of a whole suite.
//!
//! Values become text here, and are shortened, as [`Difference`] promises its users.

mod comparison;
mod difference;
mod evidence;
mod example;
mod intent;
mod lead;
mod line;
mod merge;
#[cfg(feature = "outputs")]
mod outputs;

mod panic;
mod ranking;
mod root;
mod rows;
mod single;
mod suite;
mod test;
mod test_comparison;
mod text;
mod view;

pub use comparison::{Comparison, DiffLine, EditedFile, EditedLines, Explored, Place, Totals};
pub use difference::{Difference, Form, Text, WHOLE_LENGTH, excerpts, shortened};
pub(crate) use evidence::Explained;
pub use example::Example;
pub use lead::Lead;
pub use line::{Line, printable, told_apart};
#[cfg(feature = "outputs")]
pub use outputs::Outputs;

pub use panic::Panic;
pub use root::{Certainty, Clue, Clutter, Edit, Reproducer, Root, Seen, Stretch, Upgrade};
pub use rows::{Content, Fold, Folding, Mark, Row, Shown, Values, Visitor, rows_of};
pub use single::{Answer, Question, answer, visit};
pub(crate) use suite::suite;
pub use test::{Doubt, Group, Test, Verdict};
pub use test_comparison::TestComparison;
pub use text::short;
pub(crate) use view::{view, walk};
