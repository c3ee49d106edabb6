//! Makes a script of a test or a doctest.

use super::holes::Maker;
use super::home::{Helper, Home, dedented, helpers, is_test};
use super::samples::Samples;
use super::script::{Piece, Script, Statement};
use super::tables;
use crate::slots;
use crate::source::{Doctest, with_syntax};
use crate::tokens::{conditions, has_attribute, last_name, mentions};
use std::collections::BTreeSet;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Item, ItemFn, Stmt};

/// The attributes that mean nothing to a copy of a test, but for those of its cases.
const LEFT_BEHIND: [&str; 7] = ["cfg", "cfg_attr", "doc", "ignore", "allow", "expect", "rstest"];

/// A test that can be varied.
pub struct Test {
    /// Its path from the file's module.
    pub path: String,
    /// The line of its name, unless a macro writes it.
    pub line: Option<u32>,
    /// What it does.
    pub script: Script,
    /// What it needs around it.
    pub home: Home,
}

/// Each test in `source`. `names` has the last segments of the tests that libtest lists, by which
/// those that a macro writes are known.
pub fn tests(source: &str, edition: u16, names: &BTreeSet<&str>, samples: &Samples) -> Vec<Test> {
    let mut collector = Collector { source, names, samples, found: vec![] };
    _ = with_syntax(source, edition, |file| collector.collect(&file.items, "", &Home::default()));
    collector.found
}

struct Collector<'c> {
    source: &'c str,
    names: &'c BTreeSet<&'c str>,
    samples: &'c Samples,
    found: Vec<Test>,
}

impl Collector<'_> {
    /// The paths of `items` start with `module`.
    fn collect(&mut self, items: &[Item], module: &str, outer: &Home) {
        let Collector { source, names, samples, .. } = *self;
        let levels: Vec<Vec<Helper>> =
            outer.levels.iter().cloned().chain([helpers(source, items)]).collect();
        let within = |attributes| {
            let own = conditions(attributes)
                .into_iter()
                .map(|condition| condition.to_string())
                .filter(|text| text != "test");
            Home {
                levels: levels.clone(),
                conditions: outer.conditions.iter().cloned().chain(own).collect(),
            }
        };
        for item in items {
            match item {
                Item::Mod(own) if let Some((_, inner)) = &own.content => {
                    self.collect(inner, &format!("{module}{}::", own.ident), &within(&own.attrs))
                }
                Item::Fn(test)
                    if is_test(&test.attrs) && !has_attribute(&test.attrs, &["should_panic"]) =>
                {
                    self.found.extend(script(Maker::new(source, samples), &[], test).map(
                        |script| Test {
                            path: format!("{module}{}", test.sig.ident),
                            line: Some(test.sig.ident.span().start().line as u32),
                            script,
                            home: within(&test.attrs),
                        },
                    ));
                }
                Item::Macro(call) if call.ident.is_none() => {
                    let test = |(name, script)| Test {
                        path: format!("{module}{name}"),
                        line: None,
                        script,
                        home: within(&call.attrs),
                    };
                    self.found.extend(
                        tables::rows(source, &call.mac, names, samples).into_iter().map(test),
                    );
                }
                _ => {}
            }
        }
    }
}

/// The text and the script of each doctest in `source` that is run and must pass.
pub fn doctests(source: &str, edition: u16, samples: &Samples) -> Vec<(String, Script)> {
    let passing = Doctest::all_in(source)
        .into_iter()
        .filter(|doctest| doctest.tags.iter().all(|tag| tag == "rust"));
    let blocks = passing.map(|Doctest { lines, .. }| {
        let code = lines.iter().filter(|line| line.trim() != "#" && !line.contains("#!["));
        String::from_iter(
            code.flat_map(|line| [line.trim_start().strip_prefix("# ").unwrap_or(line), "\n"]),
        )
    });
    let of_block = |block: String| {
        let result = if block.trim_end().ends_with("(())") {
            "-> Result<(), impl std::fmt::Debug>"
        } else {
            ""
        };
        let text = if block.contains("fn main(") {
            block
        } else {
            format!("fn main() {result} {{\n{block}}}")
        };
        let script = with_syntax(&text, edition, |file| {
            let (main, others): (Vec<_>, Vec<_>) = file
                .items
                .iter()
                .partition(|item| matches!(item, Item::Fn(own) if own.sig.ident == "main"));
            let Item::Fn(main) = main.first()? else { return None };
            script(Maker::new(&text, samples), &others, main)
        });
        Some((text, script.ok()??))
    };
    blocks.filter_map(of_block).collect()
}

