//! The table of endings against who hears, for people.

use super::{Ending, Hearing};
use crate::check::excerpt::located;
use crate::trace::visible;

impl Hearing {
    /// The row as one sentence.
    pub(crate) fn sentence(&self) -> String {
        let list = |endings: &[Ending]| match endings {
            [] => "nothing".into(),
            _ => endings.iter().map(|it| it.as_str()).collect::<Vec<_>>().join(", "),
        };
        format!(
            "of `{}` it hears {}; it misses {}",
            self.watches,
            list(&self.hears),
            list(&self.misses)
        )
    }

    /// A block for each alert, with a row for each thing that it watches.
    pub(crate) fn table(rows: &[Self]) -> String {
        let same_alert = |a: &Self, b: &Self| {
            (&a.repository, &a.file, a.line) == (&b.repository, &b.file, b.line)
        };
        let mut lines = Vec::new();
        for block in rows.chunk_by(same_alert) {
            let first = &block[0];
            let file = located(first.repository.as_deref(), &first.file);
            lines.push(visible(&format!("alert {} at {file}:{}", first.alert, first.line)));
            lines.push(format!("  {}  watches", Ending::ALL.map(Ending::as_str).join("  ")));
            lines.extend(block.iter().map(|row| {
                let cell = |it: Ending| {
                    format!(
                        "{:1$}",
                        if row.hears.contains(&it) { "hears" } else { "-" },
                        it.as_str().len()
                    )
                };
                format!("  {}  {}", Ending::ALL.map(cell).join("  "), visible(&row.watches))
            }));
            lines.push(String::new());
        }
        if rows.is_empty() {
            "No alert about a failure was found\n".into()
        } else {
            lines.join("\n")
        }
    }
}
