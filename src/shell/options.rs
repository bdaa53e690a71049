//! What the options of a command or a call ask for.

/// Whether one of the words is a cluster of short options with this letter.
pub fn has_letter<'a>(words: impl IntoIterator<Item = &'a str>, letter: char) -> bool {
    words.into_iter().any(|word| {
        word.strip_prefix('-').is_some_and(|letters| {
            letters.contains(letter) && letters.chars().all(char::is_alphanumeric)
        })
    })
}

/// Whether these words of curl's turn an HTTP error into a failure.
pub fn fails_on_http_error<'a>(words: impl IntoIterator<Item = &'a str>) -> bool {
    words
        .into_iter()
        .any(|word| matches!(word, "--fail" | "--fail-with-body") || has_letter([word], 'f'))
}

/// Whether these words of curl's have it print the HTTP status.
pub fn prints_http_status<'a>(words: impl IntoIterator<Item = &'a str>) -> bool {
    words.into_iter().any(|word| word.contains("_code}"))
}
