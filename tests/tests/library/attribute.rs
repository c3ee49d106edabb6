use crate::trace;
use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering};
use value_spectra::{Capture, record, spectra};

#[derive(Capture)]
struct Counter {
    total: u32,
}

#[spectra]
impl Counter {
    fn add(&mut self, n: u32) {
        self.total += n;
    }

    #[spectra(skip(secret), name = "sign")]
    fn signed(&self, secret: &str, salt: u32) -> u32 {
        self.total + salt + secret.len() as u32
    }

    fn reset(&mut self) {
        let this = self;
        this.total = 0;
    }

    fn total_mut(&mut self) -> &mut u32 {
        &mut self.total
    }
}

#[test]
fn records_mutable_arguments_at_exit() {
    let mut counter = Counter { total: 1 };
    assert_eq!(
        trace(|| counter.add(2)),
        ["add(entry(Counter { total: 1 }, 2), exit(Counter { total: 3 }, 2, ()))"]
    );
    assert_eq!(
        trace(|| counter.reset()),
        ["reset(entry(Counter { total: 3 }), exit(Counter { total: 0 }, ()))"]
    );
    assert_eq!(record(|| *counter.total_mut()).1.trace()[0].exit("return"), Some("0"));
}

#[test]
fn a_method_has_its_own_options() {
    let execution = &record(|| Counter { total: 1 }.signed("key", 5)).1.trace()[0];
    assert_eq!(execution.function(), "library::attribute::Counter::sign");
    assert_eq!(
        (execution.entry("secret"), execution.entry("salt"), execution.exit("return")),
        (Some("_"), Some("5"), Some("9"))
    );
}

#[test]
fn records_globals_at_entry_and_exit() {
    static ISSUED: AtomicU32 = AtomicU32::new(7);
    thread_local!(static LAST: Cell<u32> = const { Cell::new(0) });
    #[spectra(skip_all, globals(ISSUED, LAST))]
    fn issue(step: u32) {
        LAST.set(ISSUED.fetch_add(step, Ordering::Relaxed));
    }
    assert_eq!(trace(|| issue(2)), ["issue(entry(_, 7, 0), exit(_, 9, 7, ()))"]);
}

#[test]
fn sees_each_way_out() {
    macro_rules! bail {
        ($text:literal) => {
            return Err($text.to_owned())
        };
    }
    #[spectra]
    fn parse(text: &str) -> Result<u8, String> {
        if text.is_empty() {
            return Ok(0);
        }
        let number: u8 = text.parse().map_err(|_| "bad")?;
        assert!(number != 13);
        Ok(number)
    }
    #[spectra]
    fn refuse() -> Result<u8, String> {
        bail!("no")
    }
    let recording = record(|| {
        (["", "x", "4", "13"].map(|text| std::panic::catch_unwind(|| parse(text)).ok()), refuse())
    })
    .1;
    let results: Vec<_> = recording
        .trace()
        .iter()
        .map(|execution| execution.exit("return").unwrap().to_owned())
        .collect();
    assert_eq!(results, ["Ok(0)", "Err(\"bad\")", "Ok(4)", "<panicked>", "Err(\"no\")"]);
}

#[spectra]
mod shapes {
    pub trait Area {
        fn side(&self) -> u32;
        fn area(&self) -> u32 {
            self.side() * self.side()
        }
    }

    impl Area for u32 {
        fn side(&self) -> u32 {
            *self
        }
    }

    #[allow(dead_code)]
    pub fn unused() {}
}

#[test]
fn a_module_covers_its_traits_and_impls_and_lists_what_never_ran() {
    let recording = record(|| shapes::Area::area(&3)).1;
    let functions: Vec<_> = recording
        .trace()
        .iter()
        .map(|execution| execution.function().replace("library::attribute::", ""))
        .collect();
    assert_eq!(
        functions,
        ["shapes::Area::area", "shapes::<u32 as Area>::side", "shapes::<u32 as Area>::side"]
    );
    let uncalled: Vec<_> =
        recording.uncalled().into_iter().filter(|path| path.contains("shapes")).collect();
    assert_eq!(uncalled, ["library::attribute::shapes::unused"]);
}

#[test]
fn a_reassigned_slice_is_still_the_callers_at_exit() {
    #[spectra]
    fn fill(mut bytes: &mut [u8]) {
        while let [first, rest @ ..] = bytes {
            *first = 1;
            bytes = rest;
        }
    }
    assert_eq!(trace(|| fill(&mut [0, 0])), ["fill(entry([0, 0]), exit([1, 1], ()))"]);
}

#[test]
fn counts_every_call_and_says_what_it_skipped() {
    #[spectra]
    fn first(items: &[u32]) -> u32 {
        items[0]
    }
    let long: Vec<u32> = (0..1000).collect();
    let calls = || (0..3000).map(|_| first(&long)).sum::<u32>();
    let (budgeted, whole) = (record(calls).1, value_spectra::record_exhaustive(calls).1);
    assert_eq!(
        (budgeted.count().values().sum::<u64>(), whole.hit().len(), whole.skipped()),
        (3000, 1, 0)
    );
    assert!(budgeted.skipped() > 2900);
}
