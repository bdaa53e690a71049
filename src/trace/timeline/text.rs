//! Putting users' text on a terminal.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const CALL: Style = AnsiColor::Cyan.on_default();

/// Whether text gets escape codes for its styles.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Palette {
    #[default]
    Plain,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line prints"))]
    Colour,
}

impl Palette {
    /// `text`, made [`visible`], in `style`.
    pub fn paint(self, style: Style, text: impl Display) -> String {
        let text = visible(&text.to_string());
        match self {
            Self::Plain => text,
            Self::Colour => format!("{style}{text}{style:#}"),
        }
    }
}

/// One line that a terminal only shows. Control characters are spelt out, and so is `##[`, which
/// a GitHub runner obeys anywhere in a line. Callers keep `::` from the start of a line.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match is_unsafe(c) {
            true => shown.extend(c.escape_default()),
            false => shown.push(c),
        }
    }
    shown.replace("##[", "##\\[")
}

/// Whether a terminal may obey the character, it reorders the text around it, or XML forbids it.
pub fn is_unsafe(c: char) -> bool {
    (c.is_control() && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// A line that a GitHub runner does not take for a command, as it would `::` after any white space.
#[cfg(feature = "cli")]
pub fn without_command(line: &str) -> String {
    if line.trim_start().starts_with("::") { line.replacen("::", r":\:", 1) } else { line.into() }
}

/// One line that can be shown, and pasted into bash or zsh, whatever the words hold.
pub fn command_line(argv: &[String]) -> String {
    let quote = |word: &String| {
        // The renderer of excerpts also changes tabs and joiners.
        if visible(word) == *word && !word.contains(['\t', '\u{200d}']) {
            return shell_words(std::slice::from_ref(word));
        }
        format!("$'{}'", word.as_bytes().escape_ascii().to_string().replace("##[", r"#\x23["))
    };
    argv.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// A command as any POSIX shell takes it. Control characters stay as they are.
pub fn shell_words(argv: &[String]) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:=@%+,".contains(c);
    let quote = |word: &String| match !word.is_empty() && word.chars().all(is_plain) {
        true => word.clone(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    };
    argv.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// `1 call` or `3 calls`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
