//! A position in a stream of JSON, which holds only a little of the stream at a time.
//!
//! serde_json is several times faster on a slice than on a reader. So the lists and objects that can be large are
//! walked here, and it gets each value inside them as a slice.

use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::{Error, Result};

const CHUNK: usize = 256 << 10;
const LARGEST_VALUE: usize = 64 << 20;
const ENDS_EARLY: &str = "the JSON ends too early; was it cut off?";

pub struct Cursor<'a> {
    input: &'a mut dyn Read,
    path: &'a Path,
    buffer: Vec<u8>,
    at: usize,
    is_drained: bool,
    /// The line and column, from 0, of the buffer's start.
    origin: (usize, usize),
}

impl<'a> Cursor<'a> {
    pub fn new(input: &'a mut dyn Read, path: &'a Path) -> Result<Self> {
        let mut cursor =
            Self { input, path, buffer: Vec::new(), at: 0, is_drained: false, origin: (0, 0) };
        cursor.refill()?;
        match cursor.buffer[..] {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                Err(cursor.error("it is UTF-16; save it as UTF-8"))
            }
            _ => Ok(cursor),
        }
    }

    /// Skips white space, and the byte order marks of files that were joined.
    pub fn start_document(&mut self) -> Result<bool> {
        while self.peek()? == Some(0xef) {
            self.refill()?;
            if !self.rest().starts_with("\u{feff}".as_bytes()) {
                break;
            }
            self.at += 3;
        }
        Ok(self.peek()?.is_some())
    }

    /// The next byte that is not white space.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            self.at = self.buffer.len() - self.rest().trim_ascii_start().len();
            if !self.rest().is_empty() || self.is_drained {
                return Ok(self.rest().first().copied());
            }
            self.refill()?;
        }
    }

    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        loop {
            let mut values = serde_json::Deserializer::from_slice(self.rest()).into_iter();
            let (value, length) = (values.next(), values.byte_offset());
            match value {
                // A number at the buffer's end may go on.
                Some(Ok(value)) if self.is_drained || length < self.rest().len() => {
                    self.at += length;
                    return Ok(value);
                }
                Some(Err(error)) if !error.is_eof() => return Err(self.located(&error)),
                _ if self.is_drained => return Err(self.error_at(self.buffer.len(), ENDS_EARLY)),
                _ => self.refill()?,
            }
        }
    }

    /// Calls `item` at the start of each item of a list.
    pub fn list(&mut self, item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.sequence(*b"[]", item)
    }

    /// Calls `field` with each key of an object, at the start of its value.
    pub fn object(&mut self, mut field: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        self.sequence(*b"{}", |cursor| {
            let key: String = cursor.value()?;
            cursor.take(b':')?;
            field(cursor, &key)
        })
    }

    pub fn error(&self, message: &str) -> Error {
        self.error_at(self.at, message)
    }

    fn sequence(
        &mut self,
        [open, close]: [u8; 2],
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.take(open)?;
        if self.peek()? != Some(close) {
            item(self)?;
            while self.peek()? == Some(b',') {
                self.at += 1;
                if self.peek()? == Some(close) {
                    return Err(self.error("JSON allows no comma after the last item"));
                }
                item(self)?;
            }
        }
        self.take(close)
    }

    fn take(&mut self, byte: u8) -> Result<()> {
        match self.peek()? {
            Some(next) if next == byte => self.at += 1,
            Some(_) => return Err(self.error(&format!("expected `{}`", char::from(byte)))),
            None => return Err(self.error(ENDS_EARLY)),
        }
        Ok(())
    }

    fn rest(&self) -> &[u8] {
        &self.buffer[self.at..]
    }

    fn refill(&mut self) -> Result<()> {
        if self.rest().len() >= LARGEST_VALUE {
            return Err(self.error("a value is longer than 64 MB"));
        }
        self.origin = self.position(self.at);
        self.buffer.drain(..self.at);
        self.at = 0;
        let wanted = CHUNK.max(self.buffer.len());
        self.buffer.reserve(wanted);
        let read = self.input.take(wanted as u64).read_to_end(&mut self.buffer);
        self.is_drained = read.map_err(Error::io(self.path))? < wanted;
        Ok(())
    }

    fn position(&self, offset: usize) -> (usize, usize) {
        let (before, (line, column)) = (&self.buffer[..offset], self.origin);
        match memchr::memrchr(b'\n', before) {
            Some(last) => (line + memchr::memchr_iter(b'\n', before).count(), offset - last - 1),
            None => (line, column + offset),
        }
    }

    /// serde_json counts from the start of the value, and knows no place for some errors.
    fn located(&self, error: &serde_json::Error) -> Error {
        let lines = self.rest().split_inclusive(|byte| *byte == b'\n');
        let skipped: usize = lines.take(error.line().saturating_sub(1)).map(<[u8]>::len).sum();
        let offset = self.at + skipped + error.column().saturating_sub(1);
        let message = error.to_string();
        let place = format!(" at line {} column {}", error.line(), error.column());
        self.error_at(offset.min(self.buffer.len()), message.trim_end_matches(&place))
    }

    fn error_at(&self, offset: usize, message: &str) -> Error {
        let (line, column) = self.position(offset);
        Error::Invalid {
            path: self.path.into(),
            line: u32::try_from(line + 1).unwrap_or(u32::MAX),
            message: format!("column {}: {message}", column + 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_may_straddle_two_chunks_and_positions_count_from_the_start() {
        for padding in CHUNK - 24..CHUNK {
            let text = format!("[{}1234.5e1,\n \"é\\n\", true,\n  nope]", "\n".repeat(padding));
            let (mut input, mut values) = (text.as_bytes(), Vec::<serde_json::Value>::new());
            let mut cursor = Cursor::new(&mut input, Path::new("f")).unwrap();
            let error = cursor.list(|cursor| cursor.value().map(|it| values.push(it))).unwrap_err();
            assert_eq!(serde_json::json!(values), serde_json::json!([12345.0, "é\n", true]));
            assert_eq!(error.to_string(), format!("f:{}: column 4: expected ident", padding + 3));
        }
    }
}