/// Unsafe code may rely on its literals, so it is never varied.
fn script(mut maker: Maker<'_>, items: &[&Item], test: &ItemFn) -> Option<Script> {
    let (source, is_async) = (maker.source, test.sig.asyncness.is_some());
    if mentions(&test.block, "unsafe") {
        return None;
    }
    let is_kept = |attribute: &&syn::Attribute| {
        !LEFT_BEHIND.contains(&&*last_name(attribute.path()))
            && !tables::is_case(attribute)
            && (is_async || !attribute.path().is_ident("test"))
    };
    let kept = test.attrs.iter().filter(is_kept);
    maker.script.attributes =
        kept.map(|each| format!("{}\n", &source[each.span().byte_range()])).collect();
    maker.script.is_async = is_async;
    maker.script.statements = tables::parameters(&mut maker, test)?;
    let mut statements = Vec::from_iter(items.iter().map(|&item| Stmt::Item(item.clone())));
    statements.extend(test.block.stmts.iter().cloned());
    // With `#[test_case(1 => 2)]`, what the function returns is what is checked.
    let checked = statements.pop_if(|last| {
        matches!(last, Stmt::Expr(_, None))
            && has_attribute(&test.attrs, &["test_case"])
            && matches!(test.sig.output, syn::ReturnType::Type(..))
    });
    for statement in statements {
        let bytes = statement.span().byte_range();
        let mut pieces = maker.pieces(bytes.clone(), |maker| maker.visit_stmt(&statement));
        dedent(&mut pieces, &|code| dedented(source, bytes.clone(), code));
        let declared = if let Stmt::Local(local) = &statement {
            slots::of_pattern(&local.pat)
        } else {
            vec![]
        };
        maker.script.statements.push(Statement {
            pieces,
            declares: declared.into_iter().map(|slot| slot.name).collect(),
        });
    }
    if let Some(Stmt::Expr(value, _)) = &checked {
        let pieces = vec![maker.observation(value), Piece::Code(";".to_owned())];
        maker.script.statements.push(Statement { pieces, declares: vec![] });
    } else if let syn::ReturnType::Type(_, result) = &test.sig.output {
        maker.script.result = Some(source[result.span().byte_range()].to_owned());
    }
    Some(maker.script)
}

