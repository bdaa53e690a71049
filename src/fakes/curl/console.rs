//! What curl says on stderr, as far as `-s` and `-S` let it.

use super::errors::Failure;
use super::options::{Options, Refusal};
use crate::fakes::Action;
use crate::fakes::actions::complain;

pub const HINT: &str = "curl: try 'curl --help' or 'curl --manual' for more information";

const METER: &str =
    "  % Total    % Received % Xferd  Average Speed   Time    Time     Time  Current
                                 Dload  Upload   Total   Spent    Left  Speed
  0     0    0     0    0     0      0      0 --:--:-- --:--:-- --:--:--     0";

/// curl breaks a warning at a space once it passes this many characters.
const WARNING_WIDTH: usize = 70;

/// Collects a call's actions.
pub struct Console<'a> {
    /// All options, because `-s` and its kin hold across `--next`.
    pub global: Options<'a>,
    pub actions: Vec<Action>,
}

impl Console<'_> {
    fn silent(&self) -> bool {
        self.global.on("silent")
    }

    fn shows_errors(&self) -> bool {
        !self.silent() || self.global.on("show-error")
    }

    /// Prints to stderr, or to stdout after `--stderr -`.
    pub fn say(&mut self, text: &str) {
        self.actions.push(match self.global.value("stderr") {
            Some("-") => Action::Stdout(format!("{text}\n").into()),
            _ => complain(text),
        });
    }

    pub fn meter(&mut self) {
        let hidden = self.global.last("progress-meter").is_some_and(|given| !given.on);
        if !self.silent() && !hidden {
            self.say(&if self.global.on("progress-bar") {
                "#".repeat(72) + " 100.0%"
            } else {
                METER.into()
            });
        }
    }

    pub fn error(&mut self, failure: &Failure) {
        if self.shows_errors() {
            self.say(&format!("curl: ({}) {}", failure.code, failure.message));
        }
    }

    pub fn warn(&mut self, mut text: &str) {
        while !self.silent() && !text.is_empty() {
            let head = text.get(..WARNING_WIDTH).filter(|_| text.len() > WARNING_WIDTH);
            let cut = head
                .map_or(text.len(), |head| head.rfind(' ').map_or(head.len(), |space| space + 1));
            let (line, rest) = text.split_at(cut);
            self.say(&format!("Warning: {line}"));
            text = rest;
        }
    }

    pub fn refuse(&mut self, refusal: &Refusal) {
        if let Some(detail) = refusal.detail.as_ref().filter(|_| self.shows_errors()) {
            self.say(&format!("curl: {detail}"));
        }
        if !refusal.message.is_empty() {
            self.say(&format!("curl: {}", refusal.message));
        }
        self.say(HINT);
    }
}
