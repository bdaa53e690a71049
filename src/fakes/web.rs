//! HTTP requests, and the server that answers them for curl, wget and `gh api`.

use super::args::base_name;
use super::placeholder::{error_page, is_placeholder, placeholder_for};
use super::{Effect, Surroundings};

/// A call gives up retrying after this many attempts and waits for ever, so that its actions stay few.
pub const MOST_ATTEMPTS: u64 = 1000;

/// Gives a file's content, or standard input for `-`.
pub type Reader<'a> = &'a mut dyn FnMut(&str) -> Option<Vec<u8>>;

/// Reads a file, or standard input for `-`.
pub fn read_input(around: &mut dyn Surroundings, path: &str) -> Option<Vec<u8>> {
    match names_stdin(path) {
        true => Some(around.stdin().unwrap_or_default().to_vec()),
        false => around.read(path),
    }
}

/// Whether a path given to a tool stands for standard input.
pub fn names_stdin(path: &str) -> bool {
    matches!(path, "-" | "/dev/stdin")
}

/// What a call of curl, wget or `gh api` sends.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Request {
    pub method: String,
    pub urls: Vec<String>,
    pub headers: Vec<(String, String)>,
    pub body: Option<Vec<u8>>,
}

impl Request {
    /// The value of a header, whatever the case of its name.
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// Adds a `Name: value` line. Other lines are not sent.
    pub(super) fn add_header(&mut self, line: &str) {
        if let Some((name, value)) = line.split_once(':') {
            self.headers.push((name.trim().into(), value.trim().into()));
        }
    }

    /// Whether the body is declared as JSON and is not JSON.
    pub fn has_broken_json(&self) -> bool {
        let media_type = self.header("content-type").and_then(|value| value.split(';').next());
        let declared =
            media_type.is_some_and(|name| name == "application/json" || name.ends_with("+json"));
        declared
            && self.header("content-encoding").is_none()
            && self.body.as_deref().is_some_and(|body| {
                !body.trim_ascii().is_empty()
                    && !is_placeholder(body)
                    && serde_json::from_slice::<serde::de::IgnoredAny>(body).is_err()
            })
    }

    pub(super) fn url_mentions(&self, texts: &[&str]) -> bool {
        self.urls.iter().any(|url| {
            let url = url.to_ascii_lowercase();
            texts.iter().any(|text| url.contains(text))
        })
    }

    fn body_text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.body.as_deref().unwrap_or_default())
    }

    pub(super) fn effect(&self) -> Effect {
        let is_query = self.url_mentions(&["graphql"]) && !self.body_text().contains("mutation");
        let keyed =
            self.headers.iter().any(|(name, _)| name.to_ascii_lowercase().contains("idempotency"))
                || self.body_text().contains("dedup_key");
        match self.method.to_ascii_uppercase().as_str() {
            "DELETE" => Effect::TearsDown,
            "PUT" | "PATCH" => Effect::IdempotentWrite,
            "POST" if is_query || self.url_mentions(&["/token", "/login", "/search", "/query"]) => {
                Effect::Reads
            }
            "POST" if keyed || self.url_mentions(&["/statuses/", "/labels", "/purge"]) => {
                Effect::IdempotentWrite
            }
            "POST" => Effect::Creates,
            _ => Effect::Reads,
        }
    }

    /// Whether it reaches a chat, mail or paging service, or opens or comments on an issue.
    pub(super) fn notifies(&self) -> bool {
        let chat_keys = ["\"text\"", "\"content\"", "\"blocks\"", "\"embeds\"", "\"attachments\""];
        let is_chat_message = self.url_mentions(&["hook"])
            && chat_keys.iter().any(|key| self.body_text().contains(key));
        let is_issue = self.method == "POST"
            && self.urls.iter().any(|url| {
                url.contains("/issues") && matches!(base_name(url), "issues" | "comments")
            });
        self.effect() != Effect::Reads
            && (self.urls.iter().any(|url| names_messenger(url)) || is_chat_message || is_issue)
    }
}

