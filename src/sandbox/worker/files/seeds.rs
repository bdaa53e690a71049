//! The folders and files that a hosted runner has before a job starts. Each appears when it is first used.

use std::io::Write;
use std::path::Path;

use nix::fcntl::OFlag;
use nix::unistd::{Gid, Uid};

use super::{Files, Found, is_within};

/// These and their ancestors exist.
const FOLDERS: [&str; 14] = [
    "/tmp",
    "/var/tmp",
    "/var/log",
    "/mnt",
    "/boot",
    "/opt/hostedtoolcache",
    "/usr/local/bin",
    "/usr/local/share",
    "/usr/bin",
    "/etc/apt/sources.list.d",
    "/etc/docker",
    "/dev/shm",
    "/home/runner/.config",
    "/home/runner/.cargo/bin",
];

fn text_of(path: &str) -> Option<String> {
    Some(match path {
        "/etc/os-release" => "PRETTY_NAME=\"Ubuntu 24.04 LTS\"\nNAME=\"Ubuntu\"\nVERSION_ID=\"24.04\"\n\
                              VERSION_CODENAME=noble\nID=ubuntu\nID_LIKE=debian\nUBUNTU_CODENAME=noble\n"
            .into(),
        "/etc/passwd" => format!("root:x:0:0::/root:/bin/bash\nrunner:x:{}:{}::/home/runner:/bin/bash\n", Uid::current(), Gid::current()),
        "/etc/group" => format!("root:x:0:\nrunner:x:{}:\n", Gid::current()),
        "/etc/hosts" => "127.0.0.1 localhost\n".into(),
        "/etc/profile" | "/home/runner/.bashrc" | "/home/runner/.bash_profile" | "/home/runner/.profile" => String::new(),
        _ => return None,
    })
}

impl Files<'_> {
    pub(super) fn plant(&mut self, path: &Path) -> Option<Found> {
        // `mkdir -p` and `realpath` reach a real path through the folders above the root.
        let is_folder =
            FOLDERS.iter().map(Path::new).chain([self.root]).any(|folder| is_within(folder, path));
        let text = if is_folder { None } else { Some(text_of(path.to_str()?)?) };
        self.planted.insert(path.into()).then_some(())?;
        match text {
            Some(text) => self
                .create(path, OFlag::O_EXCL, 0o644)
                .ok()?
                .write_all(text.as_bytes())
                .ok()
                .map(|()| Found::File),
            None => self.make_folder(path).ok().map(|()| Found::Folder),
        }
    }
}
