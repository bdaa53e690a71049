//! Asking the user. Esc and Ctrl-C are both an answer of `None`.

use inquire::list_option::ListOption;
use inquire::ui::RenderConfig;
use inquire::{InquireError, Select, Text};
use textwrap::core::display_width;

use super::output;
use crate::trace::{Palette, visible};
use crate::{Error, Result};

/// One of `choices`, by its label. There is no question if there is only one.
pub fn choose<T>(question: &str, mut choices: Vec<(String, T)>) -> Result<Option<T>> {
    let room = output::width().saturating_sub(3);
    let labels: Vec<String> = choices.iter().map(|(label, _)| cut(&visible(label), room)).collect();
    if let [only] = &labels[..] {
        output::print_text(&format!("> {question} {}", first_column(only)))?;
        return Ok(choices.pop().map(|(_, choice)| choice));
    }
    let help = if room < 60 {
        "↑↓, type, Enter, Esc"
    } else {
        "↑↓ to move, type to search, Enter to pick, Esc to leave"
    };
    // A list must not push the timeline above it off the screen.
    let page =
        terminal_size::terminal_size().map_or(0, |(_, rows)| usize::from(rows.0) / 4).clamp(6, 15);
    let select = Select::new(question, labels).with_page_size(page).with_help_message(help);
    let brief = |it: ListOption<&String>| first_column(it.value);
    let picked = answer(select.with_formatter(&brief).with_render_config(look()).raw_prompt())?;
    Ok(picked.map(|picked| choices.swap_remove(picked.index).1))
}

fn first_column(label: &str) -> String {
    label.split("  ").next().unwrap_or_default().into()
}

pub fn text(question: &str, default: &str) -> Result<Option<String>> {
    let shown = visible(default);
    let prompt =
        Text::new(question).with_placeholder(&shown).with_help_message("Enter keeps this name");
    let formatter =
        |typed: &str| if typed.trim().is_empty() { shown.clone() } else { typed.into() };
    let typed = answer(prompt.with_formatter(&formatter).with_render_config(look()).prompt())?;
    Ok(typed
        .map(|typed| if typed.trim().is_empty() { default.into() } else { typed.trim().into() }))
}

/// Labels of two columns, the first padded to one width.
pub fn aligned<T>(rows: Vec<(String, String, T)>) -> Vec<(String, T)> {
    let widest = rows.iter().map(|row| row.0.chars().count()).max().unwrap_or(0);
    let width = widest.min(output::width() / 2);
    rows.into_iter()
        .map(|(name, more, it)| (format!("{name:width$}  {more}").trim_end().into(), it))
        .collect()
}

fn answer<T>(result: Result<T, InquireError>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(InquireError::OperationCanceled) => Ok(None),
        // The prompt leaves the cursor at the end of its last line.
        Err(InquireError::OperationInterrupted) => output::print("").map(|()| None),
        Err(error) => Err(Error::io("the terminal")(std::io::Error::other(error.to_string()))),
    }
}

fn look() -> RenderConfig<'static> {
    let look = match output::palette() {
        Palette::Plain => RenderConfig::empty(),
        Palette::Colour => RenderConfig::default_colored(),
    };
    look.with_canceled_prompt_indicator("".into())
}

fn cut(text: &str, room: usize) -> String {
    let mut kept: String = text.chars().take(room + 1).collect();
    if display_width(&kept) > room {
        while display_width(&kept) >= room && kept.pop().is_some() {}
        kept.push('…');
    }
    kept
}
