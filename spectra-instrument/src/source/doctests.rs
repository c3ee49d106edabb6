//! Finds the doctests in the doc comments of a file.

/// A block of code that rustdoc runs.
pub struct Doctest {
    /// That of its opening fence, counted from one.
    pub line: usize,
    /// What follows that fence, such as `should_panic`.
    pub tags: Vec<String>,
    /// The lines between the fences, hidden ones included.
    pub lines: Vec<String>,
}

impl Doctest {
    /// Those of `source`, but for any that is only compiled.
    pub fn all_in(source: &str) -> Vec<Doctest> {
        let (mut all, mut open) = (Vec::new(), None::<Doctest>);
        for (line, text) in (1..).zip(source.lines().map(str::trim_start)) {
            let Some(text) = text.strip_prefix("///").or(text.strip_prefix("//!")) else {
                continue;
            };
            match (text.trim_start().strip_prefix("```"), &mut open) {
                (Some(_), Some(_)) => all.extend(open.take().filter(Doctest::is_run)),
                (Some(tags), None) => {
                    let tags = tags.split([',', ' ', '`']).filter(|tag| !tag.is_empty());
                    let tags = tags.map(str::to_owned).collect();
                    open = Some(Doctest { line, tags, lines: vec![] });
                }
                (None, Some(own)) => own.lines.push(text.strip_prefix(' ').unwrap_or(text).into()),
                (None, None) => {}
            }
        }
        all
    }

    fn is_run(&self) -> bool {
        let is_harmless =
            |tag: &String| tag == "rust" || tag == "should_panic" || tag.starts_with("edition");
        self.tags.iter().all(is_harmless)
    }

    /// Whether both have the same code, in any layout.
    pub fn is_same_as(&self, other: &Doctest) -> bool {
        let code = |own: &Doctest| own.lines.concat().replace(char::is_whitespace, "");
        self.tags == other.tags && code(self) == code(other)
    }

    /// An item with this `name` that has a copy of it, and that only rustdoc sees.
    pub fn as_item(&self, name: &str) -> String {
        let code = String::from_iter(self.lines.iter().map(|line| format!("/// {line}\n")));
        format!("/// ```{}\n{code}/// ```\n#[cfg(doctest)]\nmod {name} {{}}\n", self.tags.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "
        //! ```text
        //! prose
        //! ```
        /// ```no_run
        /// serve();
        /// ```
        /// ``` rust, should_panic
        /// # use app::half;
        /// half(1);
        /// ```
        fn half() {}";

    #[test]
    fn only_the_blocks_that_run_are_found_and_a_copy_is_the_same() {
        for source in [SOURCE.to_owned(), SOURCE.replace('\n', "\r\n")] {
            let [found] = &Doctest::all_in(&source)[..] else { panic!("one block runs") };
            assert_eq!(
                (found.line, found.lines.join("|")),
                (8, "# use app::half;|half(1);".into())
            );
            assert!(Doctest::all_in(&found.as_item("copy"))[0].is_same_as(found));
            let is_same = |to| Doctest::all_in(&source.replace("half(1)", to))[0].is_same_as(found);
            assert_eq!(["half( 1 )", "half(3)"].map(is_same), [true, false]);
        }
    }
}
