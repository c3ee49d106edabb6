//! Hints for the optimiser.

/// Moves a branch out of the way of the shortest path, on which a taken jump is a large share of the
/// cost. `std::hint::cold_path` would ask for a newer compiler than the user may have.
#[cold]
#[inline]
pub fn aside() {}
