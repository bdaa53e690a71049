//! Near matches, for errors about a name that does not exist.

const MOST: usize = 3;
const LEAST_LIKENESS: f64 = 0.6;

/// The few candidates that look most like `wanted`, best first.
pub fn near_matches<'a>(
    wanted: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Vec<&'a str> {
    let wanted = wanted.to_lowercase();
    let mut scored: Vec<_> = candidates
        .into_iter()
        .map(|candidate| (likeness(&wanted, &candidate.to_lowercase()), candidate))
        .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup();
    scored.into_iter().take(MOST).map(|(_, candidate)| candidate).collect()
}

/// An ending for a message, ``; did you mean `a` or `b`?``, or nothing if no candidate is near.
pub fn did_you_mean<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    match near_matches(wanted, candidates).as_slice() {
        [] => String::new(),
        near => format!("; did you mean `{}`?", near.join("` or `")),
    }
}

fn likeness(a: &str, b: &str) -> f64 {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    if short.len() >= 3 && long.contains(short) {
        LEAST_LIKENESS + (1.0 - LEAST_LIKENESS) * short.len() as f64 / long.len() as f64
    } else if long.len() > 2 * short.len() || long.len() > 500 {
        // Edit distance takes quadratic time, and such a pair is never a slip of the finger.
        0.0
    } else {
        strsim::normalized_damerau_levenshtein(a, b)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_slips_parts_and_other_cases() {
        let keys = ["run", "name", "timeout-minutes", "working-directory"];
        assert_eq!(near_matches("nmae", keys), ["name"]);
        assert_eq!(near_matches("timeout", keys), ["timeout-minutes"]);
        assert_eq!(did_you_mean("RUN", keys), "; did you mean `run`?");
        assert_eq!(did_you_mean("colour", keys), "");
    }
}
