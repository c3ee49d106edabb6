//! Fills in a template of HTML.

use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value, context};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// What stays readable in an address.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b':').remove(b'_').remove(b'-').remove(b'.');

/// Every value is escaped. The templates are part of this program, and its tests render them.
pub(crate) fn render(template: &str, own: Value) -> String {
    let mut engine = Environment::new();
    engine.set_auto_escape_callback(|_| AutoEscape::Html);
    engine.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    engine.set_trim_blocks(true);
    engine.set_lstrip_blocks(true);
    engine.set_keep_trailing_newline(true);
    engine.add_filter("printable", |text: &str| value_spectra_compare::internal::printable(text));
    engine.add_filter("segment", |text: &str| utf8_percent_encode(text, ESCAPED).to_string());
    let safe = |text: &str| Value::from_safe_string(text.to_owned());
    let context = context! {
        style => safe(include_str!("templates/page.css")),
        script => safe(concat!(include_str!("templates/tree.js"), include_str!("templates/view.js"), include_str!("templates/page.js"))),
        ..own
    };
    let page = [include_str!("templates/head.html"), template, include_str!("templates/foot.html")]
        .concat();
    engine
        .render_str(&page, context)
        .unwrap_or_else(|error| panic!("a template is wrong: {error:#}"))
}
