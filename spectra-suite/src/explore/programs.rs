//! Gives each program its first inputs: the ways in which its tests start it, the commands in its README,
//! and those that its `--help` lists. Each becomes a seed of its own, with the program's script.

use super::corpus::PATIENT_TIME;
use super::library::{package_folder, roots};
use super::rig::Rig;
use super::seed::Seed;
use super::seeds::Seeds;
use crate::diff::Pass;
use crate::edits::{Part, words};
use std::collections::BTreeSet;
use value_spectra::internal::batch::{Batch, Literal, Start, Varied};
use value_spectra_instrument::explore::{ProgramHoles, Setting};
use value_spectra_runner::{Result, in_parallel};

/// So many starts are taken from one test, and so many commands from a README or a help text.
const STARTS_OF_A_TEST: usize = 3;
const MAX_COMMANDS: usize = 12;
const SAMPLE_FILE: &str = "input.txt";

pub(super) fn add_starts(
    rig: &mut Rig,
    seeds: &mut Seeds,
    pass: &Pass,
    parts: &[Part],
    jobs: usize,
) -> Result<()> {
    let watched = in_parallel(&seeds.starters, jobs, |test| rig.starts(test))?;
    let watched =
        Vec::from_iter(watched.iter().flat_map(|all| all.iter().rev().take(STARTS_OF_A_TEST)));
    let edited = parts.iter().flat_map(|part| words(&part.source.lexed.text[part.bytes.clone()]));
    let edited = BTreeSet::from_iter(edited.map(str::to_lowercase));
    for seed in 0..seeds.all.len() {
        let (Some((name, holes)), Some(_)) = (seeds.all[seed].program.clone(), &rig.drivers[seed])
        else {
            continue;
        };
        let help = |command: &[String]| {
            let arguments = [command, &["--help".to_owned()]].concat();
            let inputs = vec![input(&Start { arguments, ..Start::default() }, &holes)];
            let batch = Batch { limits: [u64::MAX, PATIENT_TIME], is_verbose: true, inputs };
            let texts = rig.run(seed, 1, &batch, 1)?.into_iter().flat_map(|report| report.texts);
            Result::Ok(Help::read(&Vec::from_iter(texts).join("\\n")))
        };
        let Help { mut options, commands } = help(&[])?;
        for command in &commands {
            options.extend(help(std::slice::from_ref(command))?.options);
        }
        let mut starts = Vec::from_iter(
            watched.iter().filter(|start| start.program == name).map(|&start| start.clone()),
        );
        let sample = Vec::from_iter(
            seeds.dictionary.tests.texts.iter().take(3).map(|text| [text, &b"\n"[..]].concat()),
        );
        let sample =
            if sample.is_empty() { b"one two\nthree 4\n".to_vec() } else { sample.concat() };
        let own = [vec![], vec![SAMPLE_FILE.to_owned()]]
            .into_iter()
            .chain(commands.iter().map(|each| vec![each.clone()]));
        let others = in_readme(&readme(pass, &name), &name).into_iter().chain(own);
        starts.extend(
            others
                .take(if starts.is_empty() { usize::MAX } else { 4 })
                .map(|arguments| on_sample(arguments, &sample)),
        );

        let dictionary = &mut seeds.dictionary;
        let in_code =
            [&dictionary.near, &dictionary.guards].map(|values| values.texts.clone()).concat();
        let in_code = in_code.into_iter().flat_map(String::from_utf8).filter(|text| is_word(text));
        for word in options.into_iter().chain(commands).chain(in_code) {
            // An option that the edit names is tried as often as all others together.
            let is_edited = edited.contains(&word.trim_start_matches('-').replace('-', "_"));
            dictionary.arguments[usize::from(is_edited)].add(&text(&word));
        }
        for start in &starts {
            let names = start.arguments.iter().chain(start.files.iter().map(|file| &file.0));
            names.for_each(|word| dictionary.arguments[0].add(&text(word)));
            let contents = start.files.iter().map(|file| &file.1).chain([&start.input]);
            contents.for_each(|bytes| dictionary.started.add(&Literal::Bytes(bytes.clone())));
        }
        let mut inputs = Vec::from_iter(starts.iter().map(|start| input(start, &holes)));
        seeds.all[seed].own_input = inputs.pop().unwrap_or_default();
        for own_input in inputs {
            if seeds.all.iter().all(|known| known.own_input != own_input) {
                seeds.all.push(Seed { own_input, ..seeds.all[seed].clone() });
                rig.drivers.push(rig.drivers[seed].clone());
            }
        }
    }
    Ok(())
}

fn text(text: &str) -> Literal {
    Literal::Bytes(text.into())
}

fn is_word(text: &str) -> bool {
    (1..30).contains(&text.len())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
}

