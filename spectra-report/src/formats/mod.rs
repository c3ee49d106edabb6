//! The model of a report goes in, and one format comes out. Each escapes what it writes.

pub(crate) mod annotations;
pub(crate) mod html;
pub(crate) mod human;
pub(crate) mod json;
pub(crate) mod junit;
pub(crate) mod markdown;
pub(crate) mod markup;
pub(crate) mod packed;
pub(crate) mod page;
pub(crate) mod sarif;
pub(crate) mod trees;
