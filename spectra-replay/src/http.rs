//! Sends a request to a port on loopback, and nowhere else.

use crate::requests::Request;
use serde_json::{Map, Value, json};
use std::time::Duration;
use ureq::{Agent, http};
use value_spectra::internal::{Outcome, digest};
use value_spectra_compare::internal::document;

/// These say when and how a response was sent, or follow from its body.
const UNCOMPARED: [&str; 5] =
    ["connection", "content-length", "date", "keep-alive", "transfer-encoding"];
const MAX_BODY: u64 = 256 << 20;

pub(crate) struct Client(Agent);

impl Client {
    pub fn new(timeout: Duration) -> Client {
        let config = Agent::config_builder().proxy(None).max_redirects(0).max_idle_connections(0);
        let config = config.http_status_as_error(false).allow_non_standard_methods(true);
        Client(config.timeout_global(Some(timeout)).build().into())
    }

    /// The response's `status`, `headers` and `body`; or a `status` that says why there is none.
    pub fn send(&self, request: &Request, port: u16) -> (Outcome, Value) {
        match self.exchange(request, port) {
            Ok(response) => (Outcome::Passed, response),
            Err(ureq::Error::Timeout(_)) => {
                (Outcome::Timeout, json!({"status": "no response in time"}))
            }
            Err(ureq::Error::Io(_)) => (Outcome::Failed, json!({"status": "connection closed"})),
            Err(error) => (Outcome::Failed, json!({"status": error.to_string()})),
        }
    }

    fn exchange(&self, request: &Request, port: u16) -> Result<Value, ureq::Error> {
        let mut builder = http::Request::builder()
            .method(&request.method)
            .uri(format!("http://127.0.0.1:{port}{}", request.path));
        builder.headers_mut().into_iter().for_each(|headers| headers.clone_from(&request.headers));
        // With no body at all, these would be sent in chunks, which simple servers do not read.
        let takes_body = matches!(request.method.as_str(), "POST" | "PUT" | "PATCH");
        let mut response = match request.body.as_deref().or(takes_body.then_some("")) {
            Some(body) => self.0.run(builder.body(body)?),
            None => self.0.run(builder.body(())?),
        }?;
        let bytes = response.body_mut().with_config().limit(MAX_BODY).read_to_vec()?;
        let hashed =
            |_| format!("<{} bytes with the hash {:016x}>", bytes.len(), digest(&bytes)).into();
        let values = |name: &http::HeaderName| {
            let values = response
                .headers()
                .get_all(name)
                .iter()
                .map(|value| String::from_utf8_lossy(value.as_bytes()));
            (name.to_string(), Vec::from_iter(values).join(", ").into())
        };
        let names = response.headers().keys().filter(|name| !UNCOMPARED.contains(&name.as_str()));
        Ok(json!({
            "status": response.status().as_u16(),
            "headers": Map::from_iter(names.map(values)),
            "body": std::str::from_utf8(&bytes).map_or_else(hashed, document),
        }))
    }
}
