//! A lenient `getopt`, for tools of which only a few options matter.

/// Whether `word` is in a list that spaces or commas separate.
pub fn listed(list: &str, word: &str) -> bool {
    // The first test is much quicker, and nearly always settles it.
    list.contains(word) && list.split([' ', ',', '\n']).any(|item| !item.is_empty() && item == word)
}

/// The last part of a path.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The program's base name, and its arguments.
pub fn split_program(argv: &[String]) -> (&str, &[String]) {
    argv.split_first().map_or(("", &[]), |(program, words)| (base_name(program), words))
}

/// A command line, split into options and operands. Options are named without their dashes.
#[derive(Debug, Default)]
pub struct Args<'a> {
    pub options: Vec<(&'a str, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
    /// The index of the first operand among the words.
    pub first_operand_at: Option<usize>,
}

impl<'a> Args<'a> {
    /// `valued` lists the options that take a value. Any other is a switch.
    pub fn parse(words: &'a [String], valued: &str) -> Self {
        let mut args = Self::default();
        let mut words = words.iter().map(String::as_str).enumerate();
        let mut only_operands = false;
        while let Some((index, word)) = words.next() {
            let mut next = || words.next().map(|(_, value)| value);
            if only_operands || word == "-" || !word.starts_with('-') {
                args.first_operand_at.get_or_insert(index);
                args.operands.push(word);
            } else if word == "--" {
                only_operands = true;
            } else if let Some(long) = word.strip_prefix("--") {
                args.options.push(match long.split_once('=') {
                    Some((name, value)) => (name, Some(value)),
                    None => (long, listed(valued, long).then(next).flatten()),
                });
            } else {
                for (at, letter) in word.char_indices().skip(1) {
                    let (name, rest) = word[at..].split_at(letter.len_utf8());
                    if listed(valued, name) {
                        args.options
                            .push((name, if rest.is_empty() { next() } else { Some(rest) }));
                        break;
                    }
                    args.options.push((name, None));
                }
            }
        }
        args
    }

    /// Whether any of the listed options was given.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| listed(names, name))
    }

    /// Every value of the listed options, in order.
    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.options
            .iter()
            .filter(move |(name, _)| listed(names, name))
            .filter_map(|(_, value)| *value)
    }

    /// The last value of the listed options.
    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }

    /// The operand at `index`, or the empty string.
    pub fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).copied().unwrap_or_default()
    }
}
