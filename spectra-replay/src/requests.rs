//! Reads the requests to send: JSON Lines, or a browser's HAR file.

use crate::har;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;
use ureq::http::{self, HeaderMap, HeaderName, Method, header};
use value_spectra_runner::{Error, Result, read_text};

/// What people type in a path, and HTTP does not take.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'#');
/// These describe the connection on which a request was recorded.
const DROPPED: [&str; 6] =
    ["accept-encoding", "connection", "content-length", "expect", "transfer-encoding", "upgrade"];

/// One request, which names no server.
#[derive(Debug, PartialEq)]
pub struct Request {
    pub(crate) method: Method,
    /// With its query. It starts with a slash.
    pub(crate) path: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Option<String>,
}

impl std::fmt::Display for Request {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} {}", self.method, self.path)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    method: String,
    path: String,
    headers: Option<BTreeMap<String, Value>>,
    body: Option<Value>,
}

type Parsed<T> = std::result::Result<T, String>;

/// It gives nothing for an entry that no server got.
type Reader = fn(&Value) -> Parsed<Option<Request>>;

impl Request {
    /// The requests in the file at `path`, in their order.
    pub fn read_all(path: &Path) -> Result<Vec<Request>> {
        parse(&read_text(path)?).map_err(|cause| Error::Input { path: path.to_owned(), cause })
    }

    fn new(
        method: &str,
        path: &str,
        given: Vec<(String, String)>,
        body: Option<String>,
        media_type: Option<&str>,
    ) -> Parsed<Request> {
        let method = method
            .trim()
            .to_uppercase()
            .parse()
            .map_err(|_| format!("`{method}` is not a method"))?;
        let escaped = utf8_percent_encode(path.trim(), ESCAPED).to_string();
        if !escaped.starts_with('/') || escaped.parse::<http::uri::PathAndQuery>().is_err() {
            return Err("`path` must start with a slash, and name no host".to_owned());
        }
        let mut headers = HeaderMap::new();
        let is_kept = |(name, _): &(String, String)| {
            !name.starts_with(':') && !DROPPED.contains(&&*name.to_lowercase())
        };
        let typed = media_type.map(|value| ("content-type".to_owned(), value.to_owned()));
        let has_type = given.iter().any(|each| each.0.eq_ignore_ascii_case("content-type"));
        for (name, value) in given.into_iter().filter(is_kept).chain(typed.filter(|_| !has_type)) {
            let header = name
                .parse::<HeaderName>()
                .ok()
                .zip(http::HeaderValue::from_bytes(value.as_bytes()).ok());
            let (name, value) =
                header.ok_or_else(|| format!("the header `{name}` cannot be sent"))?;
            headers.append(name, value);
        }
        // The two versions have different ports, and must not see it.
        headers.entry(header::HOST).or_insert(http::HeaderValue::from_static("localhost"));
        Ok(Request { method, path: escaped, headers, body })
    }
}

fn parse(text: &str) -> Parsed<Vec<Request>> {
    let values: Vec<Value> = serde_json::Deserializer::from_str(text)
        .into_iter()
        .collect::<serde_json::Result<_>>()
        .map_err(|error| error.to_string())?;
    let (items, read): (_, Reader) = match &values[..] {
        [har] if let Some(entries) = har["log"]["entries"].as_array() => (entries, from_har),
        [Value::Array(lines)] => (lines, from_line),
        _ => (&values, from_line),
    };
    let read = |(number, item)| {
        read(item).map_err(|cause| format!("request {number}: {cause}")).transpose()
    };
    let requests: Vec<_> = (1..).zip(items).filter_map(read).collect::<Parsed<_>>()?;
    if requests.is_empty() { Err("it has no requests".to_owned()) } else { Ok(requests) }
}

fn from_line(line: &Value) -> Parsed<Option<Request>> {
    let Line { method, path, headers, body } =
        Line::deserialize(line).map_err(|error| error.to_string())?;
    let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let headers = headers.into_iter().flatten().map(|(name, value)| (name, text(value)));
    let media_type = body.as_ref().filter(|body| !body.is_string()).map(|_| "application/json");
    Request::new(&method, &path, headers.collect(), body.map(text), media_type).map(Some)
}

fn from_har(entry: &Value) -> Parsed<Option<Request>> {
    let recorded = har::Entry::deserialize(entry).map_err(|error| error.to_string())?.request;
    let request = |path: String| {
        Request::new(
            &recorded.method,
            &path,
            recorded.headers(),
            recorded.body()?,
            recorded.media_type(),
        )
    };
    recorded.path().map(request).transpose()
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn lines_and_a_har_file_give_the_same_requests() {
        let lines = r#"{"method": "post", "path": "/a b?q=é", "headers": {"X-N": 1}, "body": {"n": 1.50}}

            {"method": "GET", "path": "/", "body": null}"#;
        let har = r#"{"log": {"entries": [
            {"request": {"method": "POST", "url": "https://example.invalid:8/a%20b?q=%C3%A9#top",
              "headers": [{"name": ":path", "value": "/"}, {"name": "x-n", "value": "1"}, {"name": "Content-Length", "value": "3"}],
              "postData": {"mimeType": "application/json", "text": "{\"n\":1.50}"}}},
            {"request": {"method": "GET", "url": "http://example.invalid"}}]}}"#;
        let requests = parse(lines).unwrap();
        assert_eq!(requests[0].to_string(), "POST /a%20b?q=%C3%A9");
        assert_eq!(requests, parse(har).unwrap());
    }

    #[test]
    fn a_mistake_is_refused_with_its_place() {
        let error = |second: &str| {
            parse(&format!("{{\"method\": \"GET\", \"path\": \"/\"}}\n{second}")).unwrap_err()
        };
        for path in ["http://example.invalid/", "@example.invalid/", ".example.invalid", ""] {
            let error = error(&format!(r#"{{"method": "GET", "path": "{path}"}}"#));
            assert!(error.starts_with("request 2: `path` must start with a slash"), "{error}");
        }
        assert!(error(r#"{"method": "GET", "url": "/"}"#).contains("unknown field `url`"));
        assert!(
            error(r#"{"method": "GET", "path": "/", "headers": {"a": "b\r\nc: d"}}"#)
                .contains("`a`")
        );
        assert!(error("{oops}").contains("line 2"));
        assert_eq!(parse(" \n").unwrap_err(), "it has no requests");
    }

    #[test]
    fn a_browsers_entries_are_sent_as_it_sent_them() {
        let har = r#"{"log": {"entries": [
            {"request": {"method": "GET", "url": "data:text/plain,http://a/"}},
            {"request": {"method": "GET", "url": "blob:https://example.invalid/1"}},
            {"request": {"method": "GET", "url": "wss://example.invalid/live"}},
            {"request": {"method": "POST", "url": "http://example.invalid/up", "cookies": [{"name": "a", "value": "1"}, {"name": "b", "value": "2"}],
              "postData": {"mimeType": "multipart/form-data; boundary=B", "text": "", "params": [{"name": "k", "value": "v"}]}}}]}}"#;
        let [request] = &parse(har).unwrap()[..] else { panic!("one entry reached a server") };
        assert_eq!(request.headers["cookie"], "a=1; b=2");
        let foreign =
            super::Request::new("GET", "/", vec![("city".into(), "Zürich".into())], None, None);
        assert_eq!(foreign.unwrap().headers["city"].as_bytes(), "Zürich".as_bytes());
        assert_eq!(
            request.body.as_deref(),
            Some("--B\r\nContent-Disposition: form-data; name=\"k\"\r\n\r\nv\r\n--B--\r\n")
        );
    }
}
