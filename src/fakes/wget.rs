//! GNU wget 1.21.

use std::time::Duration;

use super::actions::{Sink, complain, fail, make_parent, print_line};
use super::args::Args;
use super::generic::endure;
use super::sleep::{bounded, interval};
use super::web::{MOST_ATTEMPTS, Reader, Request, Response, Url, is_redirect, read_input, reason};
use super::{Action, Surroundings};
use crate::trace::Fault;

const VALUED: &str = "O output-document P directory-prefix t tries T timeout read-timeout connect-timeout \
    dns-timeout w wait waitretry retry-on-http-error header method post-data post-file body-data body-file \
    n o output-file a append-output i input-file e execute U user-agent user password http-user http-password \
    referer progress limit-rate l level A accept R reject D domains I X B Q cut-dirs max-redirect ca-certificate \
    certificate private-key secure-protocol load-cookies save-cookies";

const PERIODS: [&str; 6] =
    ["T timeout", "read-timeout", "connect-timeout", "dns-timeout", "w wait", "waitretry"];

pub fn respond(words: &[String], around: &mut dyn Surroundings) -> Vec<Action> {
    let args = Args::parse(words, VALUED);
    if args.has("V version") {
        return vec![print_line("GNU Wget 1.21.4 built on linux-gnu.")];
    }
    for names in PERIODS {
        if let Some(bad) = args.values(names).find(|period| interval(period).is_none()) {
            let name = names.rsplit(' ').next().unwrap_or(names);
            return fail(2, format!("wget: --{name}: Invalid time period ‘{bad}’"));
        }
    }
    let Some(request) = request(&args, &mut |path| read_input(around, path)) else {
        return fail(3, "wget: a file that its options name is missing: No such file or directory");
    };
    if request.urls.is_empty() && !args.has("i input-file") {
        let usage = "Usage: wget [OPTION]... [URL]...\n\nTry `wget --help' for more options.";
        return fail(1, format!("wget: missing URL\n{usage}"));
    }
    let mut call = Call { args: &args, request: &request, around, actions: Vec::new() };
    // wget empties the -O file before it connects.
    if let Some(path) = args.value("O output-document").filter(|_| !args.has("spider")) {
        if Sink::at(path).file().is_some_and(|path| !call.around.can_write(path)) {
            return fail(1, format!("{path}: No such file or directory"));
        }
        call.actions.extend(Sink::at(path).write(Vec::new(), false));
    }
    // Among several failures the lowest status wins, except that 1 yields to all others.
    let statuses: Vec<u8> = request.urls.iter().map(|url| call.fetch(url)).collect();
    let worst = statuses
        .into_iter()
        .filter(|status| *status != 0)
        .min_by_key(|status| (*status == 1, *status));
    call.actions.push(Action::Exit(worst.unwrap_or(0)));
    call.actions
}

/// What the call sends, and how long one try waits.
pub fn describe(words: &[String], read: Reader) -> Option<(Request, Option<Duration>)> {
    let args = Args::parse(words, VALUED);
    Some((request(&args, read)?, time_limit(&args)))
}

fn request(args: &Args, read: Reader) -> Option<Request> {
    let mut urls: Vec<String> = args.operands.iter().map(|url| (*url).into()).collect();
    if let Some(list) = args.value("i input-file") {
        urls.extend(String::from_utf8_lossy(&read(list)?).split_whitespace().map(String::from));
    }
    let body = match args.value("post-file body-file") {
        Some(path) => Some(read(path)?),
        None => args.value("post-data body-data").map(Vec::from),
    };
    let method = args.value("method").unwrap_or(if body.is_some() { "POST" } else { "GET" }).into();
    let mut request = Request { method, urls, headers: Vec::new(), body };
    args.values("header").for_each(|line| request.add_header(line));
    Some(request)
}

fn time_limit(args: &Args) -> Option<Duration> {
    let seconds = args.value("T timeout read-timeout").and_then(interval).unwrap_or(900.0);
    bounded(seconds).filter(|limit| !limit.is_zero())
}

/// How one try went wrong.
struct Setback {
    status: u8,
    retried: bool,
}

struct Call<'a> {
    args: &'a Args<'a>,
    request: &'a Request,
    around: &'a mut dyn Surroundings,
    actions: Vec<Action>,
}

