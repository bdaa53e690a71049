//! The filter patterns of `on:`.

use regex::RegexBuilder;

/// Whether an entry of `workflows:` matches a workflow's name. Case is ignored, as GitHub may do.
pub fn names_workflow(pattern: &str, name: &str) -> bool {
    pattern.eq_ignore_ascii_case(name) || matches(pattern, name, ".*", true)
}

/// Whether a list of patterns lets something through. The last match decides, and `!` excludes.
pub fn passes<'a>(
    patterns: impl IntoIterator<Item = &'a String>,
    matches: impl Fn(&str) -> bool,
) -> bool {
    patterns.into_iter().fold(false, |matched, pattern| match pattern.strip_prefix('!') {
        Some(excluded) => matched && !matches(excluded),
        None => matched || matches(pattern),
    })
}

/// Whether an event on this branch gets past the trigger's filters.
#[cfg(feature = "cli")]
pub fn takes_branch(trigger: &crate::workflow::Event, branch: &str) -> bool {
    let fits = |pattern: &str| pattern == branch || matches(pattern, branch, "[^/]*", false);
    match trigger.branches.is_empty() {
        false => passes(&trigger.branches, fits),
        true if !trigger.branches_ignore.is_empty() => !passes(&trigger.branches_ignore, fits),
        true => trigger.tags.is_empty() && trigger.tags_ignore.is_empty(),
    }
}

/// `star` is the regular expression that a single `*` stands for.
fn matches(pattern: &str, name: &str, star: &str, ignores_case: bool) -> bool {
    if !pattern.contains(['*', '?', '+', '[', '\\']) {
        return false;
    }
    let (mut source, mut letters) = (String::from("^"), pattern.chars().peekable());
    while let Some(letter) = letters.next() {
        match letter {
            '*' if letters.next_if_eq(&'*').is_some() => source.push_str(".*"),
            '*' => source.push_str(star),
            '?' | '+' | '[' | ']' | '-' => source.push(letter),
            '\\' => source
                .push_str(&regex::escape(&letters.next().map(String::from).unwrap_or_default())),
            _ => source.push_str(&regex::escape(&letter.to_string())),
        }
    }
    let regex = RegexBuilder::new(&(source + "$")).case_insensitive(ignores_case).build();
    regex.is_ok_and(|it| it.is_match(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_filter_patterns() {
        assert!(names_workflow("Build *", "Build (arm)") && names_workflow("v[0-9]+", "v12"));
        assert!(names_workflow(r"C\+\+", "C++") && !names_workflow("Build", "Build all"));
    }

    #[test]
    #[cfg(feature = "cli")]
    fn one_star_stays_within_a_part_of_a_branch() {
        let branches = ["release/*", "team/**", "!team/old/**"].map(String::from).into();
        let trigger = crate::workflow::Event { branches, ..Default::default() };
        let taken = ["release/1", "release/1/fix", "team/a/b", "team/old/b", "Release/1"]
            .map(|branch| takes_branch(&trigger, branch));
        assert_eq!(taken, [true, false, true, false, false]);
    }
}
