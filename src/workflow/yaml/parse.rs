//! From the parser's events to the tree, within GitHub's limits.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, StrInput, StructureStyle};

use super::{
    Entry, MOST_DEPTH, MOST_EXPANDED_BYTES, MOST_VALUES, Place, Style, Yaml, YamlKind, invalid,
    line_of, line_starts, require_readable, scalar, too_deep, too_much,
};
use crate::{Error, Result};

/// Each of these costs another pass over the file.
const MOST_TIGHT_COMMENTS: usize = 64;

impl Yaml {
    /// Parses one document. `path` is only for errors. An empty file is null.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        require_readable(text, path)?;
        let lines = line_starts(text);
        let body = text.strip_prefix('\u{feff}').unwrap_or(text);
        let skipped = text.len() - body.len();
        let mut body = Cow::Borrowed(body);
        let mut mends = 0..MOST_TIGHT_COMMENTS;
        loop {
            let options = granit_parser::options! {
                emit_comments: false,
                block_scalar_eof_without_line_feed: true,
            };
            let mut builder = Builder {
                events: Parser::new_from_str_with_options(&body, options),
                text,
                path,
                lines: &lines,
                skipped,
                end: skipped,
                size: Size::default(),
                anchors: HashMap::new(),
                tight_comment: None,
            };
            let result = builder.document();
            let Some(at) = builder.tight_comment.filter(|_| mends.next().is_some()) else {
                return result;
            };
            // GitHub takes `[a]#note` for a comment, though YAML wants a space before it.
            drop(builder);
            let length = body[at..].find(['\r', '\n']).unwrap_or(body.len() - at);
            body.to_mut().replace_range(at..at + length, &" ".repeat(length));
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
}

struct Builder<'a> {
    events: Parser<'a, StrInput<'a>>,
    text: &'a str,
    path: &'a Path,
    lines: &'a [usize],
    /// The length of the byte order mark, which the parser does not see.
    skipped: usize,
    /// Where the last visible thing ended. The parser ends a block at whatever follows it.
    end: usize,
    size: Size,
    anchors: HashMap<usize, (Yaml, Size)>,
    /// Where the parser stopped at a comment with no space before it.
    tight_comment: Option<usize>,
}

type Spanned<'a> = (Event<'a>, Range<usize>);

