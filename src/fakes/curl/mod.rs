//! curl 8.5, as ubuntu-24.04 runners have it.

mod console;
mod errors;
mod options;
mod request;
mod transfer;
mod write_out;

use std::time::Duration;

use console::{Console, HINT};
use errors::Failure;
use options::{Given, Options, Refusal};
use transfer::Transfer;

use super::actions::{Sink, print_line};
use super::web::{Reader, Request, Url, read_input};
use super::{Action, Surroundings};

const VERSION: &str = "curl 8.5.0 (x86_64-pc-linux-gnu) libcurl/8.5.0 OpenSSL/3.0.13";

pub fn respond(words: &[String], around: &mut dyn Surroundings) -> Vec<Action> {
    let mut given = Vec::new();
    let parsed = options::parse(words, &mut |path| read_input(around, path), &mut given, 0);
    let mut console = Console { global: Options(&given), actions: Vec::new() };
    match console.global.all("version help manual").next().map(|given| given.name) {
        Some("version") => return vec![print_line(VERSION)],
        Some(_) => return vec![print_line("Usage: curl [options...] <url>")],
        None => {}
    }
    let status =
        parsed.and_then(|()| run_all(&given, &mut console, around)).unwrap_or_else(|refusal| {
            console.refuse(&refusal);
            refusal.status
        });
    console.actions.push(Action::Exit(status));
    console.actions
}

/// What the call sends, and how long one attempt waits. `None` if curl would refuse the arguments.
pub fn describe(words: &[String], read: Reader) -> Option<(Request, Option<Duration>)> {
    let mut given = Vec::new();
    options::parse(words, read, &mut given, 0).ok()?;
    let options = Options(&given);
    let mut request = request::build(options, read).ok()?;
    request::attach_uploads(&mut request, options, read)?;
    Some((request, transfer::time_limit(options)))
}

fn run_all(
    given: &[Given],
    console: &mut Console,
    around: &mut dyn Surroundings,
) -> Result<u8, Refusal> {
    let mut status = 0;
    for group in given.split(|given| given.name == "next") {
        status = run_group(Options(group), console, around)?;
        if status != 0 && console.global.on("fail-early") {
            break;
        }
    }
    Ok(status)
}

/// Fetches the URLs between two uses of `--next`. The status is the last one's.
fn run_group(
    options: Options,
    console: &mut Console,
    around: &mut dyn Surroundings,
) -> Result<u8, Refusal> {
    let read: Reader = &mut |path| read_input(around, path);
    let mut request = request::build(options, read)?;
    let format =
        options.last("write-out").map(|given| request::text_or_file(given, read)).transpose()?;
    check(options, &request)?;
    if request::attach_uploads(&mut request, options, read).is_none() {
        if let Some(path) = options.value("upload-file") {
            console.say(&format!("curl: Can't open '{path}'\n{HINT}"));
        }
        console.error(&Failure::usual(26, Url::default()));
        return Ok(26);
    }
    if options.on("head") && request.body.is_some() {
        console.warn("You can only select one HTTP request method! You asked for both POST (-d, --data) and HEAD (-I, --head).");
        return Ok(2);
    }
    let mut outputs = options.all("output remote-name");
    let mut status = 0;
    for (url, as_given) in request.urls.iter().zip(options.all("url")) {
        let path = match prepare(&as_given.value, outputs.next(), options, around) {
            Ok(path) => path,
            Err(failure) => {
                console.error(&failure);
                return Ok(failure.code);
            }
        };
        let sink = Sink::at(path.as_deref().unwrap_or("-"));
        let earlier = console.actions.len();
        let outcome = Transfer { options, request: &request, url, sink }.run(console, around);
        let has_hung = console.actions[earlier..].contains(&Action::WaitForever);
        if let Some(format) = &format {
            let variables = write_out::variables(&request, url, path.as_deref(), &outcome);
            console.actions.extend(write_out::render(
                &String::from_utf8_lossy(format),
                &variables,
                &outcome,
            ));
        }
        status = outcome.status();
        if has_hung || (status != 0 && console.global.on("fail-early")) {
            break;
        }
    }
    Ok(status)
}

fn check(options: Options, request: &Request) -> Result<(), Refusal> {
    if let Some(later) = options.last("fail fail-with-body")
        && options.on("fail")
        && options.on("fail-with-body")
    {
        let detail = Some("You must select either --fail or --fail-with-body, not both.".into());
        return Err(Refusal { detail, ..Refusal::of(&later.spelled, "is badly used here") });
    }
    if request.urls.is_empty() {
        let message = if options.0.is_empty() { "" } else { "(2) no URL specified" };
        return Err(Refusal { status: 2, detail: None, message: message.into() });
    }
    Ok(())
}

/// The file that the body of `url` goes to, unless curl gives up before the transfer.
fn prepare(
    url: &str,
    output: Option<&Given>,
    options: Options,
    around: &mut dyn Surroundings,
) -> Result<Option<String>, Failure> {
    if let Some(failure) = Failure::of_glob(url).filter(|_| !options.on("globoff")) {
        return Err(failure);
    }
    let header_file = options.value("dump-header").and_then(|path| Sink::at(path).file());
    if header_file.is_some_and(|path| !around.can_write(path)) {
        return Err(Failure::cannot_save());
    }
    let name = match output {
        Some(given) if given.name == "output" => given.value.as_str(),
        _ if output.map_or(options.on("remote-name-all"), |given| given.on) => {
            Url::split(url).file_name()
        }
        _ => return Ok(None),
    };
    match (name, options.value("output-dir")) {
        ("", _) if options.on("remote-header-name") => Ok(Some("download".into())),
        ("", _) => Err(Failure::cannot_save()),
        ("-", _) => Ok(None),
        (_, Some(folder)) => Ok(Some(format!("{folder}/{name}"))),
        (_, None) => Ok(Some(name.into())),
    }
}