impl Call<'_> {
    fn log(&mut self, text: impl Into<String>) {
        if !self.args.has("q quiet o output-file a append-output") {
            self.actions.push(complain(text));
        }
    }

    /// Whether `-nX` or its long form was given.
    fn without(&self, letter: char, long: &str) -> bool {
        self.args.has(long) || self.args.values("n").any(|letters| letters.contains(letter))
    }

    fn log_verbose(&mut self, text: &str) {
        if !self.without('v', "no-verbose") {
            self.log(text);
        }
    }

    fn fetch(&mut self, url: &str) -> u8 {
        if Url::split(url).host.is_empty() {
            self.log(format!(
                "{}: Invalid host name.",
                if url.is_empty() { "http://" } else { url }
            ));
            return 1;
        }
        let Some(path) = self.destination(url) else { return 0 };
        let tries = match self.args.value("t tries") {
            Some("0" | "inf") => u64::MAX,
            given => given.and_then(|tries| tries.parse().ok()).unwrap_or(20),
        };
        let longest_wait = self.args.value("waitretry").and_then(interval).unwrap_or(10.0);
        for done in 1..=MOST_ATTEMPTS {
            let Err(setback) = self.try_once(url, &path) else { return 0 };
            if !setback.retried {
                return setback.status;
            }
            if done >= tries {
                self.log_verbose("Giving up.");
                return 4;
            }
            self.log_verbose("Retrying.");
            self.actions.extend(bounded(longest_wait.min(done as f64)).map(Action::Wait));
        }
        self.actions.push(Action::WaitForever);
        4
    }

    /// `None` if `-nc` keeps a file that is already there.
    fn destination(&mut self, url: &str) -> Option<String> {
        if let Some(path) = self.args.value("O output-document") {
            return Some(path.into());
        }
        let name = Some(Url::split(url).file_name())
            .filter(|name| !name.is_empty())
            .unwrap_or("index.html");
        let path = self
            .args
            .value("P directory-prefix")
            .map_or(name.into(), |folder| format!("{folder}/{name}"));
        if self.args.has("c continue N timestamping") || !self.around.exists(&path) {
            return Some(path);
        }
        if self.without('c', "no-clobber") {
            return None;
        }
        let mut numbered = (1..MOST_ATTEMPTS).map(|number| format!("{path}.{number}"));
        Some(numbered.find(|path| !self.around.exists(path)).unwrap_or(path))
    }

    fn try_once(&mut self, url: &str, path: &str) -> Result<(), Setback> {
        let fault = self.around.next_fault();
        let limit = time_limit(self.args);
        let (status, retried, message) = match (endure(fault, limit, &mut self.actions), fault) {
            (_, Fault::Http(status)) if !is_redirect(status) => {
                return self.receive(url, path, status);
            }
            (Ok(()), _) => return self.receive(url, path, 200),
            (_, Fault::Exit(8)) => return self.receive(url, path, 500),
            (_, Fault::Exit(6)) => return self.receive(url, path, 401),
            (Err(Fault::Hang), _) => {
                (4, limit.is_some(), "Read error (Connection timed out) in headers.".into())
            }
            (_, Fault::Lost) => (4, true, "No data received.".into()),
            (_, Fault::Dns) => {
                let message =
                    format!("wget: unable to resolve host address ‘{}’", Url::split(url).host);
                (4, self.args.has("retry-on-host-error"), message)
            }
            (_, Fault::Exit(5)) => (5, false, "Unable to establish SSL connection.".into()),
            (_, Fault::Exit(status)) if status != 4 => {
                (status, false, format!("wget: failed with status {status}"))
            }
            _ => (4, self.args.has("retry-connrefused"), "failed: Connection refused.".into()),
        };
        self.log(message);
        Err(Setback { status, retried })
    }

    fn receive(&mut self, url: &str, path: &str, status: u16) -> Result<(), Setback> {
        let sink = if self.args.has("spider") { Sink::Nowhere } else { Sink::at(path) };
        let response = Response::to(self.request, url, status, sink.file().is_some(), self.around);
        let status = response.status;
        self.log_verbose(&format!(
            "HTTP request sent, awaiting response... {status} {}",
            reason(status)
        ));
        if self.args.has("S server-response") {
            let head = response.head();
            self.actions.extend(head.trim_end().lines().map(|line| complain(format!("  {line}"))));
        }
        if status < 400 || self.args.has("content-on-error") {
            let into_one_file = self.args.has("O output-document");
            self.actions.extend(sink.file().filter(|_| !into_one_file).and_then(make_parent));
            self.actions.extend(sink.write(response.body, into_one_file));
        }
        match status {
            ..=399 => Ok(()),
            401 => {
                self.log("Username/Password Authentication Failed.");
                Err(Setback { status: 6, retried: false })
            }
            _ => {
                self.log(match self.args.has("spider") {
                    true => "Remote file does not exist -- broken link!!!".into(),
                    false => format!("ERROR {status}: {}.", reason(status)),
                });
                let mut listed =
                    self.args.values("retry-on-http-error").flat_map(|list| list.split(','));
                // wget retries a gateway timeout without being asked.
                Err(Setback {
                    status: 8,
                    retried: status == 504 || listed.any(|code| code.parse() == Ok(status)),
                })
            }
        }
    }
}
