//! What `-w` prints.

use serde_json::{Map, Value, json};

use super::transfer::Outcome;
use crate::fakes::Action;
use crate::fakes::actions::complain;
use crate::fakes::web::{Request, Response, Url};

/// The variables of a finished transfer. Floats are times.
pub fn variables(
    request: &Request,
    url: &str,
    saved_as: Option<&str>,
    outcome: &Outcome,
) -> Map<String, Value> {
    let parts = Url::split(url);
    let response = outcome.response.as_ref();
    let status = response.map_or(0, |response| response.status);
    let took = outcome.took.as_secs_f64();
    let address = if response.is_some() { "192.0.2.1" } else { "" };
    let fields = [
        ("content_type", json!(response.map(Response::content_type))),
        ("errormsg", json!(outcome.failure.as_ref().map(|failure| &failure.message))),
        ("exitcode", json!(outcome.status())),
        ("filename_effective", json!(saved_as)),
        ("http_code", json!(status)),
        ("http_connect", json!(0)),
        ("http_version", json!(if response.is_some() { "1.1" } else { "0" })),
        ("local_ip", json!(address)),
        ("method", json!(request.method)),
        ("num_connects", json!(u8::from(response.is_some()))),
        ("num_headers", json!(response.map_or(0, |response| response.headers().len()))),
        ("num_redirects", json!(u8::from(outcome.redirect.is_some()))),
        ("redirect_url", json!(response.and_then(|response| response.location.as_ref()))),
        ("remote_ip", json!(address)),
        ("remote_port", json!(parts.port)),
        ("response_code", json!(status)),
        ("scheme", json!(parts.scheme.to_ascii_uppercase())),
        ("size_download", json!(outcome.downloaded)),
        ("size_header", json!(response.map_or(0, |response| response.head().len()))),
        ("size_upload", json!(request.body.as_ref().map_or(0, Vec::len))),
        ("time_starttransfer", json!(if response.is_some() { took } else { 0.0 })),
        ("time_total", json!(took)),
        ("url", json!(url)),
        ("url.host", json!(parts.host)),
        ("url.path", json!(parts.path)),
        (
            "url_effective",
            json!(outcome.redirect.as_ref().and_then(|hop| hop.location.as_deref()).unwrap_or(url)),
        ),
    ];
    let zero_counts =
        "local_port num_certs size_request speed_download speed_upload ssl_verify_result urlnum";
    let zero_times = "time_appconnect time_connect time_namelookup time_pretransfer time_redirect";
    (fields.into_iter())
        .chain(zero_counts.split(' ').map(|name| (name, json!(0))))
        .chain(zero_times.split(' ').map(|name| (name, json!(0.0))))
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}

pub fn render(format: &str, variables: &Map<String, Value>, outcome: &Outcome) -> Vec<Action> {
    let headers = outcome.response.as_ref().map(Response::headers).unwrap_or_default();
    let mut actions = Vec::new();
    let mut stream: fn(Vec<u8>) -> Action = Action::Stdout;
    let mut text = String::new();
    let mut rest = format;
    while let Some(first) = rest.chars().next() {
        let enclosed = |start| rest.strip_prefix(start)?.split_once('}');
        let escapes = [("%%", '%'), ("\\n", '\n'), ("\\r", '\r'), ("\\t", '\t')];
        if let Some((name, after)) = enclosed("%header{") {
            let found = headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
            text.extend(found.map(|(_, value)| value.as_str()));
            rest = after;
        } else if let Some((name, after)) = enclosed("%{") {
            rest = after;
            match (name, variables.get(name)) {
                ("stdout" | "stderr", _) => {
                    actions.push(stream(std::mem::take(&mut text).into()));
                    stream = if name == "stdout" { Action::Stdout } else { Action::Stderr };
                }
                ("onerror", _) if outcome.failure.is_none() => break,
                ("onerror", _) => {}
                ("json", _) => text += &json!(variables).to_string(),
                ("header_json", _) => {
                    let lists = headers
                        .iter()
                        .map(|(name, value)| (name.to_ascii_lowercase(), json!([value])));
                    text += &Value::Object(lists.collect()).to_string();
                }
                (_, Some(value)) => text += &shown(name, value),
                (_, None) => {
                    actions.push(complain(format!("curl: unknown --write-out variable: '{name}'")))
                }
            }
        } else {
            let escape = escapes
                .iter()
                .find_map(|(escape, meant)| Some((*meant, rest.strip_prefix(escape)?)));
            let (character, after) = escape.unwrap_or((first, &rest[first.len_utf8()..]));
            text.push(character);
            rest = after;
        }
    }
    actions.push(stream(text.into()));
    actions
}

fn shown(name: &str, value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(time) if time.is_f64() => format!("{:.6}", time.as_f64().unwrap_or_default()),
        Value::Number(code) if matches!(name, "http_code" | "response_code" | "http_connect") => {
            format!("{:0>3}", code.to_string())
        }
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
