//! Seeded inputs for property tests and fuzz tests.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `test` with the seeds from 0 to `count`, or to as many times that as `STEPDRILL_FUZZ` says.
#[track_caller]
pub fn cases(count: u64, mut test: impl FnMut(&mut Random)) {
    let factor = std::env::var("STEPDRILL_FUZZ").map_or(1, |it| it.parse().unwrap());
    for seed in 0..count * factor {
        let mut random = Random(fastrand::Rng::with_seed(seed));
        assert!(catch_unwind(AssertUnwindSafe(|| test(&mut random))).is_ok(), "with seed {seed}");
    }
}

/// The text of each workflow in `workflows-under-test` that has this file name, in a fixed order.
pub fn sample_workflows(name: &str) -> Vec<String> {
    let folders = std::fs::read_dir("workflows-under-test").unwrap();
    let mut paths: Vec<_> = folders.map(|it| it.unwrap().path().join(name)).collect();
    paths.sort();
    paths.iter().filter_map(|path| std::fs::read_to_string(path).ok()).collect()
}

/// Asserts that an error is about a line that `text` has.
#[track_caller]
pub fn assert_located(error: &crate::Error, text: &str) {
    let lines = 1..=text.split(['\n', '\r']).count() as u32 + 1;
    let is_located = matches!(error, crate::Error::Invalid { line, .. } if lines.contains(line));
    assert!(is_located, "{error} for {text:?}");
}

pub struct Random(fastrand::Rng);

impl Random {
    pub fn below(&mut self, end: usize) -> usize {
        self.0.usize(..end)
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// From none to `most` picks.
    pub fn some<T: Clone>(&mut self, items: &[T], most: usize) -> Vec<T> {
        (0..self.below(most + 1)).map(|_| self.pick(items)).collect()
    }

    pub fn text(&mut self, pieces: &[&str], most: usize) -> String {
        self.some(pieces, most).concat()
    }

    /// `text` after a few edits, each of which cuts a part, repeats one or puts in a piece.
    pub fn mutated(&mut self, text: &str, pieces: &[&str]) -> String {
        const AWKWARD: [&str; 12] = [
            "\n",
            "\r",
            "\t",
            " ",
            "\\",
            "'",
            "\"",
            "é",
            "😀",
            "\u{a0}",
            "-1",
            "18446744073709551615",
        ];
        let mut text = text.to_owned();
        for _ in 0..=self.below(4) {
            let start = text.floor_char_boundary(self.below(text.len() + 1));
            let end = text.floor_char_boundary(start + self.below(24));
            match self.below(5) {
                0 => text.replace_range(start..end, ""),
                1 => text.replace_range(start..end, &text[start..end].repeat(2)),
                2 => text.insert_str(start, self.pick(&AWKWARD)),
                3 => text.insert_str(start, self.pick(pieces)),
                _ => text.replace_range(start..end, self.pick(pieces)),
            }
        }
        text
    }
}
