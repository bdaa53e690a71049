//! Turns a `shell:` value into the command line that the runner starts.

use std::collections::BTreeSet;

/// A shell's command line, with `{0}` for the script.
#[derive(Debug, PartialEq)]
pub struct Shell {
    words: Vec<String>,
    /// What the script's file name ends in.
    pub suffix: &'static str,
}

/// Why a step's shell is not started.
#[derive(Debug, PartialEq)]
pub enum Refusal {
    /// GitHub fails the step with this message.
    Invalid(String),
    /// GitHub would run it, but stepdrill cannot.
    Unsupported(String),
}

impl Shell {
    /// `real` names the programs that the user lets run for real.
    pub fn parse(value: &str, real: &BTreeSet<String>) -> Result<Self, Refusal> {
        let (program, arguments) = value.split_once(' ').unwrap_or((value, ""));
        let arguments = match (program.to_ascii_lowercase().as_str(), arguments.trim()) {
            ("bash", "") => "--noprofile --norc -e -o pipefail {0}",
            ("sh", "") => "-e {0}",
            ("python" | "pwsh" | "powershell" | "cmd", "") => "{0}",
            (_, arguments) if arguments.contains("{0}") => arguments,
            _ => {
                return Err(Refusal::Invalid(
                    "Invalid shell option. Shell must be a valid built-in (bash, sh, cmd, \
                     powershell, pwsh) or a format string containing '{0}'"
                        .into(),
                ));
            }
        };
        let words: Vec<String> =
            std::iter::once(program.to_owned()).chain(split_arguments(arguments)).collect();
        let interpreter = interpreter(&words);
        if !is_posix(interpreter) && !real.contains(interpreter) {
            return Err(Refusal::Unsupported(match interpreter {
                "pwsh" | "powershell" | "cmd" => format!("{interpreter} steps cannot be drilled"),
                "env" | "sudo" | "timeout" | "nice" | "stdbuf" => {
                    "its shell is neither bash nor sh".into()
                }
                _ => format!("{interpreter} steps run only with --real {interpreter}"),
            }));
        }
        let suffix = match program {
            "bash" | "sh" => ".sh",
            "python" => ".py",
            "pwsh" | "powershell" | "cmd" => {
                return Err(Refusal::Unsupported(format!("{program} steps cannot be drilled")));
            }
            _ => "",
        };
        Ok(Self { words, suffix })
    }

    /// Whether the script is in the language of bash or sh.
    pub fn is_posix(&self) -> bool {
        is_posix(interpreter(&self.words))
    }

    pub fn argv(&self, script_path: &str) -> Vec<String> {
        self.words.iter().map(|word| word.replace("{0}", script_path)).collect()
    }
}

/// The `shell:` value that stands for none.
pub fn default_shell(windows: bool, container: Option<&str>) -> &'static str {
    // Images whose `sh` is bash.
    const WITHOUT_DASH: [&str; 11] = [
        "almalinux",
        "amazonlinux",
        "archlinux",
        "centos",
        "fedora",
        "manylinux",
        "opensuse",
        "oraclelinux",
        "redhat",
        "rockylinux",
        "ubi",
    ];
    let is_without_dash = |image: &str| {
        image
            .split(['/', ':', '_', '-'])
            .any(|part| WITHOUT_DASH.contains(&part.trim_end_matches(|c: char| c.is_ascii_digit())))
    };
    match (windows, container) {
        (true, _) => "pwsh",
        (false, Some(image)) if is_without_dash(image) => "bash --posix -e {0}",
        (false, Some(_)) => "sh -e {0}",
        (false, None) => "bash -e {0}",
    }
}

fn is_posix(program: &str) -> bool {
    matches!(program, "bash" | "sh" | "dash")
}

/// The program that reads the script, looking through those that only start another.
fn interpreter(words: &[String]) -> &str {
    let mut names = words.iter().map(|word| word.rsplit('/').next().unwrap_or(word));
    match names.next().unwrap_or_default() {
        starter @ ("env" | "sudo" | "timeout" | "nice" | "stdbuf") => {
            names.find(|name| is_posix(name)).unwrap_or(starter)
        }
        program => program,
    }
}

/// .NET splits the arguments, so only double quotes group words.
fn split_arguments(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quoted = false;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' if characters.next_if_eq(&'"').is_some() => word.get_or_insert_default().push('"'),
            '"' => {
                quoted = !quoted;
                word.get_or_insert_default();
            }
            ' ' | '\t' if !quoted => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn argv(value: &str) -> Result<String, Refusal> {
        Ok(Shell::parse(value, &BTreeSet::from(["perl".into()]))?.argv("F").join("|"))
    }

    #[test]
    fn only_built_in_shells_get_flags() {
        for (value, expected) in [
            (default_shell(false, None), "bash|-e|F"),
            (default_shell(false, Some("rockylinux:9")), "bash|--posix|-e|F"),
            (default_shell(false, Some("node:20")), "sh|-e|F"),
            ("bash", "bash|--noprofile|--norc|-e|-o|pipefail|F"),
            ("sh", "sh|-e|F"),
            ("bash -l {0}", "bash|-l|F"),
            ("/usr/bin/env bash -c \"source {0}\"", "/usr/bin/env|bash|-c|source F"),
            ("perl {0}", "perl|F"),
        ] {
            assert_eq!(argv(value).unwrap(), expected);
        }
    }

    #[test]
    fn a_custom_shell_needs_a_place_for_the_script() {
        for value in ["bash -x", "python3", "/bin/bash"] {
            assert!(matches!(argv(value), Err(Refusal::Invalid(_))), "{value}");
        }
    }

    #[test]
    fn other_languages_are_unsupported() {
        for value in [default_shell(true, None), "cmd", "python", "node {0}", "env ruby {0}"] {
            assert!(matches!(argv(value), Err(Refusal::Unsupported(_))), "{value}");
        }
    }
}
