//! The words in a name or a step.

/// Whether a name has one of the words in `list`, which may end in `*`. `sendAlert` and `send-alert` have two each.
pub fn has_word(name: &str, list: &str) -> bool {
    let mut spaced = String::with_capacity(name.len());
    let mut after_lower = false;
    for letter in name.chars() {
        spaced.extend((after_lower && letter.is_ascii_uppercase()).then_some(' '));
        spaced.push(letter.to_ascii_lowercase());
        after_lower = letter.is_ascii_lowercase();
    }
    let mut words =
        spaced.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    words.any(|word| {
        list.split_ascii_whitespace().any(|wanted| {
            wanted.strip_suffix('*').map_or(word == wanted, |stem| word.starts_with(stem))
        })
    })
}

/// Whether a step's or a job's text reads how the jobs in `needs` ended.
pub fn reads_results(text: &str) -> bool {
    text.contains(".result") || text.contains("(needs")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_and_stems_count() {
        assert!(has_word("sendAlert", "alert") && has_word("SLACK_URL", "slack"));
        assert!(has_word("ci-notifier", "page notif*"));
        assert!(!has_word("github-pages", "page") && !has_word("aggregate", "gate"));
    }
}
