//! Answers a script that wants to start a program, or looks for one.

use std::io;
use std::mem::offset_of;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;

use super::dispatch::write_path;
use super::files::Found;
use super::job::Job;
use super::launch::Running;
use super::notify::{Answer, Caller};
use super::programs::{BIN, Image, ImageId, Program, Site};
use super::recall::PureCall;
use super::sites;
use super::wire::{self, Ticket};
use crate::fakes::base_name;
use crate::fakes::{self, Treatment};
use crate::sandbox::LaunchId;
use crate::sandbox::local::{is_in_system_folder, on_this_machine};
use crate::shell::{SHELLS, script_operand};
use crate::trace::{Fault, Origin, ScriptLine};

/// Starting a program takes about as long as this many operations on files.
const WORK_OF_A_START: u64 = 20;

impl Job<'_> {
    /// The program and ticket for a launch. The inner error is the workflow's own.
    pub fn first_image(&mut self, id: LaunchId) -> io::Result<Result<(PathBuf, Ticket), String>> {
        let launch = &self.launches[&id].launch;
        let (argv, name) = (
            launch.argv.clone(),
            launch.argv.first().map_or("", |program| base_name(program)).to_owned(),
        );
        let added = launch
            .search_path
            .iter()
            .find_map(|folder| self.files.start_of_file(&Path::new(folder).join(&name)));
        let program = match added {
            Some((path, start)) => self.programs.by_content(&name, path, &start),
            None => self.programs.by_name(&name),
        };
        let (path, flags) = match program {
            Program::Real { path, timed: true } => (path, wire::TIMED | wire::STEP),
            Program::Real { path, timed: false } | Program::Stub(path) => (path, 0),
            _ if SHELLS.contains(&name.as_str()) => {
                return Err(io::Error::other(format!("{name} is not installed on this machine")));
            }
            _ => return Ok(Err(format!("{name}: command not found"))),
        };
        let (site, is_foreign) = (Site::default(), flags == 0);
        let image = Image {
            launch: id,
            parent: None,
            argv,
            subject_at: 0,
            site,
            script: None,
            real: None,
            is_foreign,
            pure: None,
        };
        Ok(Ok((path, Ticket { image: self.programs.add(image).0, flags, seed: id.0 << 16 })))
    }

    pub fn on_exec(&mut self, caller: Caller, request: u64) -> nix::Result<Answer> {
        let [path, argv, source, line, parent, answer] = caller.words(request)?;
        let (path, parent) = (caller.path(path)?, ImageId(parent as u32));
        let text = |bytes: &[u8]| self.files.plain(&String::from_utf8_lossy(bytes));
        let given = caller.strings(argv)?;
        let mut argv: Vec<String> = given.iter().map(|argument| text(argument)).collect();
        let named = text(path.as_os_str().as_bytes());
        // `/bin/sh` is called by its bare name where no search found it, as by awk's `system`.
        let is_search = argv.first().is_some_and(|first| first == base_name(&named))
            && named.strip_prefix("/bin/").is_none_or(|name| !SHELLS.contains(&name));
        let is_renamed = argv.first().is_none_or(|first| base_name(first) != base_name(&named));
        if is_renamed {
            argv.splice(..argv.len().min(1), [named]);
        }
        let position = (line > 0).then(|| {
            (caller.string(source).map(|source| text(&source)).unwrap_or_default(), line as u32)
        });
        let mut image = Image {
            launch: self.programs.image(parent)?.launch,
            parent: Some(parent),
            site: self.site_of(parent, position, &argv)?,
            argv,
            subject_at: 0,
            script: None,
            real: None,
            is_foreign: false,
            pure: None,
        };
        let program =
            self.resolve(caller, &caller.absolute(libc::AT_FDCWD, &path)?, is_search, &mut image)?;

        // `#!/usr/bin/env bash` starts the same script a second time, and that is not a second call.
        let is_restart = image.script.is_some()
            && self.programs.image(parent)?.script == image.script
            && line == 0;
        let (fault_rule, reply_rule) =
            if is_restart { (None, None) } else { self.rules_for(&image) };
        if let Some(rule) =
            fault_rule.filter(|&rule| self.faults.peek(rule) == Some(&Fault::Missing))
        {
            // Bash has already found it on `PATH`, so it is the relay that says that it is not there.
            if !is_search || line == 0 {
                self.take_fault(rule);
                return Err(Errno::ENOENT);
            }
        }
        let is_named = fault_rule.or(reply_rule).is_some();
        let relay = self.machine.scratch.relay();
        let (path, timed) = match program {
            Program::PassThrough(wrapped) if !is_named => {
                let numbers = [wrapped.assignments_at, wrapped.command_at]
                    .map(|index| (index as u32).to_ne_bytes());
                return caller
                    .write(answer, numbers.as_flattened())
                    .map(|()| Answer::Value(wire::UNWRAP));
            }
            Program::Real { path, timed } => {
                (image.is_foreign, image.real) = (!timed, Some(path.clone()));
                let is_tool = timed && image.script.is_none();
                image.pure =
                    (is_tool && !is_named && !is_renamed).then(|| PureCall::of(&given)).flatten();
                (if is_named || image.pure.is_some() { relay } else { path }, timed)
            }
            Program::Stub(path) => {
                let timed = self.files.start_of_file(&path).is_some_and(|(path, start)| {
                    matches!(
                        self.programs.by_content("", path, &start),
                        Program::Real { timed: true, .. }
                    )
                });
                (image.is_foreign, image.real) = (!timed, Some(path));
                (relay, timed)
            }
            // Where a fake hands over to the real tool, as `tar` does, that compares file times with the real clock.
            Program::Fake | Program::PassThrough(_) => (relay, false),
        };
        self.note_program(&image);
        let id = self.programs.add(image);
        self.programs.by_process.insert(caller, id);
        let flags = if timed { wire::TIMED } else { 0 }
            | if path == self.machine.scratch.relay() { wire::RELAYED } else { 0 };
        caller.write(answer, [id.0, flags].map(u32::to_ne_bytes).as_flattened())?;
        write_path(
            caller,
            answer + offset_of!(wire::ExecAnswer, path) as u64,
            path.as_os_str().as_bytes(),
        )?;
        Ok(Answer::Value(wire::START))
    }

    fn resolve(
        &mut self,
        caller: Caller,
        path: &Path,
        is_search: bool,
        image: &mut Image,
    ) -> nix::Result<Program> {
        let name = base_name(&image.argv[0]).to_owned();
        let located = self.files.locate_program(path)?;
        if let Some((real, start)) = self.files.start_of(&located) {
            let program = self.programs.by_content(&name, real, &start);
            if matches!(&program, Program::Real { path, timed: true } if self.files.is_own(path)) {
                image.script = Some(self.files.script_name(&located.path));
            }
            return Ok(program);
        }
        let in_system_folder = is_in_system_folder(&located.path);
        let is_helper = || {
            image.parent.is_some_and(|parent| {
                self.programs.image(parent).is_ok_and(|parent| parent.is_foreign)
            })
        };
        if located.found == Found::Folder {
            return Err(Errno::EACCES);
        } else if !in_system_folder && self.files.is_hosts(path) && path.is_file() && is_helper() {
            return Ok(Program::Real { path: path.into(), timed: false });
        } else if is_search
            && located.path.parent() != Some(Path::new(BIN))
            && self.programs.real_path(&name).as_deref() != Some(path)
        {
            return Err(Errno::ENOENT);
        } else if !in_system_folder && self.programs.real_path(&name).as_deref() != Some(path) {
            self.files.note_absent_program(&located)?;
            return Ok(self
                .programs
                .stubs
                .get(&name)
                .cloned()
                .map_or(Program::Fake, Program::Stub));
        }
        let name = located.path.file_name().map_or(name, |name| name.to_string_lossy().into());
        let program = self.programs.by_name(&name);
        if let (Program::Fake, Some(wrapped)) = (&program, fakes::pass_through(&image.argv)) {
            return Ok(Program::PassThrough(wrapped));
        }
        let Some(at) =
            SHELLS.contains(&name.as_str()).then(|| script_operand(&image.argv)).flatten()
        else {
            return Ok(program);
        };
        let script = caller.absolute(libc::AT_FDCWD, image.argv[at].as_ref())?;
        if ["/dev", "/proc"].iter().any(|folder| script.starts_with(folder))
            && !self.files.is_own(&script)
        {
            return Ok(program);
        }
        image.subject_at = at;
        let (located, script_name) =
            (self.files.locate(&script, true)?, base_name(&image.argv[at]));
        let is_real = match self.files.start_of(&located) {
            Some((_, start)) => {
                !fakes::is_placeholder(&start)
                    && fakes::treatment(script_name) != Treatment::ToolWrapper
            }
            // The shell itself says that the file is not there.
            None => self.files.note_absent_program(&located).is_err(),
        };
        image.script = is_real.then(|| self.files.script_name(&located.path));
        Ok(match self.programs.stubs.get(script_name) {
            Some(stub) => Program::Stub(stub.clone()),
            None if is_real => program,
            None => Program::Fake,
        })
    }

    /// `position` is bash's file and line, if bash is the caller.
    fn site_of(
        &self,
        parent: ImageId,
        position: Option<(String, u32)>,
        argv: &[String],
    ) -> nix::Result<Site> {
        let parent = self.programs.image(parent)?;
        let Some(running) = self.launches.get(&parent.launch) else { return Ok(Site::default()) };
        let all = running.sites.iter();
        let in_file = |file: String, line| Some(ScriptLine { file, line: Some(line) });
        let (snapped, mut site) = match (parent.parent, &parent.script, position) {
            (None, _, None) => (sites::snap(all, argv, None), Site::default()),
            (None, _, Some((source, line))) if !self.files.is_sourced(&source, &parent.argv) => (
                sites::snap(all, argv, Some(line)),
                Site { lines: Some((line, line)), ..Site::default() },
            ),
            // A sourced file, or a function from one. The step's line is the one that names the call or the file.
            (None, _, Some((source, line))) => {
                let snapped = sites::snap(all.clone(), argv, None)
                    .or_else(|| sites::snap(all, std::slice::from_ref(&source), None));
                let script = in_file(self.files.sourced_name(&source), line);
                (snapped, Site { script, ..Site::default() })
            }
            (Some(_), Some(script), position) => {
                let script = match position {
                    Some((source, line)) if base_name(&source) == base_name(script) => {
                        in_file(script.clone(), line)
                    }
                    Some((source, line)) => in_file(self.files.sourced_name(&source), line),
                    None => Some(ScriptLine { file: script.clone(), line: None }),
                };
                (None, Site { script, lines: parent.site.lines, fed: false })
            }
            // Started by `timeout`, `xargs` or `bash -c`: somewhere within their own command.
            (Some(_), None, position) => {
                let (first, last) = parent.site.lines.unwrap_or((0, u32::MAX));
                let within = all.filter(|site| {
                    first <= site.lines.0 && site.lines.1 <= last && parent.site.script.is_none()
                });
                let inherited = Site {
                    fed: parent.site.fed
                        && position.is_none()
                        && base_name(&parent.argv[0]) != "xargs",
                    ..parent.site.clone()
                };
                let snapped = sites::snap(within, argv, position.map(|(_, line)| first + line - 1));
                return Ok(Site {
                    lines: snapped.map(|site| site.lines).or(inherited.lines),
                    ..inherited
                });
            }
        };
        if let Some(snapped) = snapped {
            (site.lines, site.fed) = (Some(snapped.lines), snapped.fed);
        }
        Ok(site)
    }

    /// The `fail` rule and the `reply` rule that apply to an image.
    pub fn rules_for(&self, image: &Image) -> (Option<usize>, Option<usize>) {
        let running = self.launches.get(&image.launch);
        let step_ids = running.map_or(&[][..], |running| &running.launch.step_ids);
        let origin =
            Origin { step_ids, lines: running.and_then(|running| image.site.file_lines(running)) };
        let forms = [&image.argv[image.subject_at..], &image.argv];
        let fault_rule = forms.iter().filter_map(|argv| self.faults.find(argv, origin)).max();
        (fault_rule, forms.iter().filter_map(|argv| self.replies.find(argv, origin)).max())
    }

    pub fn take_fault(&mut self, rule: usize) -> Fault {
        self.matched.insert(rule);
        self.faults.take(rule).unwrap_or(Fault::Ok)
    }

    /// What a search of `PATH` finds as `name`: the real program, the relay, or nothing.
    pub fn look_up(&mut self, name: &str) -> Option<PathBuf> {
        let current = self.launches.values().rfind(|running| running.end.is_none());
        let origin = Origin {
            step_ids: current.map_or(&[][..], |running| &running.launch.step_ids),
            lines: None,
        };
        let rule = self.faults.find(&[name.into()], origin);
        if let Some(rule) = rule.filter(|&rule| self.faults.peek(rule) == Some(&Fault::Missing)) {
            self.take_fault(rule);
            return None;
        }
        Some(self.programs.real_path(name).unwrap_or_else(|| self.machine.scratch.relay()))
    }

    fn note_program(&mut self, image: &Image) {
        let Some(Running { footprint, .. }) = self.launches.get_mut(&image.launch) else { return };
        footprint.work.0 += WORK_OF_A_START;
        let name = base_name(&image.argv[image.subject_at]);
        let (list, item) = match (&image.script, &image.real) {
            (Some(script), _) => (&mut footprint.scripts, script.as_str()),
            (None, None)
                if fakes::treatment(name) == Treatment::Real && on_this_machine(name).is_none() =>
            {
                (&mut footprint.absent_tools, name)
            }
            _ => return,
        };
        if !list.iter().any(|known| known == item) {
            list.push(item.into());
        }
    }
}
