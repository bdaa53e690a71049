//! Commands that change how the shell itself behaves: `set`, `shopt` and `trap`.

use super::{Command, CommandId, Hints, Ids, Word};

/// One option turned on or off.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OptionChange {
    pub command: CommandId,
    /// The long name, such as `errexit` for `-e`, or the letter of a rarer one.
    pub name: String,
    pub is_on: bool,
}

/// A `trap` command.
#[derive(Debug, Clone)]
pub struct Trap {
    pub command: CommandId,
    /// Absent when the trap is removed.
    pub action: Option<Word>,
    /// In capitals and without `SIG`; `0` is `EXIT`.
    pub signals: Vec<String>,
    /// The commands of the action.
    pub commands: Ids,
}

impl Hints {
    /// Each change by `set` or `shopt`, in the order written.
    pub fn option_changes(&self) -> Vec<OptionChange> {
        let changes = self.commands.iter().flat_map(|command| {
            let changes = match command.program() {
                Some("set") => set(command),
                Some("shopt") => shopt(command),
                _ => Vec::new(),
            };
            changes.into_iter().map(|(name, is_on)| OptionChange {
                command: command.id,
                name,
                is_on,
            })
        });
        changes.collect()
    }

    /// Each `trap` that sets or removes a handler, in the order written.
    pub fn traps(&self) -> Vec<Trap> {
        self.commands
            .iter()
            .filter(|command| command.runs_any(&["trap"]))
            .filter_map(trap)
            .collect()
    }
}

fn set(command: &Command) -> Vec<(String, bool)> {
    let mut changes = Vec::new();
    let mut words = command.arguments().iter().map(Word::prefix);
    while let Some(word) = words.next() {
        let Some(letters) = word.strip_prefix(['-', '+']).filter(|it| *it != "-") else { break };
        for letter in letters.chars() {
            let name = match letter {
                'o' => words.next().map(str::to_owned),
                'e' => Some("errexit".into()),
                'u' => Some("nounset".into()),
                'x' => Some("xtrace".into()),
                'E' => Some("errtrace".into()),
                other => Some(other.into()),
            };
            changes.extend(name.map(|name| (name, word.starts_with('-'))));
        }
    }
    changes
}

fn shopt(command: &Command) -> Vec<(String, bool)> {
    let words = command.arguments().iter().map(Word::prefix);
    let (flags, names): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with('-'));
    let flags = flags.concat();
    let names = names.into_iter().filter(|_| flags.contains(['s', 'u']));
    names.map(|name| (name.to_owned(), flags.contains('s'))).collect()
}

fn trap(command: &Command) -> Option<Trap> {
    let words = command.arguments();
    let words = words.get(usize::from(words.first()?.is("--"))..)?;
    let (action, signals) = match words {
        [option, ..] if option.is_any(&["-p", "-l"]) => return None,
        [_] => (None, words),
        _ => words.split_first().map(|(it, rest)| ((!it.is("-")).then(|| it.clone()), rest))?,
    };
    let signals = signals.iter().map(|word| match word.prefix().to_uppercase().as_str() {
        "0" => "EXIT".to_owned(),
        name => name.trim_start_matches("SIG").to_owned(),
    });
    Some(Trap {
        command: command.id,
        action,
        signals: signals.collect(),
        commands: command.script.clone(),
    })
}
