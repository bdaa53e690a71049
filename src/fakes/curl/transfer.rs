//! The attempts that curl makes for one URL.

use std::time::Duration;

use super::console::Console;
use super::errors::Failure;
use super::options::Options;
use crate::fakes::actions::{Sink, make_parent};
use crate::fakes::generic::endure;
use crate::fakes::sleep::bounded;
use crate::fakes::web::{MOST_ATTEMPTS, Request, Response, Url, is_redirect};
use crate::fakes::{Action, Surroundings};
use crate::trace::Fault;

const LONGEST_BACKOFF: Duration = Duration::from_secs(600);

/// How one attempt ended.
#[derive(Debug, Default)]
pub struct Outcome {
    pub response: Option<Response>,
    /// The redirect that `-L` followed to get the response.
    pub redirect: Option<Response>,
    pub failure: Option<Failure>,
    pub downloaded: usize,
    pub took: Duration,
}

impl Outcome {
    pub fn failed(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }

    pub fn status(&self) -> u8 {
        self.failure.as_ref().map_or(0, |failure| failure.code)
    }
}

/// How long one attempt waits for an answer. `--connect-timeout` does not cover that.
pub fn time_limit(options: Options) -> Option<Duration> {
    [options.number("max-time"), stall_limit(options)]
        .into_iter()
        .flatten()
        .filter_map(bounded)
        .min()
}

fn stall_limit(options: Options) -> Option<f64> {
    options.number("speed-time").or(options.number("speed-limit").map(|_| 30.0))
}

pub struct Transfer<'a> {
    pub options: Options<'a>,
    pub request: &'a Request,
    pub url: &'a str,
    pub sink: Sink<'a>,
}