/// Chat, mail and paging services.
const MESSENGERS: &[&str] = &[
    "slack",
    "discord",
    "webhook.office",
    "teams",
    "telegram",
    "chat.googleapis",
    "mattermost",
    "feishu",
    "larksuite",
    "dingtalk",
    "weixin",
    "pagerduty",
    "opsgenie",
    "victorops",
    "ntfy",
    "pushover",
    "twilio",
    "sendgrid",
    "mailgun",
    "resend.com",
    "smtp:",
    "smtps:",
];

/// Whether a text names a chat, mail or paging service.
pub fn names_messenger(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    MESSENGERS.iter().any(|name| text.contains(name))
}

/// The parts of a URL. Unlike a browser, these tools repair nothing and take a URL without a scheme.
#[derive(Debug, Clone, Copy, Default)]
pub struct Url<'a> {
    pub scheme: &'a str,
    pub host: &'a str,
    /// `None` if what was given is not a port.
    pub port: Option<u16>,
    pub path: &'a str,
}

impl<'a> Url<'a> {
    pub fn split(text: &'a str) -> Self {
        let explicit =
            text.split_once("://").filter(|(scheme, _)| scheme.chars().all(char::is_alphanumeric));
        let (scheme, rest) = explicit.unwrap_or(("http", text));
        let rest = rest.split(['?', '#']).next().unwrap_or_default();
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let address = authority.rsplit('@').next().unwrap_or_default();
        let (host, port) =
            address.rsplit_once(':').filter(|_| !address.ends_with(']')).unwrap_or((address, ""));
        let port = match port {
            "" => Some(if scheme == "https" { 443 } else { 80 }),
            given => given.parse().ok(),
        };
        Self { scheme, host, port, path }
    }

    pub fn file_name(&self) -> &'a str {
        base_name(self.path)
    }
}

/// The server's answer.
#[derive(Debug, Clone, Default)]
pub struct Response {
    pub status: u16,
    pub body: Vec<u8>,
    pub location: Option<String>,
}

impl Response {
    /// Answers with `status`, or with 400 where it would have accepted broken JSON.
    /// `saved` says that the body goes to a file.
    pub fn to(
        request: &Request,
        url: &str,
        status: u16,
        saved: bool,
        around: &mut dyn Surroundings,
    ) -> Self {
        let status = if status < 300 && request.has_broken_json() { 400 } else { status };
        let body = match status {
            ..200 | 204 | 205 | 300..400 => String::new(),
            200..300 => {
                around.next_reply().unwrap_or_else(|| placeholder_for(request, url, saved).into())
            }
            _ => error_page(request, status),
        };
        Self { status, body: body.into(), location: is_redirect(status).then(|| moved(url)) }
    }

    pub fn content_type(&self) -> &'static str {
        match self.body.first() {
            Some(b'{' | b'[') => "application/json",
            Some(b'<') => "text/html",
            _ => "text/plain",
        }
    }

    pub fn status_line(&self) -> String {
        format!("HTTP/1.1 {} {}", self.status, reason(self.status))
    }

    pub fn headers(&self) -> Vec<(&'static str, String)> {
        let mut headers = vec![
            ("Content-Type", self.content_type().into()),
            ("Content-Length", self.body.len().to_string()),
        ];
        headers.extend(self.location.clone().map(|location| ("Location", location)));
        headers
    }

    /// The status line and headers as they are sent.
    pub fn head(&self) -> String {
        let headers: String =
            self.headers().iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        format!("{}\r\n{headers}\r\n", self.status_line())
    }
}

pub fn is_redirect(status: u16) -> bool {
    matches!(status, 301..=303 | 307 | 308)
}

/// Where a redirect leads.
fn moved(url: &str) -> String {
    format!("{url}{}moved", if url.contains('?') { '&' } else { '?' })
}

/// The usual words for a status.
pub fn reason(status: u16) -> &'static str {
    http::StatusCode::from_u16(status)
        .ok()
        .and_then(|status| status.canonical_reason())
        .unwrap_or("Error")
}
