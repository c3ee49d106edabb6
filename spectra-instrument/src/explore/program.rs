//! The script that runs a program of the workspace, and looks at all that it leaves.

use super::constants::{Constant, Kind};
use super::script::{Piece, Script, Slot, Statement, around, code};

const MAX_FILES: usize = 6;
const MAX_VARIABLES: usize = 4;

/// What a test needs to run the program. It leaves out what differs between any two versions or runs: the
/// folder, the version's number, and the words and place of a panic.
const HELPERS: &str = r#"fn fresh_folder() -> std::path::PathBuf {
    let own = (std::process::id(), std::thread::current().id());
    let folder = std::env::temp_dir().join(format!("explored{own:?}").replace(['(', ')', ',', ' '], "-"));
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(folder.join("files")).unwrap();
    folder.join("files")
}
fn write(path: std::path::PathBuf, content: impl AsRef<[u8]>) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}
fn read(path: &std::path::Path, name: String) -> Vec<(String, String)> {
    let Ok(entries) = path.read_dir() else {
        return vec![(name, std::fs::read(path).unwrap_or_default().escape_ascii().to_string())];
    };
    let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name()));
    names.sort();
    names.iter().flat_map(|own| read(&path.join(own), format!("{name}/{}", own.to_string_lossy()))).collect()
}
fn run(command: &mut std::process::Command, folder: &std::path::Path, input: impl AsRef<[u8]>) -> Ran {
    write(folder.with_file_name("input"), input);
    let input = std::fs::File::open(folder.with_file_name("input")).unwrap();
    let output = command.current_dir(folder).stdin(input).output().unwrap();
    let text = |bytes: &[u8]| {
        let text = String::from_utf8_lossy(bytes).replace(folder.to_str().unwrap(), ".");
        let text = text.replace(command.get_program().to_str().unwrap(), "PROGRAM");
        text.replace(env!("CARGO_PKG_VERSION"), "VERSION").split("thread '").next().unwrap().to_owned()
    };
    let files = read(folder, ".".to_owned());
    _ = std::fs::remove_dir_all(folder.parent().unwrap());
    Ran { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr), files }
}
struct Ran { code: Option<i32>, stdout: String, stderr: String, files: Vec<(String, String)> }
"#;

/// A statement that is left out unless a search turns it on, and the two slots in it.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Setting {
    pub choice: u32,
    /// The way in which it is not left out.
    pub way: u32,
    pub name: u32,
    pub value: u32,
}

/// The numbers of the pieces of a program's script.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct ProgramHoles {
    pub files: Vec<Setting>,
    pub variables: Vec<Setting>,
    pub arguments: u32,
    pub input: u32,
}

/// The script for the binary target with this name. It only works in an integration test of that package.
pub fn program(name: &str) -> (Script, ProgramHoles) {
    let mut script = Script::default();
    let statement = |pieces| Statement { pieces, declares: vec![] };
    let mut statements = vec![
        statement(code("let folder = fresh_folder();")),
        statement(code(format!(
            "let mut command = std::process::Command::new(env!(\"CARGO_BIN_EXE_{name}\"));"
        ))),
    ];
    let mut setting = |[open, between]: [&str; 2], kind| {
        let [name, value] = [Kind::Name, kind].map(|kind| slot(&mut script, kind));
        let pieces = [around(open, name.1, between), value.1, code(");")].concat();
        let Piece::Choice(choice) = script.optional(pieces, false) else { unreachable!() };
        let setting =
            Setting { choice: choice.number, way: choice.ways[1].0, name: name.0, value: value.0 };
        statements.push(statement(vec![Piece::Choice(choice)]));
        setting
    };
    let files =
        (0..MAX_FILES).map(|_| setting(["write(folder.join(", "), "], Kind::Content)).collect();
    let variables =
        (0..MAX_VARIABLES).map(|_| setting(["command.env(", ", "], Kind::Text)).collect();
    let [arguments, input] = [Kind::Argument, Kind::Content].map(|kind| slot(&mut script, kind));
    statements.push(statement(around("let arguments: &[&str] = ", arguments.1, ";")));
    statements.push(statement(around(
        "let ran = run(command.args(arguments), &folder, ",
        input.1,
        ");",
    )));
    for part in ["stdout", "stderr", "code", "files"] {
        let observation = Piece::Observe(script.number(), code(format!("ran.{part}")));
        let pieces = [vec![observation], code(";")].concat();
        statements.push(statement(vec![script.optional(pieces, true)]));
    }
    (script.statements, script.helpers) = (statements, HELPERS.to_owned());
    (script, ProgramHoles { files, variables, arguments: arguments.0, input: input.0 })
}

/// An empty literal, and its number.
fn slot(script: &mut Script, kind: Kind) -> (u32, Vec<Piece>) {
    let (usual, written) = match kind {
        Kind::Argument => (Constant::List(vec![]), "[]"),
        Kind::Name => (Constant::Bytes("a".into()), "\"a\""),
        _ => (Constant::Bytes(vec![]), "\"\""),
    };
    let (number, written) = (script.number(), written.to_owned());
    (
        number,
        vec![Piece::Slot(Slot {
            number,
            kind,
            usual,
            written,
            suffix: String::new(),
            is_owned: false,
        })],
    )
}
