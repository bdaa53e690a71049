//! Which part of the file each part of a scalar's value came from.
//!
//! Folding, indentation and chomping change only white space, so the other characters of the value
//! pair off with those of the file, apart from escapes.

use super::{Place, Style};

/// Maps offsets in a scalar's value to the file.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    /// Never empty for a scalar of a file. Between two marks, value and file advance together.
    marks: Vec<Mark>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Mark {
    offset: usize,
    byte: usize,
    line: u32,
}

impl Origin {
    /// Pairs `value` with what is written at `place` in `file`.
    pub fn new(value: &str, style: Style, place: &Place, file: &str) -> Self {
        let quote = usize::from(matches!(style, Style::SingleQuoted | Style::DoubleQuoted));
        let mut at = Mark { offset: 0, byte: place.span.start + quote, line: place.line };
        let mut marks: Vec<Mark> = Vec::new();
        let next = |byte: usize| first_unit(file.get(byte..place.span.end)?, style);
        for (offset, _) in value.char_indices().filter(|(_, c)| !c.is_ascii_whitespace()) {
            while let Some(unit) = next(at.byte).filter(|unit| unit.is_white) {
                at.byte += unit.len;
                at.line += u32::from(unit.ends_line);
            }
            at.offset = offset;
            let in_step = |last: &Mark| at.byte - last.byte == offset - last.offset;
            if !marks.last().is_some_and(|last| last.line == at.line && in_step(last)) {
                marks.push(at);
            }
            at.byte += next(at.byte).map_or(0, |unit| unit.len);
        }
        if marks.is_empty() {
            marks.push(at);
        }
        Self { marks }
    }

    /// The file line of the value's character at `offset`.
    pub fn line_at(&self, offset: usize) -> u32 {
        self.mark(offset).line
    }

    /// The file offset of the value's character at `offset`. Exact unless that is white space.
    pub fn byte_at(&self, offset: usize) -> usize {
        let mark = self.mark(offset);
        (mark.byte + offset).saturating_sub(mark.offset)
    }

    /// The file offset after that character, which an escape may spell with several.
    #[cfg(feature = "cli")]
    pub fn byte_after(&self, offset: usize, style: Style, file: &str) -> Option<usize> {
        let byte = self.byte_at(offset);
        Some(byte + first_unit(file.get(byte..)?, style)?.len)
    }

    /// The file line on which each line of `value` starts.
    pub fn lines(&self, value: &str, style: Style) -> Vec<u32> {
        let lines = value.split_inclusive('\n');
        if let (Style::Literal, Some(first)) = (style, self.marks.first()) {
            let blank = value[..first.offset].matches('\n').count() as u32;
            return (first.line.saturating_sub(blank)..).take(lines.count().max(1)).collect();
        }
        let mut offset = 0;
        let mut starts: Vec<u32> = lines
            .map(|line| {
                let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
                offset += line.len();
                self.line_at(offset - line.len() + indent)
            })
            .collect();
        if starts.is_empty() {
            starts.push(self.line_at(0));
        }
        starts
    }

    fn mark(&self, offset: usize) -> Mark {
        let after = self.marks.partition_point(|mark| mark.offset <= offset);
        self.marks.get(after.saturating_sub(1)).copied().unwrap_or_default()
    }
}

/// The bytes of the file that give at most one character of the value.
struct Unit {
    len: usize,
    is_white: bool,
    ends_line: bool,
}

fn first_unit(written: &str, style: Style) -> Option<Unit> {
    let mut chars = written.chars();
    let unit = |len, is_white| Unit { len, is_white, ends_line: false };
    Some(match (style, chars.next()?, chars.next()) {
        (_, '\r', Some('\n')) => Unit { len: 2, is_white: true, ends_line: true },
        (_, '\r' | '\n', _) => Unit { len: 1, is_white: true, ends_line: true },
        (Style::SingleQuoted, '\'', _) => unit(2, false),
        (Style::DoubleQuoted, '\\', Some('\r' | '\n')) => unit(1, true),
        (Style::DoubleQuoted, '\\', Some(letter @ ('x' | 'u' | 'U'))) => {
            let len = match letter {
                'x' => 4,
                'u' => 6,
                _ => 10,
            };
            let code = u32::from_str_radix(written.get(2..len)?, 16).ok();
            unit(len, code.and_then(char::from_u32).is_some_and(|c| c.is_ascii_whitespace()))
        }
        (Style::DoubleQuoted, '\\', Some(letter)) => unit(2, "nrtf \t".contains(letter)),
        (_, other, _) => unit(other.len_utf8(), other.is_ascii_whitespace()),
    })
}
