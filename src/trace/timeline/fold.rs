//! Finding the middle rounds of a long loop.

use std::ops::Range;

/// The most rows that one round may have.
const LONGEST_ROUND: usize = 16;
/// A loop of up to this many rounds is shown whole.
const MOST_SHOWN: usize = 6;

/// Rows that only repeat those before them.
#[derive(Debug, PartialEq, Eq)]
pub struct Fold {
    pub rows: Range<usize>,
    pub rounds: usize,
}

/// What to leave out so that each long loop shows its first two rounds and its last.
pub fn folds<T: PartialEq>(rows: &[T]) -> Vec<Fold> {
    let mut found = Vec::new();
    let mut start = 0;
    while start < rows.len() {
        let rest = &rows[start..];
        let rounds =
            |length| rest.chunks_exact(length).take_while(|r| *r == &rest[..length]).count();
        let longest = (1..=LONGEST_ROUND)
            .map(|length| (length, rounds(length)))
            .find(|(_, rounds)| *rounds > MOST_SHOWN);
        let Some((length, rounds)) = longest else {
            start += 1;
            continue;
        };
        let end = start + rounds * length;
        found.push(Fold { rows: start + 2 * length..end - length, rounds: rounds - 3 });
        start = end;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_middle_of_a_long_loop_is_folded() {
        let rows = format!("x{}y", "abc".repeat(10));
        assert_eq!(folds(rows.as_bytes()), [Fold { rows: 7..28, rounds: 7 }]);
        assert_eq!(folds("abc".repeat(6).as_bytes()), []);
    }
}
