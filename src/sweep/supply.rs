//! Works backwards from a value that is wanted to where it comes from: a reply, a file, a variable or a context.

use super::flow::{files_written, names_file};
use super::samples::{matching_grep, picked_by_jq};
use super::script::Runs;
use super::steer::Steering;
use super::tweaks::Want;
use crate::expr::Expr;
use crate::shell::{Command, Frame, Ids, Link, Part, Redirect, TestKind, Word, prints_http_status};
use crate::trace::Fault;

/// Tools that are taken to pass a short value on as it is.
const TRANSPARENT: [&str; 11] =
    ["tr", "head", "tail", "sort", "uniq", "xargs", "tee", "cat", "sed", "cut", "rev"];
const SETTABLE: [&str; 8] =
    ["inputs", "vars", "matrix", "steps", "needs", "github", "runner", "job"];
/// Variables of the runner's that hold a path, which a drill must leave alone.
const FOLDERS: [(&str, &str); 3] = [
    ("GITHUB_WORKSPACE", "."),
    ("RUNNER_TEMP", "/home/runner/work/_temp"),
    ("HOME", "/home/runner"),
];

impl Steering<'_> {
    /// Has a word of `at` take a value.
    pub fn make(&mut self, word: &Word, at: &Command, want: &Want) {
        if self.is_spent() {
            return;
        }
        match word.parts.iter().find(|part| !matches!(part, Part::Text(_))) {
            Some(Part::Variable { name, .. }) => self.make_variable(name, at, word, want),
            Some(Part::Commands(ids)) => self.output(ids, want),
            Some(Part::Expression(text)) => self.make_expression(text, want),
            _ => {}
        }
    }

    fn make_expression(&mut self, text: &str, want: &Want) {
        self.supplied += 1;
        let Ok(expression) = Expr::parse(text) else { return };
        let Some(path) = expression
            .paths()
            .into_iter()
            .find(|path| path.len() > 1 && !path.contains(&"*".into()))
        else {
            return;
        };
        match path[0].to_lowercase().as_str() {
            "env" => self.tweaks.env(path[1].clone(), want.clone()),
            // Any other value would be masked wherever it occurs.
            "secrets" if want.text.is_empty() => self.tweaks.set(path.join("."), want.clone()),
            context if SETTABLE.contains(&context) => self.tweaks.set(path.join("."), want.clone()),
            _ => {}
        }
    }

    pub fn make_variable(&mut self, name: &str, at: &Command, word: &Word, want: &Want) {
        let (script, hints) = (self.script, &self.script.hints);
        if matches!(name, "?" | "PIPESTATUS") {
            let Some(read) = hints
                .status_reads
                .iter()
                .find(|read| word.span.bytes.contains(&read.span.bytes.start))
            else {
                return;
            };
            let commands = hints.commands_in(&read.follows);
            let culprit =
                commands.iter().find(|it| script.runs(it) == Runs::Fake).or(commands.last());
            return culprit.into_iter().for_each(|command| self.status(command, want.text == "0"));
        }
        if let Ok(position) = name.parse::<usize>() {
            let callers = script.callers_of(at);
            return callers.iter().for_each(|caller| {
                caller
                    .words
                    .get(position)
                    .into_iter()
                    .for_each(|word| self.make(word, caller, want))
            });
        }
        if let Some(repeated) =
            hints.loops_around(at).find(|repeated| repeated.variable.as_deref() == Some(name))
        {
            return repeated.items.iter().take(1).for_each(|item| self.make(item, at, want));
        }
        let comes_first = |it: &&Command| {
            it.id < at.id
                || it.function() != at.function()
                || hints.loops_around(at).any(|l| l.commands.contains(&it.id))
        };
        let writers: Vec<&Command> = hints
            .commands
            .iter()
            .filter(comes_first)
            .filter(|it| it.written().iter().any(|it| it == name))
            .collect();
        if writers.is_empty() {
            return self.make_environment(name, want);
        }
        self.choose_writer(&writers, name, want);
    }

    fn choose_writer(&mut self, writers: &[&Command], name: &str, want: &Want) {
        let value = |writer: &Command| {
            writer.assignments.iter().rfind(|it| it.name == name).map(|it| it.value.clone())
        };
        let literal = |writer: &Command| value(writer).and_then(|word| word.literal);
        let fits =
            |text: &str| text == want.text || want.is_loose && !matches!(text, "" | "0" | "false");
        let is_computed = |writer: &Command| {
            value(writer).is_some_and(|word| word.literal.is_none() && !word.reads(name))
        };
        // A value that is worked out comes before a constant, which is often only a fallback.
        let computed = writers.iter().rfind(|writer| {
            is_computed(writer) || writer.runs_any(&["read", "mapfile", "readarray"])
        });
        let constant =
            writers.iter().rfind(|writer| literal(writer).is_some_and(|text| fits(&text)));
        let counting = writers
            .iter()
            .rfind(|writer| literal(writer).is_none())
            .filter(|_| !matches!(want.text.as_str(), "" | "0"));
        let Some(&chosen) = computed.or(constant).or(counting) else { return };
        for later in writers
            .iter()
            .filter(|other| other.id > chosen.id && literal(other).is_none_or(|text| !fits(&text)))
        {
            self.avoid(later);
        }
        let is_status = value(chosen).is_some_and(|word| word.reads("?"));
        if !is_status {
            self.reach(chosen);
        }
        match value(chosen) {
            Some(word) if is_computed(chosen) => self.make(&word, chosen, want),
            None if chosen.program().is_some() => self.feed(chosen, want),
            _ => {}
        }
    }

    pub fn make_environment(&mut self, name: &str, want: &Want) {
        self.supplied += 1;
        let in_context = |prefix: &str| {
            name.strip_prefix(prefix)
                .map(|rest| format!("{prefix}{rest}").replacen('_', ".", 1).to_lowercase())
        };
        let is_fixed = FOLDERS.iter().any(|(folder, _)| *folder == name)
            || ["PATH", "GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_STEP_SUMMARY"].contains(&name);
        let is_settled = want.is_loose
            && self.script.environment.get(name).is_some_and(|value| !value.is_empty());
        match in_context("GITHUB_").or(in_context("RUNNER_")).filter(|_| name != "GITHUB_TOKEN") {
            _ if is_fixed
                || is_settled
                || !name.starts_with(|c: char| c.is_alphabetic() || c == '_') => {}
            Some(path) => self.tweaks.set(path, want.clone()),
            None => self.tweaks.env(name.into(), want.clone()),
        }
    }

    /// Has a substitution print a value. A fallback after `||` is not where it should come from.
    fn output(&mut self, ids: &Ids, want: &Want) {
        let commands = self.script.hints.commands_in(ids);
        let Some(first) = commands.first() else { return };
        let boundary = first.frames.iter().position(|frame| {
            matches!(frame, Frame::Substitution(_) | Frame::ProcessSubstitution(_))
        });
        let depth = first.frames.len() - boundary.unwrap_or(0);
        let is_fallback = |command: &Command| {
            let inner = &command.frames[..command.frames.len().saturating_sub(depth)];
            inner.iter().any(|frame| {
                matches!(
                    frame,
                    Frame::AndOr { before: Some(Link::Or), .. } | Frame::Substitution(_)
                )
            })
        };
        if let Some((last, _)) =
            self.script.deciding(ids, depth).into_iter().rfind(|(command, _)| !is_fallback(command))
        {
            self.output_of(last, want);
        }
    }

    /// Has one command print a value.
    pub fn output_of(&mut self, command: &Command, want: &Want) {
        let script = self.script;
        let Some(program) = command.program().filter(|_| !self.is_spent()) else { return };
        let (spot, target) = ((self.index, command.id), script.target(command, program));
        let filter = script.tests_of(command.id).find_map(|test| match &test.kind {
            TestKind::Jq(filter) => Some(self.known(filter, command).unwrap_or_default()),
            _ => None,
        });
        let unfiltered = filter.as_ref().map(|filter| match want.text.as_str() {
            "" => Some(want.clone()),
            text => picked_by_jq(filter, text).map(|json| want.with_text(json)),
        });
        let input = match (script.runs(command), program) {
            (Runs::Fake, _) => {
                let status = want.text.parse().ok().filter(|status| (100..600).contains(status));
                let prints_status = prints_http_status(command.texts());
                self.tweaks.heal(spot);
                self.supplied += 1;
                return match status.filter(|_| prints_status) {
                    Some(200) => {}
                    Some(status) => self.tweaks.fail(spot, target, vec![Fault::Http(status)]),
                    None if prints_status && want.text == "000" => {
                        self.tweaks.fail(spot, target, vec![Fault::Refused])
                    }
                    None => self.tweaks.reply(
                        spot,
                        target,
                        unfiltered.flatten().unwrap_or_else(|| want.clone()),
                    ),
                };
            }
            (Runs::Function, _) => {
                let body = script
                    .hints
                    .function_called(command)
                    .map(|function| script.hints.commands_in(&function.body));
                let prints = |it: &&Command| it.is_work() || it.runs_any(&["echo", "printf"]);
                return body
                    .and_then(|body| body.iter().rfind(prints))
                    .into_iter()
                    .for_each(|last| self.output_of(last, want));
            }
            (_, "echo" | "printf" | "basename" | "dirname") => {
                return command
                    .arguments()
                    .iter()
                    .find(|word| word.literal.is_none())
                    .into_iter()
                    .for_each(|word| self.make(word, command, want));
            }
            (_, "seq" | "date") => return,
            (Runs::RealTool, "jq") => unfiltered.flatten(),
            (Runs::RealTool, _) => self.input_of_filter(command, program, want),
            _ => return,
        };
        let supplied = self.supplied;
        input.iter().for_each(|input| self.feed(command, input));
        if self.supplied == supplied {
            self.supplied += 1;
            self.tweaks.force(spot, target, want.clone());
        }
    }

    fn input_of_filter(&self, command: &Command, program: &str, want: &Want) -> Option<Want> {
        let lines =
            |line: &str| {
                Some(want.with_text(
                    format!("{line}\n").repeat(want.text.parse::<usize>().ok()?.min(50)),
                ))
            };
        let grep = self.script.tests_of(command.id).find_map(|test| match &test.kind {
            TestKind::Grep { .. } if test.is_negated => Some((Some(want.text.clone()), "")),
            TestKind::Grep { pattern, options } => Some((
                self.known(pattern, command).and_then(|it| matching_grep(&it, options)),
                options.as_str(),
            )),
            _ => None,
        });
        match (program, grep) {
            _ if want.text.is_empty() => Some(want.clone()),
            (_, Some((line, options))) if options.contains('c') => lines(&line?),
            (_, Some((line, _))) if want.is_loose => {
                Some(want.with_text(line? + if want.text.ends_with('\n') { "\n" } else { "" }))
            }
            (_, Some((line, _))) => {
                line.filter(|line| want.text.contains(line)).map(|_| want.clone())
            }
            ("wc", _) => lines("1"),
            ("awk", _) if command.arguments().iter().all(|word| !word.text.contains('/')) => {
                Some(want.with_text([want.text.trim(); 9].join(" ")))
            }
            _ => TRANSPARENT.contains(&program).then(|| want.clone()),
        }
    }

    /// Has a command read a value, from its pipe, its here-string or its file.
    pub fn feed(&mut self, command: &Command, want: &Want) {
        let script = self.script;
        let around = command.frames.iter().filter_map(|frame| match frame {
            Frame::Redirected(redirects) => Some(redirects.iter()),
            _ => None,
        });
        let redirect: Option<&Redirect> =
            command.redirects.iter().chain(around.flatten()).find(|it| it.feed().is_some());
        let piped = command.frames.iter().enumerate().find_map(|(index, frame)| match frame {
            Frame::Pipeline { left, .. } if !left.is_empty() => {
                Some((left, command.frames.len() - index))
            }
            _ => None,
        });
        let operand =
            script.tests_of(command.id).find_map(|test| test.subject.as_ref()).or_else(|| {
                command.arguments().last().filter(|word| {
                    piped.is_none()
                        && script.runs(command) == Runs::RealTool
                        && !word.text.starts_with('-')
                })
            });
        match (redirect, operand, piped) {
            (Some(redirect), ..)
                if redirect.operator != "<" || !redirect.target.commands.is_empty() =>
            {
                self.make(&redirect.target, command, want)
            }
            (Some(Redirect { target: file, .. }), ..) | (_, Some(file), _) => {
                self.fill_file(file, command, want)
            }
            (_, _, Some((left, depth))) => {
                let member = |it: &&Command| {
                    it.frames
                        .iter()
                        .rev()
                        .skip(depth)
                        .all(|frame| !matches!(frame, Frame::Substitution(_)))
                };
                script
                    .hints
                    .commands_in(left)
                    .iter()
                    .rfind(member)
                    .into_iter()
                    .for_each(|writer| self.output_of(writer, want));
            }
            _ => {}
        }
    }

    fn fill_file(&mut self, file: &Word, at: &Command, want: &Want) {
        let writes =
            |it: &&Command| files_written(it).iter().any(|written| names_file(file, written));
        match self.script.hints.commands[..at.id].iter().rfind(writes) {
            Some(writer) => self.output_of(writer, want),
            None => {
                if let Some(path) = self.path_of(file, at) {
                    self.supplied += 1;
                    self.tweaks.file(path, want.clone());
                }
            }
        }
    }

    /// A path as `file` takes it. It starts in the step's folder, which the study adds.
    pub fn path_of(&mut self, word: &Word, at: &Command) -> Option<String> {
        let mut environment = self.script.environment.clone();
        environment.extend(FOLDERS.map(|(name, path)| (name.into(), path.into())));
        let path = word
            .literal
            .clone()
            .or_else(|| self.script.hints.value_of(word, at.id, &environment))?;
        (!matches!(path.trim_end_matches('/'), "" | "." | ".." | "-"))
            .then(|| path.replacen("~/", "/home/runner/", 1))
    }
}
