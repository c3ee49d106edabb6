//! A browser's HAR file, version 1.2.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct Entry {
    pub request: Recorded,
}

#[derive(Deserialize)]
pub(crate) struct Recorded {
    pub method: String,
    url: String,
    #[serde(default)]
    headers: Vec<Field>,
    #[serde(default)]
    cookies: Vec<Field>,
    #[serde(rename = "postData")]
    body: Option<Body>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Body {
    mime_type: Option<String>,
    text: Option<String>,
    #[serde(default)]
    params: Vec<Field>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Field {
    name: String,
    value: Option<String>,
    file_name: Option<String>,
    content_type: Option<String>,
}

impl Field {
    fn value(&self) -> &str {
        self.value.as_deref().unwrap_or_default()
    }
}

impl Recorded {
    /// Its path and query. It has none if no server got it, as with `data:`, or for a WebSocket.
    pub fn path(&self) -> Option<String> {
        let (scheme, rest) = self.url.split('#').next()?.split_once("://")?;
        let target = rest.find(['/', '?']).map_or("", |start| &rest[start..]);
        let is_http =
            matches!(&*scheme.to_lowercase(), "http" | "https") && self.method != "CONNECT";
        is_http.then(|| format!("/{}", target.strip_prefix('/').unwrap_or(target)))
    }

    /// HTTP/2 sends each cookie apart, and HTTP/1.1 takes one line of them.
    pub fn headers(&self) -> Vec<(String, String)> {
        let (sent, others): (Vec<_>, Vec<_>) =
            self.headers.iter().partition(|header| header.name.eq_ignore_ascii_case("cookie"));
        let cookies: Vec<_> = match sent.is_empty() {
            true => self
                .cookies
                .iter()
                .map(|cookie| format!("{}={}", cookie.name, cookie.value()))
                .collect(),
            false => sent.iter().map(|header| header.value().to_owned()).collect(),
        };
        let others = others.iter().map(|header| (header.name.clone(), header.value().to_owned()));
        others
            .chain((!cookies.is_empty()).then(|| ("cookie".to_owned(), cookies.join("; "))))
            .collect()
    }

    pub fn media_type(&self) -> Option<&str> {
        let header =
            self.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-type"));
        header
            .map(Field::value)
            .or(self.body.as_ref()?.mime_type.as_deref())
            .filter(|name| !name.is_empty())
    }

    /// Its text, or else its parameters in the form that its type names.
    pub fn body(&self) -> Result<Option<String>, String> {
        let Some(Body { text, params, .. }) = &self.body else { return Ok(None) };
        let media_type = self.media_type().unwrap_or_default();
        Ok(Some(match text {
            Some(text) if !text.is_empty() || params.is_empty() => text.clone(),
            _ if media_type.starts_with("multipart/") => {
                let boundary =
                    media_type.split(';').find_map(|part| part.trim().strip_prefix("boundary="));
                multipart(
                    params,
                    boundary.ok_or("its multipart type has no boundary")?.trim_matches('"'),
                )
            }
            _ => {
                let escape = |text| utf8_percent_encode(text, NON_ALPHANUMERIC);
                Vec::from_iter(
                    params
                        .iter()
                        .map(|field| format!("{}={}", escape(&field.name), escape(field.value()))),
                )
                .join("&")
            }
        }))
    }
}

fn multipart(fields: &[Field], boundary: &str) -> String {
    let quoted = |text: &str| text.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
    let part = |field: &Field| {
        let file = field
            .file_name
            .as_deref()
            .map(|name| format!("; filename=\"{}\"", quoted(name)))
            .unwrap_or_default();
        let kind = field
            .content_type
            .as_deref()
            .map(|name| format!("Content-Type: {name}\r\n"))
            .unwrap_or_default();
        format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"{}\"{file}\r\n{kind}\r\n{}\r\n",
            quoted(&field.name),
            field.value()
        )
    };
    fields.iter().map(part).chain([format!("--{boundary}--\r\n")]).collect()
}
