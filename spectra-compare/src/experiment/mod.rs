//! A test's runs on the base and on a mixed version go in. What the mixture shows comes out: whether
//! a [`Symptom`] is gone, or the [`Trace`] of one function's statements.

mod symptom;
mod trace;

pub use symptom::Symptom;
pub(crate) use symptom::{Divergence, is_cured, partner};
pub(crate) use trace::{Traced, trace};
