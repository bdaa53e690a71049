//! The attempts that a log announces, as in `Attempt 1/3`.

/// Words that name an attempt. They may come just before or just after the numbers.
const ATTEMPT: &[&str] = &[
    "attempt",
    "attempts",
    "attempting",
    "try",
    "tries",
    "retry",
    "retries",
    "retrying",
    "poll",
    "probe",
    "ping",
];
/// Words that show a wait, anywhere in the line.
const WAITING: &[&str] = &["wait", "waiting", "polling", "sleeping", "yet", "again", "still"];
/// Words that show, beside the numbers, that they count something else.
const ITEMS: &[&str] = &[
    "file",
    "item",
    "step",
    "stage",
    "phase",
    "part",
    "batch",
    "chunk",
    "shard",
    "page",
    "test",
    "pod",
    "node",
    "replica",
    "package",
    "image",
    "job",
    "service",
    "container",
    "ready",
    "running",
    "passed",
    "done",
    "complete",
    "completed",
    "healthy",
    "available",
    "second",
    "sec",
    "minute",
    "elapsed",
];

/// The attempts that a log announces.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Advertised {
    pub total: u32,
    /// The numbers that were printed with that total, in order and without immediate repeats.
    pub attempts: Vec<u32>,
}

/// Finds `Attempt 1/3`, `try 2 of 5`, `retry (1/10)`, `[3/5] waiting` and the like.
///
/// If several totals are printed, one that is called an attempt wins, and then the first.
pub fn advertised_in_log<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> Option<Advertised> {
    let found: Vec<_> = lines.into_iter().filter_map(|line| announced(line.as_ref())).collect();
    let best = found.iter().find(|it| it.is_named).or(found.first())?;
    let same = found.iter().filter(|it| it.total == best.total);
    let mut attempts: Vec<_> = same.map(|it| it.number).collect();
    attempts.dedup();
    Some(Advertised { total: best.total, attempts })
}

struct Announcement {
    number: u32,
    total: u32,
    /// The numbers are called an attempt, and do not just stand in a line about waiting.
    is_named: bool,
}

fn announced(line: &str) -> Option<Announcement> {
    let line = without_colours(line).to_lowercase();
    // Paths, dates, times, versions and addresses stay whole, so they never look like a fraction.
    let is_inner = |c: char| c.is_alphanumeric() || "/.:-_%".contains(c);
    let words: Vec<_> = line
        .split(|c| !is_inner(c))
        .flat_map(|word| word.split("..").flat_map(|word| word.split("::")))
        .map(|word| word.trim_matches(['.', ':', '-']))
        .filter(|word| !word.is_empty())
        .collect();
    let is_about_waiting =
        words.iter().any(|word| WAITING.contains(word) || ATTEMPT.contains(word));
    let candidates =
        (0..words.len()).filter_map(|at| {
            let (number, total, length) = match words[at..] {
                [number, "out", "of", total, ..] => (number, total, 4),
                [number, "of" | "/", total, ..] => (number, total, 3),
                _ => words[at].split_once('/').map(|(number, total)| (number, total, 1))?,
            };
            let (number, total) = (count(number)?, count(total).filter(|total| *total > 0)?);
            let before =
                words[..at].iter().rev().find(|word| !["number", "no", "count"].contains(word));
            let after = words.get(at + length);
            let is_item = |word: &&str| ITEMS.contains(&word.strip_suffix('s').unwrap_or(word));
            let is_named = before.is_some_and(|word| ATTEMPT.contains(word))
                || after.is_some_and(|word| ATTEMPT.contains(word)) && !before.is_some_and(is_item);
            // A bracket parts the numbers from the words around it.
            let is_apart = ["()", "[]"].iter().any(|pair| {
                let (open, close) = pair.split_at(1);
                line.contains(&format!("{open}{}{close}", words[at..at + length].join(" ")))
            });
            let counts_items = !is_apart && before.into_iter().chain(after).any(is_item);
            // A loop may print its counter after raising it past the total.
            let is_plausible = number <= total.saturating_add(u32::from(is_named));
            (is_plausible && (is_named || is_about_waiting && !counts_items))
                .then_some(Announcement { number, total, is_named })
        });
    candidates.min_by_key(|candidate| !candidate.is_named)
}

fn count(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| text == "0" || !text.starts_with('0'))
}

fn without_colours(line: &str) -> String {
    let mut pieces = line.split("\u{1b}[");
    let first = pieces.next();
    let rest = pieces
        .map(|piece| piece.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |it| it.1));
    first.into_iter().chain(rest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_common_wordings() {
        for line in [
            "Attempt 2/5",
            "::warning::attempt 2/5: failed",
            "try 2 of 5",
            "Attempt #2 out of 5...",
            "retry (2/5)",
            "[2/5] waiting for the API",
            "Waiting for pods... (2/5)",
            "Not ready yet (2 / 5)",
            "\u{1b}[33mAttempt 2/5\u{1b}[0m",
            "Waiting: 1/3 pods ready, attempt 2/5",
        ] {
            let expected = Advertised { total: 5, attempts: vec![2] };
            assert_eq!(advertised_in_log([line]), Some(expected), "{line}");
        }
    }

    #[test]
    fn passes_over_dates_paths_and_progress() {
        for line in [
            "Retrying on 1/2/2026",
            "waiting since 03/04",
            "retry GET https://example.com/1/3",
            "waiting for logs/1/3",
            "waiting for 10.0.0.1/24",
            "[1/3] Building",
            "Uploading file 1 of 3",
            "Waiting: 1/3 pods ready",
            "Step 2/5: wait for the server",
            "Waiting 10/300 seconds",
            "still waiting, 24/7",
        ] {
            assert_eq!(advertised_in_log([line]), None, "{line}");
        }
    }

    #[test]
    fn collects_the_numbers_of_one_total() {
        let log = ["[1/9] waiting", "Attempt 1/3", "Attempt 1/3 failed", "Attempt 2/3"];
        assert_eq!(advertised_in_log(log), Some(Advertised { total: 3, attempts: vec![1, 2] }));
    }
}
