//! What a workflow on GitHub says of itself, and one comment on its pull request.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::Duration;
use ureq::http::{Method, Request};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// GitHub takes 65,536 characters in a comment, and lists up to 100 of them at once.
const MAX_COMMENT: usize = 65_000;
const PAGE: usize = 100;
const TIMEOUT: Duration = Duration::from_secs(30);

fn variable(name: &str) -> Result<String> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.is_empty())
        .with_context(|| format!("{name} is not set"))
}

/// What started the workflow.
pub struct Event {
    name: String,
    payload: Value,
}

impl Event {
    pub fn read() -> Result<Event> {
        let path = variable("GITHUB_EVENT_PATH")
            .context("this command only works in a workflow on GitHub")?;
        Ok(Event {
            name: variable("GITHUB_EVENT_NAME")?,
            payload: serde_json::from_slice(&fs_err::read(path)?)?,
        })
    }

    pub fn pull_request(&self) -> Option<u64> {
        self.payload["pull_request"]["number"].as_u64()
    }

    /// The revision that the checked-out commit is compared with.
    pub fn base(&self) -> Result<&str> {
        let commit = |pointer| self.payload.pointer(pointer).and_then(Value::as_str);
        let base = match &*self.name {
            // GitHub checks out a merge with the branch as it is now. The event's `base.sha` may be older.
            "pull_request" => return Ok("HEAD^1"),
            "merge_group" => commit("/merge_group/base_sha"),
            // A new branch has zeros there, and a forced push a commit that may be gone.
            "push" if self.payload["created"] == true || self.payload["forced"] == true => {
                return Ok("HEAD^1");
            }
            "push" => commit("/before"),
            other => bail!("a `{other}` event has no base; give the action a `base`"),
        };
        base.filter(|hash| hash.chars().all(|digit| digit.is_ascii_hexdigit()))
            .context("the event names no base commit")
    }
}

/// The comment of the check with this `name`, on the pull request with this `number`.
pub struct Comment<'c> {
    pub number: u64,
    pub name: &'c str,
}

#[derive(Deserialize)]
struct Listed {
    id: u64,
    #[serde(default)]
    body: String,
    user: Value,
}

impl Comment<'_> {
    /// Gives it this `text`. If there is none yet, one is only written where the report `has_news`.
    pub fn update(&self, text: &str, has_news: bool) -> Result<()> {
        let (api, comments) = (Api::new()?, format!("issues/{}/comments", self.number));
        let marker = format!(
            "<!-- spectra: {} -->\n",
            self.name.replace(|letter: char| !letter.is_alphanumeric(), "_")
        );
        let body = json!({"body": format!("{marker}{text:.MAX_COMMENT$}")}).to_string();
        for page in 1.. {
            let listed =
                api.send(Method::GET, &format!("{comments}?per_page={PAGE}&page={page}"), "")?;
            let listed: Vec<Listed> = serde_json::from_str(&listed)?;
            // Anyone can write a comment that starts so.
            if let Some(own) = listed
                .iter()
                .find(|each| each.body.starts_with(&marker) && each.user["type"] == "Bot")
            {
                return api
                    .send(Method::PATCH, &format!("issues/comments/{}", own.id), &body)
                    .map(drop);
            } else if listed.len() < PAGE {
                break;
            }
        }
        has_news.then(|| api.send(Method::POST, &comments, &body)).transpose().map(drop)
    }
}

/// GitHub's interface to this repository.
struct Api {
    agent: ureq::Agent,
    address: String,
    token: String,
}

impl Api {
    fn new() -> Result<Api> {
        let address =
            format!("{}/repos/{}", variable("GITHUB_API_URL")?, variable("GITHUB_REPOSITORY")?);
        // A company's own server may have a certificate that only its machines trust.
        let roots = rustls_native_certs::load_native_certs().certs;
        let roots =
            RootCerts::from(roots.iter().map(|root| Certificate::from_der(root).to_owned()));
        let config = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(roots).build());
        Ok(Api {
            agent: config.timeout_global(Some(TIMEOUT)).build().into(),
            address,
            token: variable("GITHUB_TOKEN")?,
        })
    }

    fn send(&self, method: Method, path: &str, body: &str) -> Result<String> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}/{path}", self.address))
            .header("authorization", format!("Bearer {}", self.token))
            .header("accept", "application/vnd.github+json")
            .header("content-type", "application/json");
        let sent = if body.is_empty() {
            self.agent.run(request.body(())?)
        } else {
            self.agent.run(request.body(body)?)
        };
        match sent {
            Err(ureq::Error::StatusCode(403)) => {
                bail!(
                    "the token lacks `pull-requests: write`, as it always does for a fork's pull request"
                )
            }
            sent => Ok(sent?.body_mut().read_to_string()?),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_event_has_its_base() {
        let base = |name: &str, payload| {
            Event { name: name.to_owned(), payload }.base().ok().map(str::to_owned)
        };
        assert_eq!(base("pull_request", json!({})).unwrap(), "HEAD^1");
        assert_eq!(
            base("merge_group", json!({"merge_group": {"base_sha": "ab12"}})).unwrap(),
            "ab12"
        );
        assert_eq!(base("push", json!({"before": "cd34", "forced": false})).unwrap(), "cd34");
        assert_eq!(base("push", json!({"before": "0000", "created": true})).unwrap(), "HEAD^1");
        assert_eq!(
            [base("schedule", json!({})), base("push", json!({"before": "--x"}))],
            [None, None]
        );
    }
}
