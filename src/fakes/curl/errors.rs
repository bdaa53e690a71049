//! curl's exit codes and their messages.

use std::time::Duration;

use crate::fakes::args::listed;
use crate::fakes::web::Url;

const SCHEMES: &str = "http https file ftp ftps sftp scp smtp smtps imap imaps pop3 pop3s ldap ldaps telnet tftp dict gopher gophers mqtt rtmp rtsp smb smbs ws wss";

/// What curl prints as `curl: (CODE) MESSAGE`.
#[derive(Debug, Clone)]
pub struct Failure {
    pub code: u8,
    pub message: String,
}

impl Failure {
    pub fn new(code: u8, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// With the message that most often goes with `code`.
    pub fn usual(code: u8, url: Url) -> Self {
        let (host, port) = (url.host, url.port.unwrap_or_default());
        let message = match code {
            1 => "Unsupported protocol",
            2 => "Failed initialization",
            3 => "URL rejected: Malformed input to a URL function",
            5 => "Could not resolve proxy name",
            6 => &format!("Could not resolve host: {host}"),
            7 => &format!(
                "Failed to connect to {host} port {port} after 0 ms: Couldn't connect to server"
            ),
            8 => "Weird server reply",
            16 => "Error in the HTTP2 framing layer",
            18 => "transfer closed with 100 bytes remaining to read",
            23 => "Failure writing output to destination",
            26 => "Failed to open/read local data from file/application",
            27 => "Out of memory",
            28 => return Self::timed_out(Duration::ZERO),
            35 => &format!("OpenSSL SSL_connect: SSL_ERROR_SYSCALL in connection to {host}:{port}"),
            37 => &format!("Couldn't open file {}", url.path),
            47 => "Maximum (50) redirects followed",
            52 => "Empty reply from server",
            55 => "Send failure: Broken pipe",
            56 => "Recv failure: Connection reset by peer",
            60 => "SSL certificate problem: unable to get local issuer certificate",
            63 => "Maximum file size exceeded",
            67 => "Login denied",
            77 => "Problem with the SSL CA cert (path? access rights?)",
            78 => "Remote file not found",
            92 => "HTTP/2 stream 1 was not closed cleanly: INTERNAL_ERROR (err 2)",
            _ => "Unknown error",
        };
        Self::new(code, message)
    }

    pub fn timed_out(after: Duration) -> Self {
        let millis = after.as_millis();
        Self::new(
            28,
            format!("Operation timed out after {millis} milliseconds with 0 bytes received"),
        )
    }

    pub fn http(status: u16) -> Self {
        Self::new(22, format!("The requested URL returned error: {status}"))
    }

    /// For a file that cannot be named or opened before the transfer starts.
    pub fn cannot_save() -> Self {
        Self::new(23, "Failed writing received data to disk/application")
    }

    /// Why curl would not even connect to `text`.
    pub fn of_url(text: &str) -> Option<Self> {
        let url = Url::split(text);
        let why = match () {
            () if text.is_empty() || text.contains(|c: char| c == ' ' || c.is_ascii_control()) => {
                "Malformed input to a URL function"
            }
            () if url.host.is_empty() && url.scheme != "file" => "No host part in the URL",
            () if url.port.is_none() => "Port number was not a decimal number between 0 and 65535",
            () if listed(SCHEMES, &url.scheme.to_ascii_lowercase()) => return None,
            () => {
                let scheme = url.scheme;
                return Some(Self::new(
                    1,
                    format!("Protocol \"{scheme}\" not supported or disabled in libcurl"),
                ));
            }
        };
        Some(Self::new(3, format!("URL rejected: {why}")))
    }

    /// Without `-g`, brackets must be empty or hold a range or an IPv6 address.
    pub fn of_glob(text: &str) -> Option<Self> {
        let (at, _) = text.match_indices('[').find(|(at, _)| {
            let inside = text[at + 1..].split_once(']').map(|(inside, _)| inside);
            let fine =
                inside.is_some_and(|inside| inside.is_empty() || inside.contains(['-', ':']));
            !fine && !text[..*at].ends_with('\\')
        })?;
        let position = at + 2;
        Some(Self::new(
            3,
            format!("bad range in URL position {position}:\n{text}\n{:>position$}", "^"),
        ))
    }
}
