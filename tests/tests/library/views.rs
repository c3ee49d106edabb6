use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::sync::{Arc, LazyLock, Mutex};
use value_spectra::{Capture, record, spectra};

/// How a value of a type is recorded.
macro_rules! seen {
    ($value:expr => $type:ty) => {{
        #[spectra]
        fn take(_value: &$type) {}
        let value: $type = $value;
        record(|| take(&value)).1.trace()[0].entry("_value").unwrap().to_owned()
    }};
}

#[derive(Debug)]
struct OnlyDebug(#[allow(dead_code)] u8);
struct Nothing;

#[derive(Capture)]
struct Account<T> {
    id: T,
    #[spectra(skip)]
    #[allow(dead_code)]
    pin: u32,
    #[spectra(with = String::len)]
    notes: String,
    extra: (OnlyDebug,),
    state: State,
}

#[derive(Capture)]
enum State {
    Open { days: i8 },
    Closed(Nothing),
}

#[test]
fn the_derive_skips_converts_and_falls_back() {
    let account = Account {
        id: 'a',
        pin: 1234,
        notes: "four".into(),
        extra: (OnlyDebug(1),),
        state: State::Open { days: -3 },
    };
    assert_eq!(
        seen!(account => Account<char>),
        "Account { id: 'a', pin: _, notes: 4, extra: (OnlyDebug(1),), state: Open { days: -3 } }"
    );
    assert_eq!(seen!(State::Closed(Nothing) => State), "Closed(<library::views::Nothing>)");
}

#[test]
fn unordered_collections_are_sorted() {
    let map = (0..4).rev().map(|n| (n, (0..n).collect())).collect();
    assert_eq!(seen!(map => HashMap<u8, HashSet<u8>>), "{0: {}, 1: {0}, 2: {0, 1}, 3: {0, 1, 2}}");
}

#[test]
fn a_cycle_ends_and_a_lazy_value_stays_lazy() {
    #[derive(Capture, Default)]
    struct Ring(RefCell<Option<Rc<Ring>>>);
    let ring = Rc::new(Ring::default());
    ring.0.replace(Some(ring.clone()));
    assert_eq!(seen!(ring => Rc<Ring>), "Ring(Some(<shared>))");
    assert_eq!(seen!(LazyLock::new(|| unreachable!()) => LazyLock<u8>), "_");
}

#[test]
fn a_long_list_of_locks_is_read_on_a_small_stack() {
    #[derive(Capture)]
    struct Node(Option<Arc<Mutex<Node>>>, u32);
    let nodes: Vec<_> = (0..2000).map(|n| Arc::new(Mutex::new(Node(None, n)))).collect();
    nodes.windows(2).for_each(|pair| pair[0].lock().unwrap().0 = Some(pair[1].clone()));
    let head = nodes[0].clone();
    let text = std::thread::Builder::new()
        .stack_size(128 << 10)
        .spawn(|| seen!(head => Arc<Mutex<Node>>))
        .unwrap()
        .join()
        .unwrap();
    let expected = (0..1999)
        .rev()
        .fold("Node(None, 1999)".to_owned(), |inner, n| format!("Node(Some({inner}), {n})"));
    assert_eq!(text, expected);
    assert!(nodes.iter().all(|node| node.try_lock().is_ok()));
}

#[test]
fn a_panicking_debug_or_conversion_does_not_fail_the_call() {
    struct Explosive;
    impl std::fmt::Debug for Explosive {
        fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            panic!("not printable")
        }
    }
    fn explode(_: &u8) -> u8 {
        panic!("not convertible")
    }
    #[derive(Capture)]
    struct Converted(#[spectra(with = explode)] u8);
    assert!(seen!(Explosive => Explosive).ends_with("Explosive>"));
    assert_eq!(seen!(Converted(1) => Converted), "Converted(<skipped>)");
}

type Nested = Vec<(i128, u64, Option<String>, BTreeMap<i32, Vec<f64>>)>;

proptest::proptest! {
    #![proptest_config(crate::format::seeded())]

    #[test]
    fn std_values_read_as_their_debug_text(nested in proptest::collection::vec(
        (proptest::num::i128::ANY, (0..64u32, proptest::num::u64::ANY), proptest::option::of("\\PC{0,8}"),
         proptest::collection::btree_map(proptest::num::i32::ANY, proptest::collection::vec(proptest::num::f64::ANY, 0..3), 0..3)), 0..4)
    ) {
        let nested: Nested = nested.into_iter().map(|(a, (shift, b), c, d)| (a, b >> shift, c, d)).collect();
        let expected = format!("{nested:?}");
        proptest::prop_assert_eq!(seen!(nested => Nested), expected);
    }
}
