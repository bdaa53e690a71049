//! The tables of `run --each-fault`.

use anstyle::Style;
use textwrap::core::display_width;

use crate::inquiry::{Alerted, FaultTable, Row};
use crate::trace::{
    BAD, BOLD, CALL, Conclusion, DIM, DOUBTFUL, GOOD, Palette, format_duration, mark, visible,
};

const HEADINGS: [&str; 6] = ["Call", "Fault", "Attempts", "Step", "Time", "Alert"];

type Cells = [(Style, String); 6];

/// Where a table is wider than `width`, each call gets a list in place of rows.
pub fn fault_tables(tables: &[FaultTable], palette: Palette, width: usize) -> String {
    let one = |table: &FaultTable| {
        let job = table.job.as_ref().map(|job| format!("{job} › ")).unwrap_or_default();
        let title = palette.paint(BOLD, format!("{job}{}. {}", table.step, table.name));
        let place = palette.paint(DIM, format!("{}:{}", table.file, table.line));
        let rows: Vec<Cells> = table.rows.iter().map(|row| cells(table, row)).collect();
        let grid = grid(&rows, palette);
        let body = match grid.iter().all(|line| display_width(line) <= width) {
            _ if rows.is_empty() => Vec::new(),
            true => grid,
            false => list(&rows, palette),
        };
        let notes = notes(table).into_iter().map(|note| format!("  {}", palette.paint(DIM, note)));
        std::iter::once(format!("{title}  {place}"))
            .chain(body)
            .chain(notes)
            .collect::<Vec<_>>()
            .join("\n")
    };
    tables.iter().map(one).collect::<Vec<_>>().join("\n\n")
}

fn notes(table: &FaultTable) -> Vec<String> {
    let mut notes: Vec<String> = table.rows.iter().filter_map(|row| row.doubt.clone()).collect();
    notes.dedup();
    notes.extend(table.incomplete.iter().map(|why| format!("not fully drilled: {why}")));
    let has = |alerted| table.rows.iter().any(|row| row.alerted == alerted);
    let remarks = [
        (table.rows.is_empty() && notes.is_empty(), "it makes no call that can fail"),
        (has(Alerted::None), "no later step or job of this file notifies"),
        (has(Alerted::Unknown), "unknown: the step could not be played that way within the run"),
    ];
    notes.extend(remarks.into_iter().filter(|it| it.0).map(|it| it.1.into()));
    notes
}

fn cells(table: &FaultTable, row: &Row) -> Cells {
    let place = if row.file == table.file { "line ".into() } else { format!("{}:", row.file) };
    let is_green = row.outcome == Conclusion::Success;
    let attempts = match (row.attempts, row.advertised_attempts) {
        (Some(made), Some(promised)) => (
            if made < promised && !is_green { BAD } else { Style::new() },
            format!("{made} of {promised}"),
        ),
        (made, _) => (Style::new(), made.unwrap_or(0).to_string()),
    };
    let (sign, style) = mark(row.outcome);
    let ending = match row.exit_code {
        _ if row.doubt.is_some() => "inconclusive".into(),
        _ if row.timed_out => "timed out".into(),
        Some(code) => format!("exit {code}"),
        None => row.outcome.as_str().into(),
    };
    let alert = match &row.alerted {
        Alerted::Fired(names) => (GOOD, format!("fired: {}", names.join(", "))),
        Alerted::Failed(names) => (BAD, format!("failed: {}", names.join(", "))),
        Alerted::Silent => (if is_green { DIM } else { BAD }, "silent".into()),
        Alerted::None => (DIM, "none".into()),
        Alerted::Unknown => (DOUBTFUL, "unknown".into()),
    };
    [
        (CALL, format!("{}, {place}{}", row.call, row.line)),
        (Style::new(), row.faults.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")),
        attempts,
        (style, format!("{sign} {ending}")),
        (Style::new(), format_duration(row.took)),
        alert,
    ]
}

fn grid(rows: &[Cells], palette: Palette) -> Vec<String> {
    let mut all = vec![HEADINGS.map(|heading| (DIM, heading.to_owned()))];
    for calls in rows.chunk_by(|a, b| a[0] == b[0]) {
        let first = all.len();
        all.extend_from_slice(calls);
        all.iter_mut().skip(first + 1).for_each(|cells| cells[0].1.clear());
    }
    let size = |cell: &(Style, String)| display_width(&visible(&cell.1));
    let widths: [usize; 6] =
        std::array::from_fn(|at| all.iter().map(|it| size(&it[at])).max().unwrap_or(0));
    let line = |cells: &Cells| {
        let padded = |(cell, width): (&(Style, String), usize)| {
            format!("  {}{}", palette.paint(cell.0, &cell.1), " ".repeat(width - size(cell)))
        };
        cells.iter().zip(widths).map(padded).collect::<String>().trim_end().to_owned()
    };
    all.iter().map(line).collect()
}

fn list(rows: &[Cells], palette: Palette) -> Vec<String> {
    let mut lines = Vec::new();
    for (index, cells) in rows.iter().enumerate() {
        let [call, fault, attempts, step, time, alert] =
            cells.clone().map(|(style, text)| palette.paint(style, text));
        if index == 0 || rows[index - 1][0] != cells[0] {
            lines.push(format!("  {call}"));
        }
        lines.push(format!("    {fault}: {step} after {time}"));
        lines.push(format!("      attempts {attempts}; alert {alert}"));
    }
    lines
}
