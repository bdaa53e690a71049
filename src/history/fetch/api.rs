//! Requests to one API. The token goes to that address and nowhere else, and appears in nothing that is returned.

use std::net::IpAddr;
use std::thread::sleep;
use std::time::Duration;

use http::{HeaderMap, HeaderValue, Uri};
use jiff::Timestamp;
use ureq::tls::{RootCerts, TlsConfig};

use super::Progress;
use crate::trace::format_duration;
use crate::{Error, Result};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const LARGEST_PAGE: u64 = 64 << 20;
const MOST_TRIES: u32 = 8;
const MOST_TRIES_AFTER_ERRORS: u32 = 3;
/// A shorter token is not a real one, and hiding it would garble the data.
const SHORTEST_TOKEN: usize = 8;

pub struct Api {
    agent: ureq::Agent,
    base: String,
    origin: Origin,
    token: Option<String>,
    /// The longest wait for a rate limit to end.
    patience: Duration,
    /// How long the last answer said to wait before the next request.
    pause: Option<Duration>,
}

#[derive(Debug, PartialEq, Eq)]
struct Origin {
    is_secure: bool,
    host: String,
    port: u16,
}

pub(super) struct Answer {
    pub body: String,
    /// The address of the next page.
    pub next: Option<String>,
}

pub(super) struct Failure {
    pub message: String,
    /// Whether the token may not see this, or it does not exist.
    pub is_denied: bool,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { message, is_denied: false }
    }
}

impl Origin {
    /// `None` unless it is https, or http to this machine, with no user name.
    fn of(address: &str) -> Option<Self> {
        let uri: Uri = address.parse().ok()?;
        let host = uri.host()?.to_ascii_lowercase();
        let is_loopback = host == "localhost"
            || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        let (is_secure, port) = match uri.scheme_str()? {
            _ if uri.authority()?.as_str().contains('@') => return None,
            "https" => (true, 443),
            "http" if is_loopback => (false, 80),
            _ => return None,
        };
        Some(Self { is_secure, host, port: uri.port_u16().unwrap_or(port) })
    }
}

