//! The frame of every page, and the parts that pages share.

use maud::{DOCTYPE, Html, html};

use crate::trace::visible;

/// Even text that escaped its place could then neither run nor fetch anything.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/// What a colour says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Doubtful,
    Quiet,
}

impl Tone {
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Doubtful => "doubtful",
            Self::Quiet => "quiet",
        }
    }
}

/// A whole document. `command` is the one that made it, such as `check`.
pub fn page(command: &str, title: &str, body: Html) -> String {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (text(title)) " · stepdrill " (command) }
                style { (Html::from_already_escaped_const(include_str!("page.css"))) }
            }
            body {
                header { p.brand { b { "stepdrill" } " " (command) } h1 { (text(title)) } }
                main { (body) }
            }
        }
    };
    // A GitHub runner obeys `##[` anywhere in a line that a step prints.
    document.into_string().replace("##[", "##&#91;")
}

/// One line of users' text, with control characters spelt out.
pub fn text(line: &str) -> Html {
    let parts: Vec<String> = line.split("##[").map(visible).collect();
    html! { (parts.join("##[")) }
}

pub fn badge(tone: Tone, label: &str) -> Html {
    html! { span.badge.(tone.class()) { (text(label)) } }
}

/// A row of headline numbers, each with its caption.
pub fn figures(figures: &[(Tone, String, &str)]) -> Html {
    html! {
        ul.figures {
            @for (tone, value, caption) in figures {
                li.(tone.class()) { b { (text(value)) } " " (text(caption)) }
            }
        }
    }
}

pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Html {
    html! {
        div.scrolls {
            table.grid {
                thead { tr { @for heading in headings { th scope="col" { (text(heading)) } } } }
                tbody { @for row in rows { tr { @for cell in row { td { (text(&cell)) } } } } }
            }
        }
    }
}
