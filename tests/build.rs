//! Copies the hazard crates with `#[spectra]` on every function, and each test under `record`.

use std::path::Path;
use std::{env, fs};

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=fixtures/hazards");
    for name in ["signatures", "values"] {
        let copy = Path::new(&env::var_os("OUT_DIR").unwrap()).join(name);
        fs::create_dir_all(&copy)?;
        for file in fs::read_dir(format!("fixtures/hazards/{name}/src"))? {
            let file = file?;
            fs::write(copy.join(file.file_name()), annotated(&fs::read_to_string(file.path())?))?;
        }
    }
    Ok(())
}

/// Every line stays where it is, since one hazard checks `line!()`.
fn annotated(source: &str) -> String {
    let mut in_test = false;
    let mut annotate = |line: &str| {
        let is_item =
            ["pub fn", "pub async", "pub const", "pub unsafe", "pub extern", "impl", "pub trait"]
                .iter()
                .any(|start| line.starts_with(start));
        in_test |= line == "#[test]";
        match line {
            "#![deny(warnings)]" => String::new(),
            "}" if std::mem::take(&mut in_test) => "}); }".to_owned(),
            _ if in_test && line.starts_with("fn ") => {
                format!("{line} ::value_spectra::record(|| {{")
            }
            _ if is_item || line.contains("pub fn $") => {
                format!("#[::value_spectra::spectra] {line}")
            }
            _ => line.to_owned(),
        }
    };
    source.lines().map(|line| annotate(line) + "\n").collect()
}