impl Transfer<'_> {
    /// The outcome of the last attempt.
    pub fn run(&self, console: &mut Console, around: &mut dyn Surroundings) -> Outcome {
        if let Some(failure) = Failure::of_url(self.url) {
            console.error(&failure);
            return Outcome::failed(failure);
        }
        if let Some(path) = self.sink.file().filter(|_| self.options.on("create-dirs")) {
            console.actions.extend(make_parent(path));
        }
        console.meter();
        let seconds = |name| self.options.number(name).and_then(bounded);
        let retries = self.options.number("retry").unwrap_or_default() as u64;
        let mut backoff = Duration::from_secs(1);
        let mut elapsed = Duration::ZERO;
        for attempt in 0..MOST_ATTEMPTS {
            let mut outcome = self.attempt(console, around);
            self.deliver(&mut outcome, attempt, console, around);
            if let Some(failure) = &outcome.failure {
                console.error(failure);
            }
            elapsed = elapsed.saturating_add(outcome.took);
            let may_retry =
                attempt < retries && seconds("retry-max-time").is_none_or(|limit| elapsed < limit);
            let Some(problem) = self.problem(&outcome).filter(|_| may_retry) else {
                return outcome;
            };
            let wait = seconds("retry-delay").unwrap_or(backoff);
            let (whole_seconds, left) = (wait.as_secs(), retries - attempt);
            console.warn(&format!(
                "Problem {problem}. Will retry in {whole_seconds} seconds. {left} retries left."
            ));
            console.actions.push(Action::Wait(wait));
            elapsed = elapsed.saturating_add(wait);
            backoff = LONGEST_BACKOFF.min(backoff * 2);
        }
        console.actions.push(Action::WaitForever);
        Outcome::default()
    }

    fn attempt(&self, console: &mut Console, around: &mut dyn Surroundings) -> Outcome {
        let url = Url::split(self.url);
        let fault = around.next_fault();
        let limit = time_limit(self.options);
        let failure = match endure(fault, limit, &mut console.actions) {
            Ok(()) | Err(Fault::Http(_)) => return self.answered(fault, around),
            Err(Fault::Hang) => return self.unanswered(limit),
            Err(Fault::Exit(22)) => {
                let outcome = self.answered(Fault::Http(500), around);
                return Outcome { failure: Some(Failure::http(500)), ..outcome };
            }
            Err(Fault::Exit(18)) => {
                let response = Some(Response { status: 200, ..Response::default() });
                return Outcome { response, ..Outcome::failed(Failure::usual(18, url)) };
            }
            Err(Fault::Exit(code)) => code,
            Err(Fault::Dns) => 6,
            Err(Fault::Refused) => 7,
            Err(_) => 52,
        };
        Outcome::failed(Failure::usual(failure, url))
    }

    fn unanswered(&self, limit: Option<Duration>) -> Outcome {
        // The call never gets past an endless wait, so no further attempt may use up a fault.
        let Some(took) = limit else { return Outcome::default() };
        let failure = match stall_limit(self.options).and_then(bounded) == limit {
            true => {
                let (rate, seconds) =
                    (self.options.number("speed-limit").unwrap_or(1.0), took.as_secs());
                let text =
                    format!("Less than {rate} bytes/sec transferred the last {seconds} seconds");
                Failure::new(28, format!("Operation too slow. {text}"))
            }
            false => Failure::timed_out(took),
        };
        Outcome { took, ..Outcome::failed(failure) }
    }

    fn answered(&self, fault: Fault, around: &mut dyn Surroundings) -> Outcome {
        let (status, took) = match fault {
            Fault::Http(status) => (status, Duration::ZERO),
            Fault::Slow(delay) => (200, delay),
            _ => (200, Duration::ZERO),
        };
        let mut answer = |status| {
            Response::to(self.request, self.url, status, self.sink.file().is_some(), around)
        };
        let follows = is_redirect(status) && self.options.on("location location-trusted");
        let redirect = follows.then(|| answer(status));
        let response = answer(if follows { 200 } else { status });
        let fails = response.status >= 400
            && (self.options.on("fail") || self.options.on("fail-with-body"));
        let failure = fails.then(|| Failure::http(response.status));
        Outcome { response: Some(response), redirect, failure, downloaded: 0, took }
    }

    /// Writes the headers and the body where the options send them.
    fn deliver(
        &self,
        outcome: &mut Outcome,
        attempt: u64,
        console: &mut Console,
        around: &mut dyn Surroundings,
    ) {
        let head: String =
            outcome.redirect.iter().chain(&outcome.response).map(Response::head).collect();
        if console.global.on("verbose") {
            head.split_terminator('\n').for_each(|line| console.say(&format!("< {line}")));
        }
        if let Some(path) = self.options.value("dump-header") {
            console.actions.extend(Sink::at(path).write(head.clone().into(), attempt > 0));
        }
        let Some(response) = &outcome.response else { return };
        let rejected = outcome.status() == 22 && !self.options.on("fail-with-body");
        let shows_head = self.options.on("head") || self.options.on("include");
        let mut content = if shows_head { head.into_bytes() } else { Vec::new() };
        if !rejected && !self.options.on("head") {
            outcome.downloaded = response.body.len();
            content.extend(&response.body);
        }
        if outcome.failure.is_some() && (content.is_empty() || self.options.on("remove-on-error")) {
            return;
        }
        match self.sink.file() {
            Some(path) if !self.options.on("create-dirs") && !around.can_write(path) => {
                console.warn(&format!("Failed to open the file {path}: No such file or directory"));
                outcome.failure = Some(Failure::usual(23, Url::default()));
            }
            _ => console.actions.extend(self.sink.write(content, false)),
        }
    }

    /// curl's words for why it would try again, if it would.
    fn problem(&self, outcome: &Outcome) -> Option<&'static str> {
        let http_status = outcome.response.as_ref().map(|response| response.status);
        match (outcome.status(), http_status) {
            (5 | 6 | 12 | 28, _) => Some(": timeout"),
            (7, _) if self.options.on("retry-connrefused") => Some(": connection refused"),
            (0 | 22, Some(408 | 429 | 500 | 502..=504)) => Some(": HTTP error"),
            (1.., _) if self.options.on("retry-all-errors") => Some("(retrying all errors)"),
            _ => None,
        }
    }
}
