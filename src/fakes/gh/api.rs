//! `gh api`.

use serde_json::{Map, Value};

use super::output::{Answer, pages};
use super::{NO_REPOSITORY, failure, has_repository, shapes};
use crate::fakes::actions::{fail, print_line};
use crate::fakes::args::Args;
use crate::fakes::generic::endure;
use crate::fakes::web::{Reader, Request, Response, read_input, reason};
use crate::fakes::{Action, Surroundings};
use crate::trace::Fault;

pub const VALUED: &str =
    "X method H header f raw-field F field input q jq t template p preview cache hostname";

/// The request, or the name of a file that could not be read.
pub fn request(args: &Args, read: Reader) -> Result<Request, String> {
    let mut read = |path: &str| read(path).ok_or_else(|| path.to_owned());
    let mut fields = Map::new();
    for (option, field) in &args.options {
        let Some((key, text)) = field.and_then(|field| field.split_once('=')) else { continue };
        let value = match (*option, text.strip_prefix('@')) {
            ("f" | "raw-field", _) => text.into(),
            ("F" | "field", Some(path)) => String::from_utf8_lossy(&read(path)?).into(),
            ("F" | "field", None) => {
                let typed = serde_json::from_str(text).ok();
                typed
                    .filter(|value: &Value| value.is_i64() || value.is_boolean() || value.is_null())
                    .unwrap_or(text.into())
            }
            _ => continue,
        };
        fields.insert(key.into(), value);
    }
    let body = match args.value("input") {
        Some(path) => Some(read(path)?),
        None => (!fields.is_empty()).then(|| Value::Object(fields).to_string().into()),
    };
    let method = args
        .value("X method")
        .unwrap_or(if body.is_some() { "POST" } else { "GET" })
        .to_ascii_uppercase();
    let url = match args.operand(1) {
        full if full.contains("://") => full.into(),
        path => format!("https://api.github.com/{}", path.trim_start_matches('/')),
    };
    let mut request = Request { method, urls: vec![url], headers: Vec::new(), body };
    args.values("H header").for_each(|line| request.add_header(line));
    if request.header("content-type").is_none() {
        request.add_header("Content-Type: application/json; charset=utf-8");
    }
    Ok(request)
}

fn misuse(args: &Args, around: &mut dyn Surroundings) -> Option<String> {
    let explicit_write =
        args.value("X method").is_some_and(|method| !method.eq_ignore_ascii_case("GET"));
    let has_placeholder =
        ["{owner}", "{repo}", ":owner", ":repo"].iter().any(|name| args.operand(1).contains(name));
    Some(match () {
        () if args.operands.len() != 2 => {
            format!("accepts 1 arg(s), received {}", args.operands.len().saturating_sub(1))
        }
        () if args.has("R repo") => "unknown flag: --repo".into(),
        () if args.has("paginate") && explicit_write && args.operand(1) != "graphql" => {
            "the `--paginate` option is not supported for non-GET requests".into()
        }
        () if args.has("slurp") && args.has("q jq t template") => {
            "the `--slurp` option is not supported with `--jq` or `--template`".into()
        }
        () if args.has("slurp") && !args.has("paginate") => {
            "`--paginate` required when passing `--slurp`".into()
        }
        () if has_placeholder && !has_repository(args, around) => {
            format!("unable to expand placeholder in path: {NO_REPOSITORY}")
        }
        () => return None,
    })
}

pub fn respond(args: &Args, around: &mut dyn Surroundings) -> Vec<Action> {
    if let Some(message) = misuse(args, around) {
        return fail(1, message);
    }
    let request = match request(args, &mut |path| read_input(around, path)) {
        Ok(request) => request,
        Err(path) => return fail(1, format!("open {path}: no such file or directory")),
    };
    let url = request.urls.first().map_or("", String::as_str);
    let mut actions = Vec::new();
    let fault = around.next_fault();
    let status = match (endure(fault, None, &mut actions), fault) {
        (_, Fault::Http(status @ (..300 | 400..))) => status,
        (Ok(()), _) if request.has_broken_json() => 400,
        (Ok(()), _) => 200,
        (Err(fault), _) => return [actions, failure(fault, url)].concat(),
    };
    let body = if status >= 400 {
        vec![Action::Stdout(Response::to(&request, url, status, false, around).body)]
    } else {
        let answer = match around.next_reply() {
            Some(reply) => Answer::Given(joined(reply, args)),
            None if status == 204 || request.method == "DELETE" => Answer::Given(String::new()),
            None => {
                let page = shapes::endpoint(
                    &request.method,
                    url,
                    args.value("q jq").unwrap_or_default(),
                    around,
                );
                Answer::Invented(if args.has("slurp") { vec![page].into() } else { page })
            }
        };
        answer.print(args, around)
    };
    if args.has("i include") {
        actions.push(print_line(format!(
            "HTTP/2.0 {status} {}\nContent-Type: application/json; charset=utf-8\r\n\r\n",
            reason(status)
        )));
    }
    if !args.has("silent") {
        actions.extend(body);
    }
    if status >= 400 {
        actions.extend(fail(1, format!("gh: {} (HTTP {status})", reason(status))));
    }
    actions
}

/// A reply of several JSON values is several pages. gh merges arrays, and `--slurp` wraps any pages.
fn joined(reply: String, args: &Args) -> String {
    match pages(&reply) {
        Some(pages) if args.has("slurp") => Value::from(pages).to_string(),
        Some(pages) if pages.len() > 1 && !args.has("paginate") => {
            pages.iter().take(1).map(Value::to_string).collect()
        }
        Some(pages)
            if pages.len() > 1 && !args.has("q jq") && pages.iter().all(Value::is_array) =>
        {
            Value::from_iter(pages.iter().filter_map(Value::as_array).flatten().cloned())
                .to_string()
        }
        _ => reply,
    }
}
