
// The first letters keep them all passing in the usual order.
#[test] fn a_finds_a_lease_left() { assert!(planted::leases() < 2) }
#[test] fn a_finds_no_lock() { assert!(!planted::is_locked()) }
#[test] fn y_is_lenient() { planted::set_strict(false) }
#[test] fn z_is_strict() { planted::set_strict(true) }
#[test] fn z_leases() { planted::lease() }
#[test] fn z_leases_again() { planted::lease() }
#[test] fn z_locks() { planted::lock() }
#[test] fn z_needs_warmth() { assert!(planted::is_warm()) }
