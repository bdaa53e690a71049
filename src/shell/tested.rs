//! What a script tests things against: the answers that would send it down each path.

use super::{
    Command, CommandId, CommandKind, Frame, Hints, Ids, Operator, Part, Span, Word, arithmetic,
};

const FILE_TESTS: &[&str] = &["-f", "-d", "-e", "-s", "-x", "-r", "-w", "-L", "-h", "-S", "-p"];

/// One test.
#[derive(Debug, Clone)]
pub struct Test {
    /// Absent for a `case` label.
    pub command: Option<CommandId>,
    pub span: Span,
    pub kind: TestKind,
    /// It follows a `!` inside the brackets, or is `grep -v`.
    pub is_negated: bool,
    /// The word that is tested: an operand, the word of a `case`, or the file or here-string that
    /// `grep` or `jq` reads.
    pub subject: Option<Word>,
    /// The variables that it is applied to, also through `echo "$x" |`.
    pub variables: Vec<String>,
}

/// What is tested for.
#[derive(Debug, Clone)]
pub enum TestKind {
    /// `subject OPERATOR against`. If only one side is plain text, that is `against`.
    Compare {
        operator: Operator,
        is_numeric: bool,
        against: Word,
    },
    /// `=~`. The word's `text` keeps the backslashes.
    Regex(Word),
    /// `==` with a pattern in `[[ ]]`. `!=` is its negation.
    Glob(Word),
    /// `-z`.
    Empty,
    /// `-n`, or a word alone.
    NotEmpty,
    CaseLabel(Word),
    /// `options` holds the letters of the short ones, such as `qiE`.
    Grep {
        pattern: Word,
        options: String,
    },
    /// A filter of `jq`, or of `--jq`.
    Jq(Word),
    /// The subject is a path; the letter is `f` for `-f`.
    File(char),
    /// The subject is a program, looked for with `command -v`, `which`, `type` or `hash`.
    Installed,
}

impl Hints {
    /// Every test, in the order written.
    pub fn tests(&self) -> Vec<Test> {
        let mut tests: Vec<_> = self.commands.iter().flat_map(|it| tests_of(self, it)).collect();
        for case in &self.cases {
            tests.extend(case.arms.iter().flat_map(|arm| &arm.patterns).map(|label| Test {
                span: label.span.clone(),
                ..on(&case.word, TestKind::CaseLabel(label.clone()))
            }));
        }
        tests.sort_by_key(|test| test.span.bytes.start);
        tests
    }
}

pub(super) fn tests_of(hints: &Hints, command: &Command) -> Vec<Test> {
    let arguments = command.arguments();
    let mut tests = match (command.kind, command.program()) {
        (CommandKind::Test | CommandKind::Conditional, _) => bracketed(command),
        (CommandKind::Arithmetic | CommandKind::LoopClause | CommandKind::Let, _) => {
            command.arithmetic().flat_map(|text| compared(text, command)).collect()
        }
        (_, Some("grep" | "egrep" | "fgrep")) => super::filters::grep(hints, command),
        (_, Some("jq")) => super::filters::jq(hints, command),
        (_, Some("gh")) => super::filters::gh(command),
        (_, Some("command" | "which" | "type" | "hash")) => {
            let names = arguments.iter().filter(|word| !word.prefix().starts_with('-'));
            names.map(|name| on(name, TestKind::Installed)).collect()
        }
        _ => Vec::new(),
    };
    for test in &mut tests {
        test.command = Some(command.id);
    }
    tests
}

/// A test of one word.
pub(super) fn on(subject: &Word, kind: TestKind) -> Test {
    Test {
        command: None,
        span: subject.span.clone(),
        kind,
        is_negated: false,
        subject: Some(subject.clone()),
        variables: subject.variables.clone(),
    }
}

