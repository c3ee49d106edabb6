//! Which tests may be varied. A private function relies on what its callers give it, so other
//! arguments from a unit test say nothing about what a user can see.

use crate::diff::Pass;
use crate::edits::has_word;
use value_spectra::internal::{CaseId, Function};
use value_spectra_instrument::explore::{Home, Private, Script};

/// How far inside its crate a test reaches. Greater is further.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Access {
    /// Another crate could do the same.
    Public,
    /// It uses private code, but goes past no caller of that.
    Private,
    /// It calls a private function of a library, which the product calls too.
    PastCallers,
}

/// `called` has the functions that ran under the test, and `private` is of its package's library.
pub(super) fn access(
    pass: &Pass,
    (test, script, home): (&CaseId, &Script, &Home),
    called: &[&Function],
    private: &Private,
) -> Access {
    match &*test.kind {
        "test" => return Access::Public,
        "lib" => {}
        _ => return Access::Private,
    }
    let code = code(pass, script, home, called);
    let ran = Vec::from_iter(called.iter().map(|each| &*each.path));
    let named = Vec::from_iter(code.iter().flat_map(|code| private.called_by(code, &ran)));
    let has_caller = |path: &&str| {
        let name = path.rsplit("::").next().unwrap_or(path);
        let mut product = pass.new.catalog.functions.iter().filter(|each| each.is_product());
        product.any(|each| each.path != *path && has_word(&each.source, name))
    };
    if named.iter().any(has_caller) {
        Access::PastCallers
    } else if !named.is_empty() || code.iter().any(|code| private.has_data_in(code)) {
        Access::Private
    } else {
        Access::Public
    }
}

/// The test with the helpers and macros of its module, and each helper that it calls elsewhere.
fn code(pass: &Pass, script: &Script, home: &Home, called: &[&Function]) -> Vec<String> {
    let own = home.settle("own", &script.driver("own").0, false);
    // The tests of a module share its imports, whether or not they use them.
    let is_import = |line: &&str| line.trim_start().starts_with("use ") && line.ends_with(';');
    let own = Vec::from_iter(own.lines().filter(|line| !is_import(line))).join("\n");
    let helpers = called.iter().filter(|each| each.is_test && each.parent.is_none());
    let text = |helper: &&Function| {
        let text = pass.versions[1].text(&pass.new.sources.get(&helper.file)?.path)?;
        let lines = text.lines().take(helper.last_line as usize);
        Some(Vec::from_iter(lines.skip(helper.line.saturating_sub(1) as usize)).join("\n"))
    };
    helpers.filter_map(text).chain([own]).collect()
}
