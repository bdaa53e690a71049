//! The value of `uses:`.

/// A reference to an action or a reusable workflow.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Uses {
    pub raw: String,
    pub line: u32,
    /// Without the version: `actions/checkout`, `./.github/actions/setup`, `docker://alpine`.
    pub name: String,
    pub target: Target,
}

/// Where the code of a `uses:` is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// `./path` or `$/path`. The path is relative to the repository's root.
    Local { path: String },
    /// `owner/repo/path@version`. The path may be empty.
    Remote { owner: String, repo: String, path: String, version: String },
    /// `docker://image`.
    Docker { image: String },
}

impl Uses {
    /// Whether it is an action that tries a command again, going by its name.
    pub fn is_retry(&self) -> bool {
        self.name.to_lowercase().contains("retry")
    }

    /// `None` if `raw` has none of the three forms.
    pub fn parse(raw: &str, line: u32) -> Option<Self> {
        let local = ["./", ".\\", "$/"].iter().find_map(|prefix| raw.strip_prefix(prefix));
        let (name, target) = if let Some(path) = local {
            let path = path.replace('\\', "/").trim_matches('/').to_owned();
            (raw.trim_end_matches('/').to_owned(), Target::Local { path })
        } else if let Some(image) = raw.strip_prefix("docker://") {
            (format!("docker://{}", untagged(image)), Target::Docker { image: image.into() })
        } else {
            let (name, version) = raw.split_once('@')?;
            let mut parts = name.split(['/', '\\']).filter(|part| !part.is_empty());
            let (owner, repo) = (parts.next()?.to_owned(), parts.next()?.to_owned());
            if version.is_empty() || version.contains('@') || owner.contains(':') {
                return None;
            }
            let path = parts.collect::<Vec<_>>().join("/");
            (name.to_owned(), Target::Remote { owner, repo, path, version: version.into() })
        };
        Some(Self { raw: raw.into(), line, name, target })
    }
}

fn untagged(image: &str) -> &str {
    let name = image.split_once('@').map_or(image, |(name, _digest)| name);
    // A colon before a slash is a registry's port.
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_leaves_the_version_out() {
        for (raw, name) in [
            ("actions/checkout@v4", "actions/checkout"),
            ("github/codeql-action/init@0123abc", "github/codeql-action/init"),
            ("./.github/actions/setup/", "./.github/actions/setup"),
            ("docker://alpine:3.8", "docker://alpine"),
            ("docker://host:5000/tool@sha256:ab", "docker://host:5000/tool"),
        ] {
            assert_eq!(Uses::parse(raw, 1).unwrap().name, name);
        }
    }

    #[test]
    fn both_local_forms_give_a_path_from_the_root() {
        for raw in ["./ci/setup", "$/ci/setup"] {
            let path = "ci/setup".to_owned();
            assert_eq!(Uses::parse(raw, 1).unwrap().target, Target::Local { path });
        }
    }

    #[test]
    fn a_remote_needs_owner_repository_and_version() {
        for raw in ["actions/checkout", "checkout@v4", "a/b@", "a/b@c@d", ""] {
            assert_eq!(Uses::parse(raw, 1), None, "{raw}");
        }
    }
}
