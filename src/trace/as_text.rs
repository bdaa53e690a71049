//! Types that files and flags hold as text.

/// Gives a type with `Display` and `FromStr` what `serde(into = "String", try_from = "String")` needs.
macro_rules! as_text {
    ($type:ty) => {
        impl From<$type> for String {
            fn from(value: $type) -> Self {
                value.to_string()
            }
        }

        impl TryFrom<String> for $type {
            type Error = crate::Error;

            fn try_from(text: String) -> crate::Result<Self> {
                text.parse()
            }
        }
    };
}
pub(super) use as_text;
