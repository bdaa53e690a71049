//! The text that is being parsed: the script, or a script quoted inside it.

use std::cell::RefCell;
use std::ops::Range;

use tree_sitter::{Parser, Tree};

use super::mend::mend;
use crate::expr::{Part, Template};

thread_local! {
    static PARSER: RefCell<Option<Parser>> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok().map(|()| parser)
    });
}

pub struct Source {
    pub text: String,
    /// Where each `${{ }}` is in `text`, in order.
    expressions: Vec<Range<usize>>,
    /// For a quoted script, the outermost script's offset for each byte of `text`.
    offsets: Option<Vec<usize>>,
}

impl Source {
    pub fn new(text: String, offsets: Option<Vec<usize>>) -> Self {
        let template = Template::parse(&text).unwrap_or_default();
        let expressions = template.parts().iter().filter_map(|part| match part {
            Part::Expr { range, .. } => Some(range.clone()),
            Part::Literal { .. } => None,
        });
        Self { expressions: expressions.collect(), text, offsets }
    }

    /// The syntax tree. Its offsets are those of `text`, though it is of a copy that bash's
    /// grammar can take.
    pub fn parse(&self) -> Option<Tree> {
        let mut bytes = self.text.clone().into_bytes();
        for expression in &self.expressions {
            bytes[expression.clone()].fill(b'_');
        }
        // A compound command needs a terminator, even at the end.
        bytes.push(b'\n');
        PARSER.with_borrow_mut(|parser| {
            let parser = parser.as_mut()?;
            mend(bytes, |bytes| parser.parse(bytes, None))
        })
    }

    pub fn slice(&self, range: Range<usize>) -> &str {
        self.text.get(range.start..range.end.min(self.text.len())).unwrap_or_default()
    }

    /// The `${{ }}` that starts at `offset`.
    pub fn expression_at(&self, offset: usize) -> Option<Range<usize>> {
        let index = self.expressions.binary_search_by_key(&offset, |range| range.start).ok()?;
        self.expressions.get(index).cloned()
    }

    /// The same bytes in the outermost script.
    pub fn outermost(&self, range: Range<usize>) -> Range<usize> {
        let end = range.end.min(self.text.len());
        let start = range.start.min(end);
        let Some(offsets) = &self.offsets else { return start..end };
        let after = |end: usize| offsets.get(end.saturating_sub(1)).map_or(0, |last| last + 1);
        match offsets.get(start) {
            Some(&first) if start < end => first..after(end),
            _ => after(start)..after(start),
        }
    }
}
