//! The `${{ }}` language.
