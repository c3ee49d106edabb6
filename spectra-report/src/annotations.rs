//! GitHub's workflow commands, which put each root on its line of a pull request.

use crate::{Report, lists};
use value_spectra_compare::Reach;
use value_spectra_compare::internal::printable;

/// One line for each finding. `workspace` leads from the repository's root to the workspace's.
pub fn annotations(report: &Report<'_>, workspace: &str) -> String {
    let roots = report.roots().map(|root| {
        let level = if root.reach == Reach::Observable { "error" } else { "warning" };
        let (file, title) = (
            property(&joined(workspace, &root.file)),
            property(&format!("{}: {}", root.reach, root.headline())),
        );
        format!(
            "::{level} file={file},line={},title={title}::{}\n",
            root.line,
            data(&lists::plain(&report.lines(root, false)))
        )
    });
    let tests = report.unexplained().map(lists::unexplained).map(|(headline, lines)| {
        format!(
            "::error title=spectra::{}\n",
            data(&format!("test {headline}\n{}", lists::plain(&lines)))
        )
    });
    roots.chain(tests).collect()
}

/// GitHub does not resolve `..`.
fn joined(workspace: &str, file: &str) -> String {
    let mut parts = Vec::new();
    for part in workspace.split('/').chain(file.split('/')).filter(|part| !part.is_empty()) {
        if part == ".." { _ = parts.pop() } else { parts.push(part) }
    }
    parts.join("/")
}

fn data(text: &str) -> String {
    text.trim_end().replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&printable(text)).replace(':', "%3A").replace(',', "%2C")
}
