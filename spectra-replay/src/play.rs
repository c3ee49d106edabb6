//! Plays one schedule once, from the data that was copied.

use crate::database::{Branch, Changes};
use crate::error::Result;
use crate::http::Client;
use crate::requests::Request;
use crate::schedule::{Step, Version, has};
use serde_json::Value;
use value_spectra::internal::Run;
use value_spectra_runner::{Build, Detail, Service, Start};

pub(crate) struct Player<'a> {
    branch: &'a mut Branch,
    start: Start,
    requests: &'a [Request],
    client: Client,
    is_fresh: bool,
}

/// What one play left.
pub(crate) struct Played {
    /// One for each step.
    pub responses: Vec<Value>,
    pub changes: Changes,
    /// The calls of the process that got the new version's requests.
    pub calls: Run,
}

impl<'a> Player<'a> {
    pub fn new(branch: &'a mut Branch, start: &Start, requests: &'a [Request]) -> Player<'a> {
        let (url, address) = (branch.url(), branch.address());
        // Whatever way the service has to the given database must lead to the copy.
        let inherited = std::env::vars_os().filter(|variable| variable.1 == *address.given);
        let names = inherited
            .filter_map(|variable| variable.0.into_string().ok())
            .chain(["DATABASE_URL".to_owned()]);
        let usual = names.map(|name| (name, url.clone())).chain(
            [("PGDATABASE", branch.name()), ("PORT", "{port}")]
                .map(|(name, value)| (name.to_owned(), value.to_owned())),
        );
        let fill = |text: &String| text.replace("{database}", &url);
        let start = Start {
            arguments: start.arguments.iter().map(fill).collect(),
            variables: usual
                .chain(start.variables.iter().map(|(name, value)| (name.clone(), fill(value))))
                .collect(),
            secrets: address.secrets.clone(),
            timeout: start.timeout,
        };
        Player { branch, client: Client::new(start.timeout), start, requests, is_fresh: true }
    }

    /// `builds` serve the steps of the base version and of the new one. They start in that order,
    /// as in a rollout, and afresh, so that they remember nothing.
    pub fn play(&mut self, steps: &[Step], builds: [&Build; 2], detail: Detail) -> Result<Played> {
        if !std::mem::take(&mut self.is_fresh) {
            self.branch.reset()?;
        }
        let mut base = has(steps, Version::Base)
            .then(|| Service::start(builds[0], &self.start, Detail::Harmless))
            .transpose()?;
        let mut new = Service::start(builds[1], &self.start, detail)?;
        let mut responses = Vec::new();
        for step in steps {
            self.branch.begin(step.request)?;
            let service =
                base.as_mut().filter(|_| step.version == Version::Base).unwrap_or(&mut new);
            service.serve(|port| {
                let (outcome, mut response) = self.client.send(&self.requests[step.request], port);
                self.branch.address().conceal_in(&mut response);
                responses.push(response);
                outcome
            })?;
        }
        drop(base);
        let calls = new.finish()?;
        Ok(Played { responses, changes: self.branch.changes()?, calls })
    }
}
