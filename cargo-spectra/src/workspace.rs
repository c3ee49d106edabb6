//! What every command that runs tests starts from.

use crate::arguments::{CargoFlags, Feeding, Running};
use crate::ending::Ending;
use crate::output;
use crate::plan::plan;
use crate::progress::Terminal;
use crate::settings::Settings;
use anyhow::Result;
use std::path::Path;
use std::sync::Arc;
use value_spectra_runner::{Binary, Home, Input, Progress, Project, Revision, Slot, Snapshot};
use value_spectra_suite::{Flakes, Plan};

pub struct Workspace<'a> {
    pub project: Project<'a>,
    pub home: Home,
    pub settings: Settings,
    pub plan: Plan,
    output: Option<&'a Path>,
    terminal: &'a Terminal,
}

impl<'a> Workspace<'a> {
    /// Refuses bad flags and settings before any work is done.
    pub fn open(
        running: &Running,
        output: Option<&'a Path>,
        terminal: &'a Terminal,
    ) -> Result<Workspace<'a>> {
        output::check(output)?;
        let manifest = running.cargo.manifest_path.as_deref();
        let (project, home) = (Project::open(manifest, terminal)?, Home::find(manifest)?);
        let settings = Settings::find(&home.workspace)?;
        Ok(Workspace { project, home, plan: plan(running, &settings), settings, output, terminal })
    }

    /// Runs a binary on the inputs in place of the tests, if there are any.
    pub fn fed(mut self, feeding: &Feeding, cargo: &CargoFlags) -> Result<Workspace<'a>> {
        let Some(path) = &feeding.inputs else { return Ok(self) };
        let (name, mut inputs) = (cargo.binary()?, Input::read_all(path, feeding.skip_header)?);
        for file in &feeding.with {
            anyhow::ensure!(
                file.is_relative() && file.exists(),
                "`--with` takes a relative path that exists, which {} is not",
                file.display()
            );
        }
        if let Some(sample) = feeding.sample {
            let all = inputs.len();
            inputs = sample.of(inputs)?;
            self.terminal.status("Sampled", &format!("{} of {all} inputs", inputs.len()));
        }
        let inputs = inputs.into_iter().map(Arc::new).collect();
        self.plan.options.binary =
            Some(Arc::new(Binary { name, inputs, files: feeding.with.clone() }));
        Ok(self)
    }

    /// The revision with this name, or else the working tree.
    pub fn revision(&self, name: Option<&str>) -> Result<Revision> {
        Ok(name.map_or(Ok(Revision::WorkingTree), |name| self.project.revision(name))?)
    }

    /// The files of that revision.
    pub fn snapshot(&self, name: Option<&str>, slot: Slot) -> Result<Snapshot> {
        Ok(self.project.snapshot(&self.revision(name)?, slot)?)
    }

    pub fn flakes(&self) -> Result<Flakes> {
        Ok(Flakes::open(&self.home.memory()?)?)
    }

    pub fn report(&self, text: &str, has_findings: bool) -> Result<Ending> {
        self.terminal.finish();
        output::write(text, self.output)?;
        Ok(if has_findings { Ending::Findings } else { Ending::Quiet })
    }
}
