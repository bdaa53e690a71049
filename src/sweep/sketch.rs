//! A study made from a step's text alone. Rules find their suspects in it as in a real one, so a step in which none
//! asks for a run need not be run.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::study::Mode;
use super::tweaks::Tweaks;
use super::{Run, Runs, Script, Site, Study, Subject};
use crate::fakes::{self, Treatment};
use crate::shell::{
    Assignment, Command, Expansion, Frame, Hints, Part, SHELLS, Word, fails_on_http_error,
    script_operand,
};
use crate::trace::{Call, Scenario};
use crate::workflow::Node;

/// They change which programs run, or how the shell starts.
const STEERING_VARIABLES: [&str; 3] = ["PATH", "BASH_ENV", "SHELLOPTS"];

impl<'a> Study<'a> {
    /// Takes every call to be reached, and the step to succeed. `None` unless the text shows all that the step calls.
    pub fn sketch(subject: Subject<'a>, base: &Scenario, rehearsal: &Rc<Run>) -> Option<Self> {
        let mut study = Self::unexplored(subject, base);
        let (script, step) = (&study.scripts[0], rehearsal.step());
        let filled = Hints::recalled(step.script.as_deref()?);
        let reading = Reading { subject, script, filled: &filled, env: &step.env };
        let adds_programs = !(base.file.is_empty() && base.stub.is_empty() && base.real.is_empty());
        if adds_programs || !reading.is_legible() {
            return None;
        }
        for command in &script.hints.commands {
            match reading.starts(command) {
                Starts::Hidden => return None,
                Starts::Fake => {
                    let call = Call { argv: reading.argv(command)?, ..Call::default() };
                    study.sites.push(Site::new(script, (0, command.id), &call, 0));
                }
                Starts::NoFake => {}
            }
        }
        study.worlds.push((Tweaks::default(), rehearsal.clone()));
        study.mode = Mode::Sketch { wants_run: Cell::new(false) };
        Some(study)
    }

    /// Whether a sketch has been asked for a run.
    pub fn wants_run(&self) -> bool {
        matches!(&self.mode, Mode::Sketch { wants_run } if wants_run.get())
    }
}

enum Starts {
    Fake,
    NoFake,
    /// It may start what the text does not show.
    Hidden,
}

/// A part of a word.
enum Piece<'a> {
    Known(&'a str),
    /// It comes from a call or from outside the step, so a drill would invent it.
    Data,
    /// The script picks it as it runs, and it may be an option or a subcommand.
    Chosen,
}

struct Reading<'a> {
    subject: Subject<'a>,
    script: &'a Script,
    /// The script with its expressions filled in.
    filled: &'a Hints,
    env: &'a BTreeMap<String, String>,
}