fn bracketed(command: &Command) -> Vec<Test> {
    let is_double = command.kind == CommandKind::Conditional;
    let mut words = command.arguments();
    if command.program() != Some("test") {
        words = words.split_last().map_or(words, |(_, inside)| inside);
    }
    let mut tests = Vec::new();
    // Whether each open bracket is negated, the whole test being the first.
    let mut groups = vec![false];
    let mut has_bang = false;
    while let [first, rest @ ..] = words {
        let is_negated = has_bang ^ (groups.last() == Some(&true));
        let (test, used) = match (first.literal.as_deref().unwrap_or_default(), rest) {
            (_, [operator, right, ..])
                if let Some(test) = binary(first, operator, right, is_double) =>
            {
                (Some(test), 3)
            }
            ("!" | "(" | ")" | "&&" | "||" | "-a" | "-o", _) => (None, 1),
            ("-z", [word, ..]) => (Some(on(word, TestKind::Empty)), 2),
            ("-n", [word, ..]) => (Some(on(word, TestKind::NotEmpty)), 2),
            (flag, [word, ..]) if flag.len() == 2 && flag.starts_with('-') => {
                let letter = flag.chars().last().filter(|_| FILE_TESTS.contains(&flag));
                (letter.map(|letter| on(word, TestKind::File(letter))), 2)
            }
            _ => (Some(on(first, TestKind::NotEmpty)), 1),
        };
        match (&test, first.literal.as_deref()) {
            (None, Some("(")) => groups.push(is_negated),
            (None, Some(")")) => drop(groups.pop()),
            _ => {}
        }
        has_bang = test.is_none() && first.is("!") && !has_bang;
        tests.extend(test.map(|test| Test { is_negated: test.is_negated ^ is_negated, ..test }));
        words = &words[used..];
    }
    tests
}

fn binary(left: &Word, operator: &Word, right: &Word, is_double: bool) -> Option<Test> {
    let spelling = operator.literal.as_deref()?;
    if spelling == "=~" {
        return Some(on(left, TestKind::Regex(right.clone())));
    }
    let operator = Operator::parse(spelling)?;
    let is_numeric = spelling.starts_with('-');
    const WILDCARDS: [char; 3] = ['*', '?', '['];
    let mut unquoted = right.text.split(['"', '\'']).step_by(2);
    let has_wildcard = unquoted.any(|text| text.contains(WILDCARDS))
        && right.parts.iter().any(|it| matches!(it, Part::Text(text) if text.contains(WILDCARDS)));
    Some(if is_double && !is_numeric && has_wildcard {
        Test {
            is_negated: operator == Operator::NotEqual,
            ..on(left, TestKind::Glob(right.clone()))
        }
    } else if is_double && is_numeric {
        // Here a bare name is a variable.
        let side =
            |word: &Word| word.literal.as_ref().map_or_else(|| word.clone(), |it| sum(it, word));
        comparison(&side(left), operator, &side(right), true)
    } else {
        comparison(left, operator, right, is_numeric)
    })
}

fn comparison(left: &Word, operator: Operator, right: &Word, is_numeric: bool) -> Test {
    if left.literal.is_some() && right.literal.is_none() {
        return comparison(right, operator.mirrored(), left, is_numeric);
    }
    on(left, TestKind::Compare { operator, is_numeric, against: right.clone() })
}

fn compared(text: &str, command: &Command) -> Vec<Test> {
    let Some(whole) = command.words.last() else { return Vec::new() };
    let is_negated = text.trim_start().starts_with('!');
    let comparisons = arithmetic::inspect(text).comparisons.into_iter();
    let tests = comparisons.map(|(left, operator, right)| {
        let test = comparison(&sum(&text[left], whole), operator, &sum(&text[right], whole), true);
        Test { is_negated, ..test }
    });
    tests.collect()
}

/// A word for a piece of the arithmetic in `whole`, with the span of the whole.
fn sum(text: &str, whole: &Word) -> Word {
    let text = text.trim();
    let outcome = arithmetic::inspect(text);
    Word {
        text: text.into(),
        span: whole.span.clone(),
        literal: outcome.value.map(|value| value.to_string()),
        parts: vec![Part::Arithmetic(text.into())],
        variables: outcome.reads,
        commands: if text.contains("$(") { whole.commands.clone() } else { 0..0 },
    }
}

/// The commands piped into this one.
pub(super) fn piped_into(command: &Command) -> Ids {
    let left = command.frames.iter().find_map(|frame| match frame {
        Frame::Pipeline { position: 1.., left, .. } => Some(left.clone()),
        _ => None,
    });
    left.unwrap_or_default()
}
