//! The right root where a refactoring leaves little that can be compared.

use spectra_tests::Repo;

/// A module, named for its situation. Each marker `[[base|refactored|faulty]]` has three readings.
struct Situation {
    name: &'static str,
    source: &'static str,
    /// The function at fault.
    root: &'static str,
}

/// A cursor whose state the refactoring hides behind a raw pointer.
const CURSOR: &str = r#"
    pub struct Cursor { [[rest: &'static [u8]|at: *const u8|at: *const u8]] }
    impl Cursor {
        fn new(text: &'static str) -> Cursor { Cursor { [[rest: text.as_bytes()|at: text.as_ptr()|at: text.as_ptr()]] } }
        fn peek(&self) -> u8 { [[self.rest[0] |unsafe { *self.at }|unsafe { *self.at }]] }
        fn advance(&mut self, n: usize) { [[self.rest = &self.rest[n..] |self.at = self.at.wrapping_add(n)|self.at = self.at.wrapping_add(n)]] }
    }"#;

const SITUATIONS: [Situation; 12] = [
    Situation {
        name: "lost_effect",
        source: r#"CURSOR
            fn version(cursor: &mut Cursor) -> u8 { let n = cursor.peek(); [[cursor.advance(1);|cursor.advance(1);|]] n }
            fn start() -> Cursor { Cursor::new("1x") }
            pub fn run() -> u8 { let mut cursor = [[Cursor::new("1x")|begin()|begin()]]; version(&mut cursor); cursor.peek() }
            [[|fn begin() -> Cursor { start() }|fn begin() -> Cursor { start() }]]"#,
        root: "version",
    },
    Situation {
        name: "idle_helper",
        source: r#"CURSOR
            pub fn run() -> bool { let mut cursor = Cursor::new("ab:"); cursor.advance(1); [[cursor.advance(1)|skip(&mut cursor)|skip(&mut cursor)]]; done(cursor) }
            fn done(cursor: Cursor) -> bool { b':' == [[cursor.rest[0] |unsafe { *cursor.at }|unsafe { *cursor.at }]] }
            [[|fn skip(cursor: &mut Cursor) { cursor.advance(1) }|fn skip(cursor: &mut Cursor) { cursor.peek(); }]]"#,
        root: "skip",
    },
    Situation {
        name: "rightly_idle_helper",
        source: r#"CURSOR
            fn is_word(cursor: &mut Cursor) -> bool { [[|skip(cursor);|skip(cursor);]] [[true|true|false]] }
            [[|fn skip(cursor: &mut Cursor) { if cursor.peek() == b' ' { cursor.advance(1) } }|fn skip(cursor: &mut Cursor) { if cursor.peek() == b' ' { cursor.advance(1) } }]]
            pub fn run() -> bool { is_word(&mut Cursor::new("ab")) }"#,
        root: "is_word",
    },
    Situation {
        name: "zero_step",
        source: r#"CURSOR
            fn word(cursor: &mut Cursor) { cursor.advance([[2|length("ab")|length("ab")]]) }
            [[|fn length(word: &str) -> usize { word.len() }|fn length(word: &str) -> usize { word.len() / 3 }]]
            pub fn run() -> u8 { let mut cursor = Cursor::new("ab:"); word(&mut cursor); cursor.peek() }"#,
        root: "length",
    },
    Situation {
        name: "dropped_call",
        source: r#"CURSOR
            fn path(cursor: &mut Cursor) -> &'static str { cursor.advance(2 * 3); "/index" }
            pub fn run() -> (&'static str, u8) {
                let mut cursor = Cursor::new("/index1"); [[|check(&mut cursor);|check(&mut cursor);]]
                ([[path(&mut cursor)|path(&mut cursor)|""]], cursor.peek())
            }
            [[|fn check(cursor: &mut Cursor) { cursor.advance(0) }|fn check(cursor: &mut Cursor) { cursor.advance(0) }]]"#,
        root: "run",
    },
    Situation {
        name: "new_argument",
        source: r#"
            pub struct Sum { [[total: u32||]] }
            impl Sum { fn add(&mut self, n: u32[[|, out: &mut u32|, out: &mut u32]]) { [[self.total += n|increase(n, out)|increase(n, out)]] } }
            [[|fn increase(n: u32, out: &mut u32) { *out += n }|fn increase(n: u32, out: &mut u32) { *out += n * 2 }]]
            pub fn run() -> u32 { [[let mut sum = Sum { total: 0 }; sum.add(70_000); sum.total|let mut out = 0; Sum {}.add(70_000, &mut out); out|let mut out = 0; Sum {}.add(70_000, &mut out); out]] }"#,
        root: "increase",
    },
    Situation {
        name: "mapped_error",
        source: r#"
            pub fn run() -> Result<u32, &'static str> { [[Ok(60)|unit("min").or(Err("unknown unit"))|unit("min").or(Err("unknown unit"))]] }
            [[|fn unit(name: &str) -> Result<u32, ()> { if name == "min" { Ok(60) } else { Err(()) } }|fn unit(name: &str) -> Result<u32, ()> { if name == "m" { Ok(60) } else { Err(()) } }]]"#,
        root: "unit",
    },
    Situation {
        name: "precondition",
        source: r#"
            pub fn run() -> usize { [[3|count(b"abc")|count(b"abc")]] }
            [[|fn count(text: &[u8]) -> usize { if text.len() >= 8 { block(text) } else { text.len() } }|fn count(text: &[u8]) -> usize { if text.len() < 8 { block(text) } else { text.len() } }]]
            [[|fn block(text: &[u8]) -> usize { 8 }|fn block(text: &[u8]) -> usize {
                assert!(text.len() >= 8);
                8
            }]]"#,
        root: "count",
    },
    Situation {
        name: "unrecorded_way",
        source: r#"
            fn operator(text: &str) -> &'static str { if text == "<" { [["less"|"less"|"exact"]] } else { "any" } }
            fn fill(all: &mut Vec<&str>) -> usize { all.spare_capacity_mut()[0].write(operator("<")); 1 }
            pub fn run() -> Vec<&'static str> { let mut all = Vec::with_capacity(1); let n = fill(&mut all); unsafe { all.set_len(n) }; all }"#,
        root: "operator",
    },
    Situation {
        name: "hidden_argument",
        source: r#"
            fn read(at: *const u8) -> u8 { unsafe { *at } }
            pub fn run() -> u8 { read([["ab"|"ab"|"ba"]].as_ptr()) }"#,
        root: "run",
    },
    Situation {
        name: "harmless_follower",
        source: r#"
            pub struct Page { text: String, at_line_start: bool, _sink: *const u8 }
            impl Page {
                fn write(&mut self, text: &str) { self.text += text; self.at_line_start = text.ends_with([['\n'|'\n'|'\r']]) }
                fn close(&mut self) { self.write([["</h"|"</"|"</"]]); self.text += [["1"|name()|name()]]; self.write(">\n") }
            }
            [[|fn name() -> &'static str { "h1" }|fn name() -> &'static str { "h1" }]]
            pub fn run() -> bool { let mut page = Page { text: String::new(), at_line_start: false, _sink: &0 }; page.close(); page.at_line_start }"#,
        root: "Page::write",
    },
    Situation {
        name: "made_unsteady",
        source: r#"
            pub fn run() -> u32 { 24 [[||+ std::process::id()]] }"#,
        root: "run",
    },
];

/// The library in which each marker has its reading number `version`.
fn library(situations: &[Situation], version: usize) -> String {
    let module = |Situation { name, source, .. }: &Situation| {
        let source = source.replace("CURSOR", CURSOR);
        let mut parts = source.split("[[");
        let start = parts.next().unwrap().to_owned();
        let text = parts.fold(start, |text, part| {
            let (readings, rest) = part.split_once("]]").unwrap();
            text + readings.split('|').nth(version).unwrap() + rest
        });
        format!("pub mod {name} {{ {text}\n#[test] fn runs() {{ _ = run(); }} }}\n")
    };
    situations.iter().map(module).collect()
}

#[test]
#[ignore = "it takes a minute, so `.ci/systems` runs it"]
fn the_refactoring_is_quiet_and_each_fault_is_named_first() {
    // A few at a time, so that the experiments have time enough on a busy machine.
    for situations in SITUATIONS.chunks(3) {
        let repo = Repo::library(&library(situations, 0));
        repo.write("src/lib.rs", &library(situations, 1)).diff(&[]).assert_quiet();
        let report = repo.write("src/lib.rs", &library(situations, 2)).diff(&[]).json();
        for Situation { name, root, .. } in situations {
            let mut roots = report["roots"].as_array().unwrap().iter();
            let first = roots.find(|root| root["tests"][0] == format!("{name}::runs"));
            let function = first.and_then(|root| root["function"].as_str());
            assert_eq!(function, Some(&*format!("app::{name}::{root}")), "{report}");
        }
    }
}

#[test]
fn a_fault_behind_an_impl_that_moved_to_another_type_has_a_root() {
    let library =
        |code: &str| format!("pub trait Initial {{ fn initial(&self) -> String; }}\n{code}");
    let base = library(
        "impl Initial for str { fn initial(&self) -> String { self.chars().take(1).collect() } }
        impl Initial for String { fn initial(&self) -> String { self[..].initial() } }",
    );
    let new = library(
        "impl<T: AsRef<str> + ?Sized> Initial for T {
            fn initial(&self) -> String { first(self.as_ref()) }
        }
        fn first(text: &str) -> String { text[..1].to_owned() }",
    );
    let repo = Repo::library(&base);
    let test = r#"use app::Initial;
        #[test] fn shows() {
            let initial = std::panic::catch_unwind(|| "école".initial());
            println!("{}", initial.is_ok());
        }"#;
    repo.write("tests/shows.rs", test).commit().write("src/lib.rs", &new);
    let report = repo.diff(&["--no-prove"]).json();
    assert_eq!(report["roots"][0]["function"], "app::first", "{report}");
}
