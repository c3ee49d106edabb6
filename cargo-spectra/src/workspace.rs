//! What every command that runs tests starts from.

use crate::arguments::Running;
use crate::plan::plan;
use crate::progress::Terminal;
use crate::settings::Settings;
use crate::{Ending, output};
use anyhow::Result;
use std::path::Path;
use value_spectra_runner::{Home, Project, Revision, Slot, Snapshot};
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

    /// The files of the revision with this name, or else of the working tree.
    pub fn snapshot(&self, name: Option<&str>, slot: Slot) -> Result<Snapshot> {
        let revision =
            name.map_or(Ok(Revision::WorkingTree), |name| self.project.revision(name))?;
        Ok(self.project.snapshot(&revision, slot)?)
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
