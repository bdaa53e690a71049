//! What a faked server sends when the user gave no reply.

/// Stands for any downloaded file. It is one word, so it survives being put into a URL or an output,
/// and a shell reads it as a harmless assignment.
pub const PLACEHOLDER: &str = "stepdrill_placeholder=1\n";

/// Stands for any answer of an API.
const EMPTY_OBJECT: &str = "{}";

/// Whether `content` is what a fake download wrote.
pub fn is_placeholder(content: &[u8]) -> bool {
    content.trim_ascii_end() == PLACEHOLDER.trim_end().as_bytes()
        || content == EMPTY_OBJECT.as_bytes()
}
