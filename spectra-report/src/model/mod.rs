//! A comparison goes in, and what every format says of it comes out: findings, lists and a summary.

pub(crate) mod findings;
pub(crate) mod intent;
pub(crate) mod listing;
pub(crate) mod lists;
pub(crate) mod marks;
pub(crate) mod report;
pub(crate) mod review;
pub(crate) mod spread;
pub(crate) mod summary;
