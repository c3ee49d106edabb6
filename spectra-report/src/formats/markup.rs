//! Fills in a template of HTML.

use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};

/// Every value is escaped. The templates are part of this program, and its tests render them.
pub(crate) fn render(template: &str, context: Value) -> String {
    let mut engine = Environment::new();
    engine.set_auto_escape_callback(|_| AutoEscape::Html);
    engine.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    engine.set_trim_blocks(true);
    engine.set_lstrip_blocks(true);
    engine.set_keep_trailing_newline(true);
    engine.add_filter("printable", |text: &str| value_spectra_compare::internal::printable(text));
    engine
        .render_str(template, context)
        .unwrap_or_else(|error| panic!("a template is wrong: {error:#}"))
}
