//! What a faked server sends when the user gave no reply.

use super::args::listed;
use super::web::{Request, Url, reason};

/// Stands for any downloaded file. It is one word, so it survives being put into a URL or an output,
/// and a shell reads it as a harmless assignment.
pub const PLACEHOLDER: &str = "stepdrill_placeholder=1\n";

/// Stands for any answer of an API.
const EMPTY_OBJECT: &str = "{}";

/// Whether `content` is what a fake download wrote.
pub fn is_placeholder(content: &[u8]) -> bool {
    content.trim_ascii_end() == PLACEHOLDER.trim_end().as_bytes()
        || content == EMPTY_OBJECT.as_bytes()
}

/// The body of a successful request. JSON is the safer guess: scripts parse it, and all else tolerates it.
pub fn placeholder_for(request: &Request, url: &str, saved: bool) -> &'static str {
    const FILES: &str = "sh bash py tar gz tgz xz bz2 zst zip deb rpm jar whl txt asc gpg key pub pem sig sha256 sha512 yaml yml";
    let name = Url::split(url).file_name();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let wants_bytes =
        request.header("accept").is_some_and(|accept| accept.contains("octet-stream"));
    let is_file = listed(FILES, extension) || wants_bytes || (saved && !looks_like_api(request));
    if is_file && extension != "json" { PLACEHOLDER } else { EMPTY_OBJECT }
}

fn looks_like_api(request: &Request) -> bool {
    !matches!(request.method.as_str(), "GET" | "HEAD")
        || request.url_mentions(&["api.", "/api", "json", "graphql", "/health", "/status"])
        || request.header("authorization").is_some()
        || request.header("accept").is_some_and(|accept| accept.contains("json"))
}

/// The body that comes with an HTTP error.
pub fn error_page(request: &Request, status: u16) -> String {
    let reason = reason(status);
    match looks_like_api(request) {
        true => format!(r#"{{"message":"{reason}","status":"{status}"}}"#),
        false => format!("<html><body><h1>{status} {reason}</h1></body></html>\n"),
    }
}

/// Whether `content` is what a failed download leaves: nothing, or error pages.
pub fn is_failed_download(content: &[u8]) -> bool {
    let framed = |start: &str, end: &str| {
        content.starts_with(start.as_bytes()) && content.ends_with(end.as_bytes())
    };
    content.is_empty()
        || framed("<html><body><h1>", "</h1></body></html>\n")
        || framed(r#"{"message":""#, r#""}"#)
}
