//! How a file's expressions use a value, so that an invented one fits all of its uses.
//!
//! This reads the text. A value often passes through `env`, `with` or an output before it is used,
//! and keeps only its name on the way.

/// Each place where `.name` ends a path: the text before that path, and the text after it.
fn uses<'a>(text: &'a str, name: &str) -> Vec<(&'a str, &'a str)> {
    let in_path = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '-' | '.');
    let wanted = format!(".{name}");
    let around = memchr::memmem::find_iter(text.as_bytes(), &wanted)
        .map(|at| (&text[..at], &text[at + wanted.len()..]));
    around
        .filter(|(_, after)| !after.starts_with(in_path))
        .map(|(before, after)| (before.trim_end_matches(in_path).trim_end(), after.trim_start()))
        .collect()
}

/// The non-empty strings that it is tested to equal.
pub fn expected<'a>(text: &'a str, name: &str) -> Vec<&'a str> {
    let literals = uses(text, name).into_iter().filter_map(|(_, after)| {
        Some(after.strip_prefix("==")?.trim_start().strip_prefix('\'')?.split_once('\'')?.0)
    });
    literals.filter(|literal| !literal.is_empty()).collect()
}

/// For each `fromJSON` that it goes into, the properties that are read from the result.
pub fn parsed<'a>(text: &'a str, name: &str) -> Vec<Vec<&'a str>> {
    let reads = uses(text, name).into_iter().filter_map(|(before, after)| {
        let call = before.get(before.len().checked_sub("fromJSON(".len())?..)?;
        let after = after.strip_prefix(')').filter(|_| call.eq_ignore_ascii_case("fromJSON("))?;
        let path =
            after.split(|it: char| !it.is_ascii_alphanumeric() && !"_-.".contains(it)).next();
        Some(path?.split('.').filter(|key| !key.is_empty()).take(8).collect())
    });
    reads.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_names_count() {
        let text = "a.mode == 'fast' || b.mode_2 == 'x' || c.mode=='' || d.mode != 'y'";
        assert_eq!(expected(text, "mode"), ["fast"]);
    }

    #[test]
    fn properties_read_from_json_are_found() {
        let text = "fromJson( env.pr ).head.sha, fromJSON(inputs.pr), toJSON(x.pr).z";
        assert_eq!(parsed(text, "pr"), [vec!["head", "sha"], vec![]]);
    }
}
