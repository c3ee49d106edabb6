//! Markdown tables, printed a row at a time.

pub fn heading(title: &str, columns: &[&str]) {
    println!("\n## {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn row(cells: impl IntoIterator<Item = String>) {
    println!("| {} |", Vec::from_iter(cells).join(" | "));
}

pub fn percent(part: f64, whole: usize) -> String {
    if whole == 0 { "n/a".to_owned() } else { format!("{:.0}%", 100.0 * part / whole as f64) }
}
