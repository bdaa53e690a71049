//! curl's command line, split as curl 8.5 splits it.

use std::sync::LazyLock;

use crate::fakes::args::listed;
use crate::fakes::web::Reader;

const TABLE: &str = include_str!("../../../stubs/curl-options.txt");

const WHOLE_NUMBERS: &str = "retry retry-delay retry-max-time speed-time speed-limit max-redirs keepalive-time parallel-max";
const DECIMALS: &str = "max-time connect-timeout expect100-timeout";

/// A configuration file may name another, but not without end.
const DEEPEST_CONFIG: usize = 5;

/// One option, by its long name. A URL is the option `url`.
#[derive(Debug, Clone)]
pub struct Given {
    pub name: &'static str,
    /// The word that held it, for messages.
    pub spelled: String,
    pub value: String,
    /// False for the `--no-` form.
    pub on: bool,
}

/// Why curl stops before any transfer.
#[derive(Debug, Clone)]
pub struct Refusal {
    pub status: u8,
    /// A line that `-s` hides.
    pub detail: Option<String>,
    pub message: String,
}

impl Refusal {
    pub fn of(spelled: &str, why: &str) -> Self {
        Self { status: 2, detail: None, message: format!("option {spelled}: {why}") }
    }

    pub fn unreadable(spelled: &str, path: &str) -> Self {
        let refusal = Self::of(spelled, "error encountered when reading a file");
        Self { status: 26, detail: Some(format!("Failed to open {path}")), ..refusal }
    }
}

#[derive(Debug, Clone, Copy)]
struct Known {
    name: &'static str,
    letter: &'static str,
    takes_value: bool,
}

fn table() -> impl Iterator<Item = Known> {
    static OPTIONS: LazyLock<Vec<Known>> = LazyLock::new(|| {
        let (valued, switches) = TABLE.split_once("\n\n").unwrap_or_default();
        let known = |(part, takes_value): (&'static str, bool)| {
            part.lines().skip(1).flat_map(str::split_ascii_whitespace).map(move |entry| {
                let (name, letter) = entry.split_once('/').unwrap_or((entry, ""));
                Known { name, letter, takes_value }
            })
        };
        [(valued, true), (switches, false)].into_iter().flat_map(known).collect()
    });
    OPTIONS.iter().copied()
}

/// A long option may be cut short as long as it stays unique.
fn find_long(name: &str) -> Result<Known, &'static str> {
    if let Some(exact) = table().find(|known| known.name == name) {
        return Ok(exact);
    }
    let mut longer = table().filter(|known| known.name.starts_with(name));
    match (longer.next(), longer.next()) {
        (Some(only), None) => Ok(only),
        (None, _) => Err("is unknown"),
        _ => Err("is ambiguous"),
    }
}

/// Adds the options in `words` to `given`, which keeps those before a bad one.
pub fn parse(
    words: &[String],
    read: Reader,
    given: &mut Vec<Given>,
    depth: usize,
) -> Result<(), Refusal> {
    let mut words = words.iter();
    let mut only_urls = false;
    while let Some(word) = words.next() {
        if only_urls || !word.starts_with('-') {
            given.push(Given { name: "url", spelled: word.clone(), value: word.clone(), on: true });
            continue;
        }
        only_urls = word == "--";
        let refuse = |why| Refusal::of(word, why);
        for (known, on, attached) in options_in(word).map_err(refuse)? {
            let value = match attached {
                "" if known.takes_value => {
                    words.next().ok_or_else(|| refuse("requires parameter"))?
                }
                attached => attached,
            };
            check_value(known.name, value).map_err(refuse)?;
            given.push(Given { name: known.name, spelled: word.clone(), value: value.into(), on });
            if known.name == "config" {
                let text = (depth < DEEPEST_CONFIG).then(|| read(value)).flatten();
                let text = text.ok_or_else(|| Refusal::unreadable(word, value))?;
                parse(&config_words(&String::from_utf8_lossy(&text)), read, given, depth + 1)?;
            }
        }
    }
    Ok(())
}

/// The options in one word, each with whether it is turned on and any value that is attached to it.
fn options_in(word: &str) -> Result<Vec<(Known, bool, &str)>, &'static str> {
    match word.strip_prefix("--") {
        Some("") => Ok(Vec::new()),
        Some(long) => {
            let negated = long.strip_prefix("no-");
            let known = find_long(negated.or(long.strip_prefix("expand-")).unwrap_or(long))?;
            if negated.is_some() && known.takes_value {
                return Err("used '--no-' for option that isn't a boolean");
            }
            Ok(vec![(known, negated.is_none(), "")])
        }
        None if word == "-" => Err("is unknown"),
        None => {
            let mut options = Vec::new();
            for (at, letter) in word.char_indices().skip(1) {
                let (letter, rest) = word[at..].split_at(letter.len_utf8());
                let known = table().find(|known| known.letter == letter).ok_or("is unknown")?;
                options.push((known, true, if known.takes_value { rest } else { "" }));
                if known.takes_value {
                    break;
                }
            }
            Ok(options)
        }
    }
}

fn check_value(name: &str, value: &str) -> Result<(), &'static str> {
    let number = match name {
        "output" if value.is_empty() => return Err("is badly used here"),
        "form" | "form-string" if !value.contains('=') => return Err("is badly used here"),
        _ if listed(WHOLE_NUMBERS, name) => {
            value.trim_start().parse::<i64>().ok().map(|whole| whole as f64)
        }
        _ if listed(DECIMALS, name) => {
            value.trim_start().parse::<f64>().ok().filter(|number| number.is_finite())
        }
        _ => return Ok(()),
    };
    match number {
        None => Err("expected a proper numerical parameter"),
        Some(number) if number < 0.0 && name != "max-redirs" => {
            Err("expected a positive numerical parameter")
        }
        Some(_) => Ok(()),
    }
}

/// The lines of a `-K` file, such as `header = "A: b"`, as command-line words.
fn config_words(text: &str) -> Vec<String> {
    let separators = [' ', '\t', '=', ':'];
    let lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let words = lines.flat_map(|line| {
        let (name, value) = line.split_once(separators).unwrap_or((line, ""));
        let dashes = if name.starts_with('-') { "" } else { "--" };
        [
            Some(format!("{dashes}{name}")),
            shlex::Shlex::new(value.trim_start_matches(separators)).next(),
        ]
    });
    words.flatten().collect()
}

/// The options that hold for one group of URLs.
#[derive(Debug, Clone, Copy)]
pub struct Options<'a>(pub &'a [Given]);

impl<'a> Options<'a> {
    /// Every use of the listed options, in order.
    pub fn all(self, names: &'a str) -> impl DoubleEndedIterator<Item = &'a Given> {
        self.0.iter().filter(move |given| listed(names, given.name))
    }

    pub fn last(self, names: &'a str) -> Option<&'a Given> {
        self.all(names).next_back()
    }

    pub fn on(self, names: &'a str) -> bool {
        self.last(names).is_some_and(|given| given.on)
    }

    pub fn value(self, name: &'a str) -> Option<&'a str> {
        self.last(name).map(|given| given.value.as_str())
    }

    /// A number, where zero means that the option is not in force.
    pub fn number(self, name: &'a str) -> Option<f64> {
        self.value(name)?.trim_start().parse().ok().filter(|number| *number > 0.0)
    }
}