impl<'a> Builder<'a> {
    fn document(&mut self) -> Result<Yaml> {
        let mut root = None;
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => break,
                (event, span) if event.is_node() => {
                    let value = self.value((event, span), 0)?;
                    if root.is_none() {
                        root = Some(value);
                    } else if !matches!(value.kind, YamlKind::Null) {
                        let message = "a second YAML document starts here; a file holds only one";
                        return Err(self.error(value.place.span.start, message));
                    }
                }
                _ => {}
            }
        }
        Ok(root.unwrap_or_else(|| Yaml { kind: YamlKind::Null, place: self.place(0..0) }))
    }

    fn next(&mut self) -> Result<Spanned<'a>> {
        match self.events.next_event() {
            Some(Ok((event, span))) => {
                let bytes = span.byte_range().unwrap_or_default();
                Ok((event, bytes.start + self.skipped..bytes.end + self.skipped))
            }
            Some(Err(error)) => {
                if matches!(error.kind(), ErrorKind::CommentNotSeparated) {
                    self.tight_comment = error.marker().byte_offset();
                }
                let line = error.marker().line() as u32;
                Err(invalid(self.path, line, format!("not valid YAML: {}", error.info())))
            }
            None => Err(self.error(self.end, "not valid YAML: the file ends early")),
        }
    }

    fn value(&mut self, (event, span): Spanned<'a>, depth: usize) -> Result<Yaml> {
        if let Some(anchor) = event.alias_id() {
            return self.alias(anchor, span, depth);
        }
        let before = self.size;
        let mut start = span.start;
        self.grow(Size { values: 1, bytes: event.scalar().map_or(0, |s| s.0.len()) }, start)?;
        let kind = match &event {
            Event::Scalar { value, style, tag, .. } => {
                let written = self.text.get(span).unwrap_or_default().trim_end_matches(WHITE);
                let style = style_of(style);
                let quoted = matches!(style, Style::SingleQuoted | Style::DoubleQuoted);
                if written.is_empty() || (!quoted && value.trim_matches(WHITE).is_empty()) {
                    start = self.end;
                } else {
                    self.end = start + written.len();
                }
                scalar::resolve(value, style, tag.as_deref()).map_err(|m| self.error(start, m))?
            }
            _ if depth >= MOST_DEPTH => return Err(self.error(start, too_deep())),
            Event::SequenceStart { style, .. } => {
                YamlKind::Sequence(self.children(style, start, depth)?)
            }
            Event::MappingStart { style, .. } => {
                let children = self.children(style, start, depth)?;
                YamlKind::Mapping(self.pair(children)?)
            }
            _ => return Err(self.error(start, "not valid YAML: a value is missing")),
        };
        let value = Yaml { kind, place: self.place(start..self.end) };
        if let Some(anchor) = event.anchor_id() {
            let size = Size {
                values: self.size.values - before.values,
                bytes: self.size.bytes - before.bytes,
            };
            self.anchors.insert(anchor, (value.clone(), size));
        }
        Ok(value)
    }

    fn alias(&mut self, anchor: usize, span: Range<usize>, depth: usize) -> Result<Yaml> {
        let Some((value, size)) = self.anchors.get(&anchor).cloned() else {
            return Err(self.error(span.start, "this alias is inside its own anchor"));
        };
        self.grow(size, span.start)?;
        if depth + height(&value) > MOST_DEPTH {
            return Err(self.error(span.start, too_deep()));
        }
        self.end = span.end;
        Ok(value)
    }

    fn children(&mut self, style: &StructureStyle, at: usize, depth: usize) -> Result<Vec<Yaml>> {
        self.end = self.end.max(at);
        let mut children = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, span) => {
                    if matches!(style, StructureStyle::Flow) {
                        self.end = self.end.max(span.end);
                    }
                    return Ok(children);
                }
                event => children.push(self.value(event, depth + 1)?),
            }
        }
    }

    fn pair(&self, children: Vec<Yaml>) -> Result<Vec<Entry>> {
        let mut seen = HashSet::new();
        let mut entries = Vec::with_capacity(children.len() / 2);
        let mut children = children.into_iter();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            let refuse = |message: String| Err(self.error(key.place.span.start, message));
            let Some(name) = key.text() else {
                let found = key.type_name();
                return refuse(format!("a key is {found}; quote a value that starts with `{{{{`"));
            };
            if name == "<<" && value.text().is_none() {
                return refuse("GitHub does not support merge keys (`<<`)".into());
            }
            let identity = name.to_lowercase();
            if !seen.insert(identity) {
                return refuse(format!(
                    "`{name}` is already defined (keys are compared ignoring case)"
                ));
            }
            entries.push(Entry { key, value });
        }
        Ok(entries)
    }

    fn grow(&mut self, by: Size, at: usize) -> Result<()> {
        self.size.values += by.values;
        self.size.bytes += by.bytes;
        if self.size.values > MOST_VALUES {
            Err(self.error(at, too_much(MOST_VALUES, "values")))
        } else if self.size.bytes > MOST_EXPANDED_BYTES {
            Err(self.error(at, too_much(MOST_EXPANDED_BYTES, "bytes")))
        } else {
            Ok(())
        }
    }

    fn place(&self, span: Range<usize>) -> Place {
        let last = span.end.saturating_sub(1).max(span.start);
        Place { line: line_of(self.lines, span.start), last_line: line_of(self.lines, last), span }
    }

    fn error(&self, at: usize, message: impl Into<String>) -> Error {
        invalid(self.path, line_of(self.lines, at), message)
    }
}

const WHITE: [char; 4] = [' ', '\t', '\r', '\n'];

fn height(value: &Yaml) -> usize {
    let tallest = match &value.kind {
        YamlKind::Sequence(items) => items.iter().map(height).max(),
        YamlKind::Mapping(entries) => entries.iter().map(|entry| height(&entry.value)).max(),
        _ => return 0,
    };
    1 + tallest.unwrap_or(0)
}

fn style_of(style: &ScalarStyle) -> Style {
    match style {
        ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
        ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
        ScalarStyle::Literal { .. } => Style::Literal,
        ScalarStyle::Folded { .. } => Style::Folded,
        _ => Style::Plain,
    }
}