/// The holes of a program's script, filled so that it starts the program in this way.
fn input(start: &Start, holes: &ProgramHoles) -> Varied {
    let mut input = Varied::from([
        (holes.arguments, Literal::List(start.arguments.iter().map(|each| text(each)).collect())),
        (holes.input, Literal::Bytes(start.input.clone())),
    ]);
    let mut set = |hole: &Setting, name: &str, value: &[u8]| {
        let way = Literal::Number(hole.way.into());
        input.extend([
            (hole.choice, way),
            (hole.name, text(name)),
            (hole.value, Literal::Bytes(value.to_vec())),
        ]);
    };
    let mut files = Vec::from_iter(&start.files);
    files.sort_by_key(|file| !start.arguments.contains(&file.0));
    holes.files.iter().zip(files).for_each(|(hole, file)| set(hole, &file.0, &file.1));
    // A path would lead into one version's folders.
    let variables =
        start.variables.iter().filter(|each| !std::path::Path::new(&each.1).is_absolute());
    holes
        .variables
        .iter()
        .zip(variables)
        .for_each(|(hole, each)| set(hole, &each.0, each.1.as_bytes()));
    input
}

/// A start with `sample` as its standard input, and in each file that its `arguments` seem to name.
fn on_sample(arguments: Vec<String>, sample: &[u8]) -> Start {
    let is_file = |word: &&String| {
        word.split_once('.').is_some_and(|(stem, ending)| {
            !stem.starts_with('-')
                && is_word(stem)
                && is_word(ending)
                && ending.starts_with(char::is_alphabetic)
        })
    };
    let files =
        arguments.iter().filter(is_file).map(|name| (name.clone(), sample.to_vec())).collect();
    Start { arguments, files, input: sample.to_vec(), ..Start::default() }
}

fn readme(pass: &Pass, program: &str) -> String {
    let root =
        roots(pass).find(|(_, file)| file.target.kind == "bin" && file.target.target == program);
    let folders = root
        .and_then(|(_, file)| package_folder(pass, file))
        .into_iter()
        .flat_map(|own| own.ancestors());
    folders.filter_map(|folder| pass.versions[1].text(&folder.join("README.md"))).collect()
}

/// The arguments of each command in the code of a README that runs `program`.
fn in_readme(readme: &str, program: &str) -> Vec<Vec<String>> {
    let mut is_fenced = false;
    let code = readme.lines().filter(|line| {
        is_fenced ^= line.trim_start().starts_with("```");
        is_fenced || line.starts_with("    ")
    });
    let arguments = |command: &str| {
        let words = shlex::split(command.trim().trim_start_matches(['$', '%', '>']))?;
        let rest = match &Vec::from_iter(words.iter().map(String::as_str))[..] {
            ["cargo", "run", rest @ ..] => {
                words.len() - rest.split(|word| *word == "--").nth(1)?.len()
            }
            [first, ..] if first.rsplit('/').next() == Some(program) => 1,
            _ => return None,
        };
        Some(Vec::from_iter(
            words[rest..].iter().take_while(|word| !word.starts_with(['<', '>', '['])).cloned(),
        ))
    };
    let mut seen = BTreeSet::new();
    let all = code.flat_map(|line| line.split('|')).filter_map(arguments);
    all.filter(|each| seen.insert(each.clone())).take(MAX_COMMANDS).collect()
}

/// What a help text offers.
struct Help {
    /// With the values that are listed for them.
    options: BTreeSet<String>,
    commands: Vec<String>,
}

impl Help {
    /// `text` is as `Debug` shows it.
    fn read(text: &str) -> Help {
        let (mut help, mut lists_commands) =
            (Help { options: BTreeSet::new(), commands: vec![] }, false);
        for line in text.split("\\n") {
            let words = |part| {
                str::split(part, |letter: char| {
                    !letter.is_ascii_alphanumeric() && !"-_".contains(letter)
                })
            };
            let options = words(line).filter(|word| word.starts_with('-') && word.len() > 1);
            let values = words(line.split_once("values: ").map_or("", |split| split.1));
            help.options
                .extend(options.chain(values).filter(|word| is_word(word)).map(str::to_owned));
            if line.starts_with(' ') {
                let command =
                    line.split_whitespace().next().filter(|word| is_word(word) && *word != "help");
                help.commands.extend(command.filter(|_| lists_commands).map(str::to_owned));
            } else if !line.is_empty() {
                lists_commands = line.to_lowercase().ends_with("commands:");
            }
        }
        help.commands.truncate(MAX_COMMANDS);
        help
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_help_text_gives_its_options_their_values_and_its_commands() {
        let text = "Usage: app [-q] <COMMAND>\n\nCommands:\n  add   Adds one\n  help  Helps\n\nOptions:\n  --color=<WHEN>  A well-known one [possible values: auto, never]\n";
        let help = Help::read(&format!("{text:?}"));
        assert_eq!(Vec::from_iter(help.options), ["--color", "-q", "auto", "never"]);
        assert_eq!(help.commands, ["add"]);
    }

    #[test]
    fn only_the_code_of_a_readme_gives_commands() {
        let readme = "app is quick.\n```sh\n$ cat a | app -n 'b c' > out\ncargo run --release -- d.txt\n```\n    other e\n";
        assert_eq!(in_readme(readme, "app"), [vec!["-n", "b c"], vec!["d.txt"]]);
        assert_eq!(
            on_sample(vec!["1.5".into(), "d.txt".into()], b"x").files,
            [("d.txt".into(), b"x".into())]
        );
    }
}
