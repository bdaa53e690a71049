//! A part of a report: a title, a table and notes.

use jiff::Timestamp;

use crate::report::html::Tone;

#[derive(Default)]
pub struct Section {
    pub title: String,
    pub headings: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
    pub notes: Vec<(Tone, String)>,
}

impl Section {
    pub fn new(title: &str, headings: &[&'static str]) -> Self {
        Self { title: title.into(), headings: headings.into(), ..Self::default() }
    }

    pub fn note(&mut self, tone: Tone, text: impl Into<String>) {
        self.notes.push((tone, text.into()));
    }

    /// Leaves out the columns in which no row has anything.
    pub fn tidied(mut self) -> Self {
        for column in (0..self.headings.len()).rev() {
            if self.rows.iter().all(|row| row[column].is_empty()) {
                self.headings.remove(column);
                self.rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        self.rows
            .iter_mut()
            .flatten()
            .filter(|cell| cell.is_empty())
            .for_each(|cell| cell.push('-'));
        self
    }
}

pub fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn time(time: Timestamp) -> String {
    time.strftime("%F %H:%M").to_string()
}
