//! The two catalogs go in. A [`CodeChange`] comes out: which function is which, which were edited,
//! and what else differs. Every later stage asks it, and none decides for itself what has changed.

mod adapted;
mod causes;
mod functions;
mod untraced;

pub(crate) use functions::{CodeChange, FunctionId};
