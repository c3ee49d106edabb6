//! Candidates and their ranks go in. What a reader needs comes out, as data that no longer borrows
//! from the trees: each [`Root`] with its evidence, and the [`Comparison`] of a whole suite.
//!
//! Values become text here, and are shortened, as [`Difference`] promises its users.

mod comparison;
mod difference;
mod evidence;
#[cfg(feature = "outputs")]
mod outputs;
mod package;
mod panic;
mod root;
mod rows;
mod single;
mod suite;
mod test;
mod text;
mod view;

pub use comparison::{Comparison, EditedLines, Explored, Place, Totals};
pub use difference::Difference;
pub(crate) use evidence::Explained;
#[cfg(feature = "outputs")]
pub use outputs::Outputs;
pub use package::{Crossing, Upgrade};
pub use panic::Panic;
pub use root::{Certainty, Clue, Edit, Reproducer, Root, Seen, Stretch};
pub use rows::{Content, Fold, Folding, Mark, Row, Shown, Values, rows_of};
pub use single::{Answer, Question, answer};
pub(crate) use suite::suite;
pub use test::{Group, Test, TestComparison};
pub use text::{Line, printable, short};
pub(crate) use view::view;
