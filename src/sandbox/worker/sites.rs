//! Which command of the script a call came from.
//!
//! Bash's line is late inside a multi-line `$(…)` and points into the function for `retry curl …`. Dash has none.

use std::cmp::Reverse;

use crate::fakes::base_name;
use crate::sandbox::CallSite;

/// Commands that can hold a program's name without starting it.
const ONLY_MENTION: [&str; 8] = ["echo", "printf", "which", "type", "hash", "chmod", "grep", "["];

/// The site that fits `argv` best, given the line that the shell reported.
pub fn snap<'a>(
    sites: impl Iterator<Item = &'a CallSite>,
    argv: &[String],
    reported: Option<u32>,
) -> Option<&'a CallSite> {
    let name = base_name(argv.first()?);
    let fit = |site: &'a CallSite| {
        let at = site.words.iter().position(|word| base_name(word) == name);
        if at != Some(0)
            && site.words.first().is_some_and(|first| ONLY_MENTION.contains(&first.as_str()))
        {
            return None;
        }
        let arguments = &site.words[at.map_or(0, |at| at + 1)..];
        let matching = arguments.iter().filter(|word| argv.contains(word)).count();
        let (first, last) = site.lines;
        let distance =
            reported.map_or(0, |line| first.saturating_sub(line).max(line.saturating_sub(last)));
        let rank = match (at, distance) {
            (Some(_), 0) => 0,
            (Some(at), _) if at > 0 || matching > 0 => 1,
            (None, 0) if reported.is_some() || matching > 0 => 2,
            (Some(_), _) => 3,
            (None, _) => return None,
        };
        Some(((matching < arguments.len(), rank, distance, Reverse(matching), last - first), site))
    };
    sites.filter_map(fit).min_by_key(|(fit, _)| *fit).map(|(_, site)| site)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn snapped(script: &[&str], call: &str, reported: Option<u32>) -> Option<u32> {
        let words = |text: &str| text.split_whitespace().map(String::from).collect::<Vec<_>>();
        let site = |(text, line): (&&str, u32)| CallSite {
            words: words(text),
            lines: (line, line),
            fed: false,
        };
        let sites: Vec<CallSite> = script.iter().zip(1..).map(site).collect();
        snap(sites.iter(), &words(call), reported).map(|site| site.lines.0)
    }

    #[test]
    fn a_late_line_is_moved_to_the_command_whose_words_fit() {
        assert_eq!(snapped(&["curl -s a", "curl -s b"], "curl -s a", Some(2)), Some(1));
    }

    #[test]
    fn a_wrapped_call_belongs_to_the_line_that_names_it() {
        assert_eq!(snapped(&["", "echo make", "retry make test"], "make test", Some(1)), Some(3));
    }

    #[test]
    fn a_program_in_a_variable_keeps_the_reported_line() {
        assert_eq!(snapped(&["kubectl apply", "get pods"], "kubectl get pods", Some(2)), Some(2));
    }

    #[test]
    fn without_a_line_the_words_decide() {
        assert_eq!(snapped(&["git fetch", "git push"], "git push origin", None), Some(2));
        assert_eq!(snapped(&["git fetch"], "make", None), None);
    }
}