impl Api {
    pub fn new(address: &str, token: Option<String>, patience: Duration) -> Result<Self> {
        let origin = Origin::of(address).ok_or_else(|| {
            let rule = "the API address must start with https://, or http:// for this machine, \
                        and hold no user name";
            Error::Usage(rule.into())
        })?;
        if token.as_ref().is_some_and(|token| HeaderValue::from_str(token).is_err()) {
            return Err(Error::Usage("the token holds a control character".into()));
        }
        // It fails only if a provider is there already.
        #[expect(
            deprecated,
            reason = "ring lacks post-quantum keys, but aws-lc is a far longer build"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut config = ureq::Agent::config_builder()
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(REQUEST_TIMEOUT))
            .user_agent(concat!("stepdrill/", env!("CARGO_PKG_VERSION")))
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        if !origin.is_secure {
            // A proxy could read the token.
            config = config.proxy(None);
        }
        let base = address.trim_end_matches('/').into();
        Ok(Self { agent: config.build().into(), base, origin, token, patience, pause: None })
    }

    pub(super) fn address(&self, path: &str) -> String {
        format!("{}/{path}", self.base)
    }

    /// Follows redirects within the API, waits out rate limits, and tries again after passing errors.
    pub(super) fn get(
        &mut self,
        address: &str,
        tell: &dyn Fn(Progress),
    ) -> Result<Answer, Failure> {
        let (mut address, mut errors) = (address.to_owned(), 0);
        for tried in 0..MOST_TRIES {
            self.wait(tell)?;
            let problem = match self.send(&self.own(&address)?) {
                Ok((status, headers, body)) => {
                    self.pause = asked_pause(&headers);
                    let says_limited = || body.to_ascii_lowercase().contains("rate limit");
                    match (status, header(&headers, "location")) {
                        (200, _) => return Ok(Answer { body, next: next_page(&headers) }),
                        (300..400, Some(location)) => address = location.into(),
                        (403 | 429, _) if self.pause.is_some() => {}
                        (403 | 429, _) if status == 429 || says_limited() => {
                            self.pause = Some(Duration::from_mins(1 << tried));
                        }
                        (500.., _) => {}
                        _ => return Err(self.refusal(status, &body)),
                    }
                    if status < 500 {
                        continue;
                    }
                    self.refusal(status, &body)
                }
                Err(error) => {
                    self.hide(&format!("no answer from {}: {error}", self.origin.host)).into()
                }
            };
            errors += 1;
            if errors == MOST_TRIES_AFTER_ERRORS {
                return Err(problem);
            }
            sleep(Duration::from_millis(500) * errors);
        }
        Err(format!("the API still redirects or limits after {MOST_TRIES} tries").into())
    }

    /// The whole address, if it is the API's own.
    fn own(&self, address: &str) -> Result<String, String> {
        let Origin { is_secure, host, port } = &self.origin;
        if address.starts_with('/') && !address.starts_with("//") {
            return Ok(format!(
                "http{}://{host}:{port}{address}",
                if *is_secure { "s" } else { "" }
            ));
        }
        match Origin::of(address).is_some_and(|origin| origin == self.origin) {
            true => Ok(address.into()),
            false => Err(self.hide(&format!(
                "the API points to another host, which is not asked: {}",
                address.split('?').next().unwrap_or_default()
            ))),
        }
    }

    fn send(&self, address: &str) -> Result<(u16, HeaderMap, String), ureq::Error> {
        let mut request = self.agent.get(address).header("accept", "application/vnd.github+json");
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let (head, mut body) = request.call()?.into_parts();
        let body = body.with_config().limit(LARGEST_PAGE).lossy_utf8(true).read_to_string()?;
        Ok((head.status.as_u16(), head.headers, self.hide(&body)))
    }

    fn wait(&mut self, tell: &dyn Fn(Progress)) -> Result<(), String> {
        match self.pause.take() {
            Some(pause) if pause > self.patience => Err(format!(
                "the rate limit lasts another {}, which is more than --rate-wait{}",
                format_duration(pause),
                self.token_hint()
            )),
            Some(pause) => {
                tell(Progress::Waiting(pause));
                sleep(pause);
                Ok(())
            }
            None => Ok(()),
        }
    }

    fn refusal(&self, status: u16, body: &str) -> Failure {
        let body: serde_json::Value = serde_json::from_str(body).unwrap_or_default();
        let said = body["message"].as_str().map(|it| format!(": {it:.200}")).unwrap_or_default();
        let is_denied = matches!(status, 401 | 403 | 404);
        let hint = if is_denied { self.token_hint() } else { "" };
        Failure { message: self.hide(&format!("the API answered {status}{said}{hint}")), is_denied }
    }

    fn token_hint(&self) -> &'static str {
        if self.token.is_none() { "; set GH_TOKEN or GITHUB_TOKEN" } else { "" }
    }

    fn hide(&self, text: &str) -> String {
        match self.token.as_ref().filter(|token| token.len() >= SHORTEST_TOKEN) {
            Some(token) => text.replace(token, "***"),
            None => text.into(),
        }
    }
}

fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

fn asked_pause(headers: &HeaderMap) -> Option<Duration> {
    let number = |name| header(headers, name)?.trim().parse::<u64>().ok();
    let until_reset = || {
        let reset =
            number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
        // At least a second, since the clocks may differ.
        Some(reset?.saturating_sub(Timestamp::now().as_second().unsigned_abs()).max(1))
    };
    number("retry-after").or_else(until_reset).map(Duration::from_secs)
}

fn next_page(headers: &HeaderMap) -> Option<String> {
    let links = header(headers, "link")?.split('<').filter_map(|link| link.split_once('>'));
    let mut next = links.filter(|(_, parameters)| parameters.replace('"', "").contains("rel=next"));
    next.next().map(|(address, _)| address.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_for_this_machine_only() {
        for address in
            ["https://a.test/api/v3", "http://127.0.0.1:1", "http://[::1]", "http://LOCALHOST"]
        {
            assert!(Origin::of(address).is_some(), "{address}");
        }
        for address in [
            "http://a.test",
            "http://127.0.0.1.a.test",
            "https://u:p@a.test",
            "a.test",
            "ftp://localhost",
        ] {
            assert_eq!(Origin::of(address), None, "{address}");
        }
    }

    #[test]
    fn only_the_same_scheme_host_and_port_is_followed() {
        let api = Api::new("https://a.test/api/v3", None, Duration::ZERO).unwrap();
        assert_eq!(api.own("/x").unwrap(), "https://a.test:443/x");
        assert!(api.own("https://A.test:443/x").is_ok());
        for address in
            ["http://a.test/x", "https://a.test:8443/", "https://a.test@b.test/", "//b.test/x"]
        {
            assert!(api.own(address).is_err(), "{address}");
        }
    }
}
