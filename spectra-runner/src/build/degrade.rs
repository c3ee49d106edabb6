//! Maps each compile error to the function or type that it is in, and wraps that one more lightly.

use super::degraded::{Degraded, Lighter};
use super::instrument::Sources;
use crate::checkout::Scratch;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use value_spectra_instrument::source::{Kind, Level, Unit};

/// Finds the source files that the compiler's spans are in.
pub(crate) struct Locator<'a> {
    pub sources: &'a Sources<'a>,
    pub scratch: &'a Scratch,
    pub workspace: &'a Path,
}

impl Locator<'_> {
    /// Where an error is: its primary span first, each followed by the macro calls that led to it.
    fn places(&self, error: &Diagnostic) -> Vec<(PathBuf, usize)> {
        let mut spans: Vec<_> = error
            .spans
            .iter()
            .chain(error.children.iter().flat_map(|child| &child.spans))
            .collect();
        spans.sort_by_key(|span| !span.is_primary);
        let chain = |span| {
            std::iter::successors(Some(span), |span: &&DiagnosticSpan| {
                span.expansion.as_ref().map(|expansion| &expansion.span)
            })
        };
        let place = |span: &DiagnosticSpan| {
            Some((
                self.scratch.locate(&self.workspace.join(&span.file_name))?,
                span.byte_start as usize,
            ))
        };
        spans.into_iter().flat_map(chain).filter_map(place).collect()
    }

    /// The same places, each with its line.
    pub fn lines(&self, error: &Diagnostic) -> Vec<(PathBuf, u32)> {
        let line = |(path, offset): (PathBuf, usize)| {
            let text = self.sources.rewritten.get(&path).map(|file| &file.text).or(self
                .sources
                .files
                .get(&path)
                .map(|file| &file.text))?;
            Some((path, text.bytes().take(offset).filter(|&byte| byte == b'\n').count() as u32 + 1))
        };
        self.places(error).into_iter().filter_map(line).collect()
    }

    /// Whether an error lies in a body that holds two versions.
    pub fn is_at_switch(&self, error: &Diagnostic) -> bool {
        self.places(error).iter().any(|(path, offset)| {
            let mut switches =
                self.sources.rewritten.get(path).into_iter().flat_map(|file| &file.switches);
            switches.any(|body| body.contains(offset))
        })
    }

    /// The innermost unit at an error that can still be made lighter, and its file.
    fn culprit(&self, error: &Diagnostic) -> Option<(&Unit, &str)> {
        self.growing_type(error).or_else(|| self.unit_at(error)).or_else(|| self.view_before(error))
    }

    /// A view is one more item. A macro that takes a fixed number of items then fails at the next one.
    fn view_before(&self, error: &Diagnostic) -> Option<(&Unit, &str)> {
        let (path, offset) = self.places(error).into_iter().next()?;
        let file = self.sources.rewritten.get(&path)?;
        let end = file.text.get(..offset)?.trim_end().len();
        let views =
            file.units.iter().filter(|unit| unit.kind == Kind::Type && unit.lighter().is_some());
        let mut before = views.filter(|unit| unit.bytes.start < end && end <= unit.bytes.end);
        Some((before.next()?, self.sources.files[&path].place.file.as_str()))
    }

    /// The view of a type that grows with each level of its recursion has no end. The error's
    /// place is in the recorder, and only its message names the type.
    fn growing_type(&self, error: &Diagnostic) -> Option<(&Unit, &str)> {
        let instance =
            error.message.strip_prefix("reached the recursion limit while instantiating")?;
        instance.split(|letter: char| !letter.is_alphanumeric() && letter != '_').find_map(|name| {
            self.sources.rewritten.iter().find_map(|(path, file)| {
                let is_named = |unit: &&Unit| {
                    unit.kind == Kind::Type
                        && unit.lighter().is_some()
                        && unit.path.rsplit("::").next() == Some(name)
                };
                Some((
                    file.units.iter().find(is_named)?,
                    self.sources.files[path].place.file.as_str(),
                ))
            })
        })
    }

    fn unit_at(&self, error: &Diagnostic) -> Option<(&Unit, &str)> {
        self.places(error).into_iter().find_map(|(path, offset)| {
            let (path, file) = self.sources.rewritten.get_key_value(&path)?;
            let around = file
                .units
                .iter()
                .filter(|unit| unit.bytes.contains(&offset) && unit.lighter().is_some());
            Some((
                around.min_by_key(|unit| unit.bytes.len())?,
                self.sources.files[path].place.file.as_str(),
            ))
        })
    }
}

impl Degraded {
    /// Lightens the units that `errors` are in, and returns how many there were.
    pub fn lighten_units(&mut self, errors: &[Diagnostic], locator: &Locator<'_>) -> usize {
        let culprits: BTreeMap<_, _> = errors
            .iter()
            .rev()
            .filter_map(|error| {
                locator.culprit(error).map(|(unit, file)| (&unit.key, (unit, file, error)))
            })
            .collect();
        for (key, (unit, file, error)) in &culprits {
            let lighter = Lighter {
                file: (*file).to_owned(),
                level: Level::Off,
                reason: error.message.clone(),
            };
            self.units.entry((*key).clone()).or_insert(lighter).level =
                unit.lighter().unwrap_or(Level::Off);
        }
        culprits.len()
    }

    /// For errors that are in no unit: gives up on their files, and returns whether there were any.
    pub fn give_up_files(&mut self, errors: &[Diagnostic], locator: &Locator<'_>) -> bool {
        let before = self.files.len();
        for error in errors {
            if let Some((path, _)) = locator
                .places(error)
                .into_iter()
                .find(|place| locator.sources.rewritten.contains_key(&place.0))
            {
                self.files
                    .insert(locator.sources.files[&path].place.file.clone(), error.message.clone());
            }
        }
        self.files.len() > before
    }
}