impl Reading<'_> {
    fn is_legible(&self) -> bool {
        let hints = &self.script.hints;
        let declared = self.subject.env_maps().flat_map(Node::entries).map(|(name, _)| &name.raw);
        let exported = hints.assignments().filter(|(command, _)| {
            // `sudo PATH=… make` starts a fake all the same.
            self.script.runs(command) != Runs::Fake
        });
        let mut variables = declared.chain(exported.map(|(_, it)| &it.name));
        let depth = |command: &Command| command.frames.len();
        !hints.has_errors
            && !self.filled.has_errors
            && hints.commands.iter().map(depth).eq(self.filled.commands.iter().map(depth))
            && !variables.any(|name| STEERING_VARIABLES.contains(&name.as_str()))
    }

    fn starts(&self, command: &Command) -> Starts {
        let words = command.argv();
        let is_absent = |word: &Word| !self.may_be_script(command, word);
        let (is_shown, starts) = match self.script.runs(command) {
            Runs::Unknown => return Starts::Hidden,
            Runs::Fake | Runs::RealTool if words[0].text.contains('/') && !is_absent(&words[0]) => {
                return Starts::Hidden;
            }
            // What ssh is sent is a script too.
            Runs::Fake => (!command.runs_any(&["ssh"]), Starts::Fake),
            _ if command.runs_any(&SHELLS) && command.script.is_empty() => {
                let texts: Vec<_> = words.iter().map(|word| word.text.clone()).collect();
                match script_operand(&texts) {
                    Some(at) => (is_absent(&words[at]), Starts::Fake),
                    None => (self.reads_download(command), Starts::NoFake),
                }
            }
            _ if command.runs_any(&["source", "."]) => {
                (words.get(1).is_some_and(is_absent), Starts::NoFake)
            }
            _ => {
                let is_exec = |word: &str| ["-exec", "-execdir"].contains(&word);
                let hides_call = command.runs_any(&["eval"])
                    || command.runs_any(&["find"]) && command.literal_words().any(is_exec)
                    || command.runs_any(&["awk"]) && self.script.source(command).contains("system");
                (!hides_call, Starts::NoFake)
            }
        };
        if is_shown { starts } else { Starts::Hidden }
    }

    /// A fake's download is a script that does nothing.
    fn reads_download(&self, shell: &Command) -> bool {
        let Some(Frame::Pipeline { left, .. }) = shell.frames.first() else { return false };
        self.script.hints.commands_in(left).iter().all(|it| it.runs_any(&["curl", "wget"]))
    }

    /// `None` if a word that decides how the call is judged is not known until it runs.
    fn argv(&self, command: &Command) -> Option<Vec<String>> {
        let keeps_status = command.frames.iter().all(|frame| {
            matches!(frame, Frame::Branch { .. } | Frame::CaseArm { .. } | Frame::LoopBody(_))
        });
        let ignores_errors =
            command.runs_any(&["curl"]) && !fails_on_http_error(command.literal_words());
        let words = self.filled.commands[command.id].argv();
        let word = |(index, word): (usize, &Word)| {
            let is_open = word.prefix().is_empty();
            let may_split = !word.text.starts_with('"') || word.text.contains('@');
            let may_be_option = is_open && (index == 2 || may_split)
                || word.prefix().starts_with('-')
                || index > 0 && words[index - 1].is_any(&["-q", "--jq"]);
            let may_steer =
                ignores_errors || is_open && index == 1 || may_be_option && !keeps_status;
            let text = word.parts.iter().map(|part| match self.piece(part) {
                Piece::Known(text) => Some(text),
                Piece::Chosen if may_steer => None,
                Piece::Data if ignores_errors => Some("https://unknown.test/file"),
                Piece::Data | Piece::Chosen => Some("unknown"),
            });
            text.collect::<Option<String>>()
        };
        words.iter().enumerate().map(word).collect()
    }

    fn piece<'p>(&'p self, part: &'p Part) -> Piece<'p> {
        let hints = &self.script.hints;
        let name = match part {
            Part::Text(text) => return Piece::Known(text),
            Part::Variable { name, expansion: Expansion::Plain } => name,
            Part::Commands(_) | Part::Arithmetic(_) => return Piece::Data,
            Part::Variable { .. } | Part::Expression(_) => return Piece::Chosen,
        };
        let is_output = |it: &Assignment| matches!(it.value.parts[..], [Part::Commands(_)]);
        let setters = || hints.commands.iter().filter(|it| it.written().contains(name));
        let is_given = !name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            || hints.loops.iter().any(|it| it.variable.as_ref() == Some(name));
        match (setters().next(), self.env.get(name)) {
            _ if is_given => Piece::Chosen,
            (None, Some(value)) if !value.contains(' ') => Piece::Known(value),
            (_, None) if setters().all(|it| it.assignments.iter().all(is_output)) => Piece::Data,
            _ => Piece::Chosen,
        }
    }

    /// Whether a word may name a script, which has failure paths of its own: one of the repository's, or one that the
    /// step writes.
    fn may_be_script(&self, command: &Command, word: &Word) -> bool {
        let Some(path) = &word.literal else { return true };
        let name = path.rsplit('/').next().unwrap_or_default();
        if fakes::treatment(name) == Treatment::ToolWrapper {
            return false;
        }
        let prepares = |other: &Command| {
            let names_it = |it: &Word| it.text.contains(name);
            other.runs_any(&["cd", "pushd", "cp", "mv", "ln"])
                || other.program() != command.program()
                    && !other.runs_any(&["chmod"])
                    && other.all_words().any(names_it)
        };
        let directory = self.subject.directory().map_or(Some(""), |it| it.template.as_literal());
        let Some(directory) = directory else { return true };
        // The repository may be checked out into any of the folders on the way.
        let path = Path::new(directory).join(path);
        let parts: Vec<_> = path.iter().collect();
        let is_there = |from| {
            let rest: PathBuf = parts[from..].iter().collect();
            self.subject.repository.root().join(rest).exists()
        };
        self.script.hints.commands.iter().any(prepares)
            || path.is_absolute()
            || parts.iter().any(|part| *part == ".." || part.to_string_lossy().contains(['*', '~']))
            || (0..parts.len()).any(is_there)
    }
}