fn dedent(pieces: &mut [Piece], dedented: &dyn Fn(&str) -> String) {
    for piece in pieces {
        match piece {
            Piece::Code(code) => *code = dedented(code),
            Piece::Choice(choice) => {
                choice.ways.iter_mut().for_each(|way| dedent(&mut way.1, dedented))
            }
            Piece::Observe(_, value) => dedent(value, dedented),
            Piece::Slot(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::explore::{Samples, Script, Writing};

    fn shown(script: &Script) -> String {
        let writing = Writing {
            literal: &|_| Some("?".to_owned()),
            way: &|_| None,
            observation: &|_, value| format!("see({value})"),
        };
        syn::parse_file(&script.driver("name").0).unwrap();
        Vec::from_iter(script.statements.iter().map(|each| script.written(&each.pieces, &writing)))
            .join(" ")
    }

    fn tests(source: &str) -> Vec<super::Test> {
        let mut samples = Samples::default();
        samples.read(source, 2021);
        super::tests(source, 2021, &["one", "two"].into(), &samples)
    }

    fn all_shown(source: &str) -> Vec<String> {
        tests(source).iter().map(|test| shown(&test.script)).collect()
    }

    #[test]
    fn an_async_test_keeps_its_runtime_and_a_variant_can_be_any_other() {
        let source = "enum Mode { Fast, Slow, Own(u8) }
            #[ignore] #[tokio::test(start_paused = true)] async fn a() { run(Mode::Slow, Mode::Own(1)).await; }";
        let driver = tests(source)[0].script.driver("name").0.replace('\n', "");
        assert!(
            driver.contains("{ #[tokio::test(start_paused = true)]async fn script()"),
            "{driver}"
        );
        assert!(
            driver
                .contains("{ 1 => Mode::Slow, 2 => Mode::Fast, _ => unreachable!() }), Mode::Own("),
            "{driver}"
        );
    }

    #[test]
    fn the_cases_and_fixtures_of_a_test_become_its_locals() {
        let source = r#"
            #[rstest] #[case(1, "a")] #[case::long(2, "b")]
            fn a(shop: Shop, #[case] n: u8, #[case] text: &str, #[values(3, 4)] m: u8) { assert_eq!(f(n), text); }
            #[test_case(-5 => 25 ; "negative")] fn b(n: i8) -> i8 { square(n) }
            #[sqlx::test] async fn c(pool: Pool) {}"#;
        let expected = [
            "let (n, text): (u8, &str) = (?, ?); let shop: Shop = shop(); let m: u8 = ?; { see(f(n)); see(text); };",
            "let n: i8 = ?; see(square(n));",
        ];
        assert_eq!(all_shown(source), expected);
    }

    #[test]
    fn each_row_of_a_table_is_a_test_of_its_own() {
        let source = r#"check!(one, "a", 1); table! { Strict; one: ("b", 2), two: ("c", 3) } other!(three, 4);"#;
        let expected = [
            "check!(one, ?, ?); one();",
            "table! { Strict; one: (?, ?), }; one();",
            "table! { Strict; two: (?, ?) }; two();",
        ];
        assert_eq!(all_shown(source), expected);
    }

    #[test]
    fn inputs_become_holes_and_expected_values_go() {
        let source = r#"mod t { use super::*; fn help() {} fn other() {} #[test] fn a() {
            let n = f(-1, &[2, 3], [0; 4]).expect("why"); help();
            assert_eq!(g(n, "x"), Some(5)); println!("{}", match n { 6 => 7.0 });
        } }"#;
        let super::Test { script, home, .. } = &tests(source)[0];
        assert_eq!(
            shown(script),
            r#"let n = f(?, &?, [?; 4]).expect("why"); help(); see(g(n, ?)); see(format!("{}", match n { 6 => ? }));"#
        );
        let settled = home.settle("m", "fn b() { help() }", false);
        assert!(settled.contains("fn help") && !settled.contains("other"), "{settled}");
    }

    #[test]
    fn an_empty_list_may_be_filled_only_where_it_is_an_argument() {
        let source = "#[test] fn a() { let mut out = vec![]; sum(&[], vec![ ], &mut out); }";
        let script = &tests(source)[0].script;
        assert_eq!(shown(script), "let mut out = vec![]; sum(&[], vec![ ], &mut out);");
        let driver = script.driver("name").0;
        assert_eq!(
            ["[1])", "[\"a\"])", ".leak()"].map(|each| driver.matches(each).count()),
            [2; 3]
        );
    }

    #[test]
    fn only_safe_doctests_that_run_are_taken() {
        let source = "/// ```\n/// # let a = 1;\n/// assert!(f(a) == 2);\n/// ```\n/// ```no_run\n/// g(3);\n/// ```\n/// ```\n/// unsafe { h(4) };\n/// ```";
        assert_eq!(
            Vec::from_iter(
                super::doctests(source, 2021, &Samples::default())
                    .iter()
                    .map(|each| shown(&each.1))
            ),
            ["let a = ?; see(f(a));"]
        );
    }
}
