//! Commands that change how the shell itself behaves: `set` and `shopt`.

use super::{Command, CommandId, Hints, Word};

/// One option turned on or off.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OptionChange {
    pub command: CommandId,
    /// The long name, such as `errexit` for `-e`, or the letter of a rarer one.
    pub name: String,
    pub is_on: bool,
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
