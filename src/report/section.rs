//! A title, a table and notes, for the terminal and for a page.

use std::fmt::{self, Display, Formatter};

use jiff::Timestamp;
use maud::{Html, Output, ToHtml, html};

use super::html::{Tone, badge, table, text};
use crate::trace::{BAD, BOLD, DIM, DOUBTFUL, GOOD, Palette, visible};

/// How many rows of a table are printed, unless all are asked for.
const MOST_ROWS: usize = 10;

#[derive(Default)]
pub struct Section {
    pub title: String,
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub notes: Vec<(Tone, String)>,
}

impl Section {
    pub fn new(title: &str, headings: &[&str]) -> Self {
        Self {
            title: title.into(),
            headings: headings.iter().map(|it| (*it).into()).collect(),
            ..Self::default()
        }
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

/// Sections as the terminal shows them.
pub struct Printed<'a> {
    pub sections: &'a [Section],
    pub palette: Palette,
    /// Whether long tables are printed whole.
    pub full: bool,
}

/// The sign also keeps `::` from the start of the line.
pub fn note(palette: Palette, tone: Tone, text: &str) -> String {
    let (sign, style) = match tone {
        Tone::Good => ('✓', GOOD),
        Tone::Bad => ('✗', BAD),
        Tone::Doubtful => ('?', DOUBTFUL),
        Tone::Quiet => ('·', DIM),
    };
    palette.paint(style, format!("{sign} {text}"))
}

impl Printed<'_> {
    fn table(&self, f: &mut Formatter<'_>, section: &Section) -> fmt::Result {
        let most = if self.full { usize::MAX } else { MOST_ROWS };
        let headings = section.headings.iter().map(|it| visible(it)).collect();
        let shown =
            section.rows.iter().take(most).map(|row| row.iter().map(|it| visible(it)).collect());
        let rows: Vec<Vec<String>> = std::iter::once(headings).chain(shown).collect();
        let width = |column: usize| {
            rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max()
        };
        let widths: Vec<usize> = (0..).map_while(width).collect();
        for (number, row) in rows.iter().enumerate() {
            let pad = |(cell, width): (&String, &usize)| {
                format!("{cell}{}  ", " ".repeat(width - cell.chars().count()))
            };
            let line: String = row.iter().zip(&widths).map(pad).collect();
            let line = line.trim_end();
            let line = if number == 0 { self.palette.paint(DIM, line) } else { line.into() };
            writeln!(f, "{} {line}", self.palette.paint(DIM, '│'))?;
        }
        match section.rows.len().saturating_sub(most) {
            0 => Ok(()),
            more => {
                writeln!(f, "{}", note(self.palette, Tone::Quiet, &format!("{more} more (--full)")))
            }
        }
    }
}

impl Display for Printed<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (number, section) in self.sections.iter().enumerate() {
            let space = if number == 0 { "" } else { "\n" };
            writeln!(f, "{space}{}", self.palette.paint(BOLD, &section.title))?;
            if !section.rows.is_empty() {
                self.table(f, section)?;
            }
            for (tone, text) in &section.notes {
                writeln!(f, "{}", note(self.palette, *tone, text))?;
            }
        }
        Ok(())
    }
}

impl ToHtml for Section {
    fn append_html_to(&self, output: &mut Output) {
        let headings: Vec<_> = self.headings.iter().map(String::as_str).collect();
        output.push(html! {
            h2 { (text(&self.title)) }
            @if !self.rows.is_empty() { (table(&headings, self.rows.clone())) }
            (notes(&self.notes))
        });
    }
}

pub fn notes(notes: &[(Tone, String)]) -> Html {
    html! {
        @for (tone, note) in notes {
            @match tone {
                Tone::Quiet => p.quiet { (text(note)) },
                Tone::Good => p { (badge(*tone, "✓")) " " (text(note)) },
                Tone::Bad => p { (badge(*tone, "✗")) " " (text(note)) },
                Tone::Doubtful => p { (badge(*tone, "?")) " " (text(note)) },
            }
        }
    }
}

pub fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn time(time: Timestamp) -> String {
    time.strftime("%F %H:%M").to_string()
}
