//! The programs of a job: which are real, and each start of one.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};

use super::files::Files;
use super::launch::Running;
use super::notify::Caller;
use super::recall::PureCall;
use super::while_doing;
use crate::fakes::base_name;
use crate::fakes::{self, PassThrough, Treatment};
use crate::sandbox::LaunchId;
use crate::sandbox::channel::LocalPrograms;
use crate::sandbox::local::on_this_machine;
use crate::shell::SHELLS;
use crate::trace::ScriptLine;

/// The folder of `PATH` in which every program is installed.
pub const BIN: &str = "/usr/bin";

/// One start of a program. Its forks share the number.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ImageId(pub u32);

pub struct Image {
    pub launch: LaunchId,
    pub parent: Option<ImageId>,
    pub argv: Vec<String>,
    /// Where rules start matching: at the script, in `bash x.sh`.
    pub subject_at: usize,
    pub site: Site,
    /// The script that it runs, relative to the workspace.
    pub script: Option<String>,
    /// The program that does the work if the call is not made to fail.
    pub real: Option<PathBuf>,
    /// Whether it is one that the user made real, and so may need helpers of its own.
    pub is_foreign: bool,
    /// If it is a real tool whose answer may be known without it.
    pub pure: Option<PureCall>,
}

/// Where a program was started.
#[derive(Clone, Default)]
pub struct Site {
    /// The command's first and last line in the step's script.
    pub lines: Option<(u32, u32)>,
    pub script: Option<ScriptLine>,
    pub fed: bool,
}

pub struct Programs {
    images: Vec<Image>,
    /// What each process last started.
    pub by_process: HashMap<Caller, ImageId>,
    real: BTreeMap<String, PathBuf>,
    /// The `--real` names, including those of the repository's own programs.
    wanted_real: BTreeSet<String>,
    pub stubs: BTreeMap<String, PathBuf>,
}

/// What a path stands for, before any rule.
pub enum Program {
    Real {
        path: PathBuf,
        timed: bool,
    },
    /// The user's own fake.
    Stub(PathBuf),
    Fake,
    PassThrough(PassThrough),
}

impl Programs {
    pub fn new(
        local: LocalPrograms,
        wanted_real: BTreeSet<String>,
        files: &mut Files,
    ) -> io::Result<Self> {
        for path in local.real.values() {
            access(path, AccessFlags::X_OK)
                .map_err(while_doing(&format!("run {} without privileges", path.display())))?;
        }
        let mut stubs = BTreeMap::new();
        for (name, content) in local.stubs {
            let path = Path::new("/opt/stubs").join(base_name(&name));
            files.write_with_parents(&path, &content, 0o755)?;
            stubs.insert(base_name(&name).into(), files.real(&path));
        }
        Ok(Self {
            images: Vec::new(),
            by_process: HashMap::new(),
            real: local.real,
            wanted_real,
            stubs,
        })
    }

    pub fn image(&self, id: ImageId) -> nix::Result<&Image> {
        self.images.get(id.0 as usize).ok_or(Errno::EINVAL)
    }

    pub fn started_by(&self, caller: Caller) -> Option<&Image> {
        self.image(*self.by_process.get(&caller)?).ok()
    }

    /// The arguments of the tool that a process runs. `None` for a shell or one of its forks.
    pub fn tool_arguments(&self, caller: Caller) -> Option<&[String]> {
        let image = self.started_by(caller)?;
        (image.script.is_none() && !SHELLS.contains(&base_name(image.argv.first()?)))
            .then_some(&image.argv)
    }

    /// Each `date` is a new image, so its reads count for the place that starts it.
    pub fn clock_reader(&self, id: ImageId) -> (ImageId, Option<u32>) {
        match self.image(id) {
            Ok(Image { parent: Some(parent), argv, site, .. })
                if argv.first().is_some_and(|name| base_name(name) == "date") =>
            {
                (
                    *parent,
                    site.script
                        .as_ref()
                        .and_then(|script| script.line)
                        .or(site.lines.map(|lines| lines.0)),
                )
            }
            _ => (id, None),
        }
    }

    /// The file of this machine that runs for `name`, if it is not a fake.
    pub fn real_path(&self, name: &str) -> Option<PathBuf> {
        let by_default =
            || (fakes::treatment(name) == Treatment::Real).then(|| on_this_machine(name)).flatten();
        self.real.get(name).cloned().or_else(by_default)
    }

    pub fn by_name(&self, name: &str) -> Program {
        match (self.stubs.get(name), self.real_path(name)) {
            (Some(stub), _) => Program::Stub(stub.clone()),
            (None, Some(path)) => Program::Real {
                path,
                timed: name == "sleep" || fakes::treatment(name) == Treatment::Real,
            },
            (None, None) => Program::Fake,
        }
    }

    /// A file of the drill's own: a shell script runs, anything else is faked unless the user wants it real.
    pub fn by_content(&self, name: &str, path: PathBuf, start: &[u8]) -> Program {
        if start.is_empty() || fakes::is_placeholder(start) || self.stubs.contains_key(name) {
            return self.by_name(name);
        }
        let text = String::from_utf8_lossy(start);
        let interpreter = match text.lines().next().and_then(|line| line.strip_prefix("#!")) {
            Some(line) => line
                .split_whitespace()
                .map(base_name)
                .find(|word| *word != "env" && !word.starts_with('-')),
            None => (!start.contains(&0)).then_some("sh"),
        };
        let is_shell = interpreter.is_some_and(|interpreter| SHELLS.contains(&interpreter));
        let is_wanted = self
            .wanted_real
            .iter()
            .any(|real| base_name(real) == name || Some(real.as_str()) == interpreter);
        match is_wanted || is_shell && fakes::treatment(name) != Treatment::ToolWrapper {
            true => Program::Real { path, timed: is_shell },
            false => Program::Fake,
        }
    }

    pub fn add(&mut self, image: Image) -> ImageId {
        self.images.push(image);
        ImageId(self.images.len() as u32 - 1)
    }
}

impl Site {
    /// Its first and last line in the workflow file.
    pub fn file_lines(&self, running: &Running) -> Option<(u32, u32)> {
        self.lines.and_then(|(first, last)| running.file_line(first).zip(running.file_line(last)))
    }
}
