
pub mod planted {
    use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

    static IS_STRICT: AtomicBool = AtomicBool::new(false);
    static IS_WARM: AtomicBool = AtomicBool::new(false);
    static LEASES: AtomicU32 = AtomicU32::new(0);

    pub fn set_strict(is_strict: bool) { IS_STRICT.store(is_strict, SeqCst) }
    pub fn refuse_if_strict() { assert!(!IS_STRICT.load(SeqCst)) }
    pub fn warm() { IS_WARM.store(true, SeqCst) }
    pub fn is_warm() -> bool { IS_WARM.load(SeqCst) }
    pub fn lease() { LEASES.fetch_add(1, SeqCst); }
    pub fn leases() -> u32 { LEASES.load(SeqCst) }
    pub fn lock() { std::fs::write("planted.lock", "").unwrap() }
    pub fn is_locked() -> bool { std::path::Path::new("planted.lock").exists() }
}
