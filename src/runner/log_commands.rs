//! Finds `::name key=value::data` and `##[name key=value]data` in a line of the log.

const NAMES: [&str; 16] = [
    "add-mask",
    "add-matcher",
    "add-path",
    "debug",
    "echo",
    "endgroup",
    "error",
    "group",
    "internal-set-repo-path",
    "notice",
    "remove-matcher",
    "save-state",
    "set-env",
    "set-output",
    "stop-commands",
    "warning",
];

type Escapes = &'static [(&'static str, &'static str)];
const DATA: Escapes = &[("%0D", "\r"), ("%0A", "\n"), ("%25", "%")];
const PROPERTY: Escapes = &[("%0D", "\r"), ("%0A", "\n"), ("%3A", ":"), ("%2C", ","), ("%25", "%")];
const LEGACY: Escapes = &[("%3B", ";"), ("%0D", "\r"), ("%0A", "\n"), ("%5D", "]"), ("%25", "%")];

/// A command that the runner knows.
#[derive(Debug, PartialEq)]
pub struct Command {
    /// In lower case.
    pub name: &'static str,
    /// The `name` property, the only one that changes what a later step sees.
    pub target: Option<String>,
    pub data: String,
}

/// Reads one step's log, in which `stop-commands` may turn commands off for a while.
#[derive(Default)]
pub struct CommandReader {
    resume_token: Option<String>,
}

impl CommandReader {
    pub fn read(&mut self, line: &str) -> Option<Command> {
        if let Some(token) = &self.resume_token {
            if forms(line).any(|form| form.name.eq_ignore_ascii_case(token)) {
                self.resume_token = None;
            }
            return None;
        }
        let command = forms(line).find_map(Form::into_command)?;
        if command.name == "stop-commands" && is_valid_token(&command.data) {
            self.resume_token = Some(command.data.clone());
        }
        Some(command)
    }
}

/// Whether `stop-commands` accepts this token.
pub fn is_valid_token(token: &str) -> bool {
    !token.is_empty() && !token.eq_ignore_ascii_case("pause-logging") && known(token).is_none()
}

fn known(name: &str) -> Option<&'static str> {
    NAMES.into_iter().find(|known| known.eq_ignore_ascii_case(name))
}

struct Form<'a> {
    name: &'a str,
    properties: &'a str,
    data: &'a str,
    legacy: bool,
}

fn forms(line: &str) -> impl Iterator<Item = Form<'_>> {
    let current = line.trim_start().strip_prefix("::").and_then(|rest| rest.split_once("::"));
    let legacy = line.split_once("##[").and_then(|(_, rest)| rest.split_once(']'));
    [(current, false), (legacy, true)].into_iter().filter_map(|(parts, legacy)| {
        let (head, data) = parts?;
        let (name, properties) = head.split_once(' ').unwrap_or((head, ""));
        Some(Form { name, properties, data, legacy })
    })
}

impl Form<'_> {
    fn into_command(self) -> Option<Command> {
        let name = known(self.name)?;
        let (separator, property, data) =
            if self.legacy { (';', LEGACY, LEGACY) } else { (',', PROPERTY, DATA) };
        let target = (self.properties.trim().rsplit(separator))
            .filter_map(|pair| pair.split_once('='))
            .find(|(key, value)| key.eq_ignore_ascii_case("name") && !value.is_empty())
            .map(|(_, value)| unescape(value, property));
        Some(Command { name, target, data: unescape(self.data, data) })
    }
}

fn unescape(text: &str, escapes: Escapes) -> String {
    escapes.iter().fold(text.to_owned(), |text, (escaped, plain)| text.replace(escaped, plain))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Option<(&'static str, Option<String>, String)> {
        CommandReader::default().read(line).map(|found| (found.name, found.target, found.data))
    }

    #[test]
    fn both_forms_are_read_and_unescaped_in_order() {
        assert_eq!(
            read("  ::Set-Output NAME=a%3Ab,x=y::1%0A%250A::"),
            Some(("set-output", Some("a:b".into()), "1\n%0A::".into()))
        );
        assert_eq!(
            read("text ##[set-output x=y;name=a]1%3B%5D"),
            Some(("set-output", Some("a".into()), "1;]".into()))
        );
    }

    #[test]
    fn unknown_names_and_commands_in_mid_line_are_text() {
        assert_eq!(read("::fatal::x"), None);
        assert_eq!(read("see ::error::x"), None);
    }

    #[test]
    fn any_data_survives_its_escapes() {
        let pieces = ["%", "0A", "25", "\n", "\r", "::", "##[error]", " ", "é"];
        crate::random::cases(1000, |random| {
            let data = random.text(&pieces, 8);
            let escaped = data.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
            assert_eq!(read(&format!("::notice::{escaped}")), Some(("notice", None, data)));
        });
    }

    #[test]
    fn commands_stop_until_the_token() {
        let mut reader = CommandReader::default();
        let lines = ["::stop-commands::t0k", "::error::a", "::t0k::", "::error::b"];
        assert_eq!(lines.map(|line| reader.read(line).is_some()), [true, false, false, true]);
    }
}
