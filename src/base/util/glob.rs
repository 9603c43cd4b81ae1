//! A glob over `/`-separated paths. It is validated when parsed, and matched without compilation.

use schemars::JsonSchema;
use serde::Deserialize;

const MAX_GLOB_BYTES: usize = 240;
/// Matching may try every combination of brace alternatives.
const MAX_BRACE_COMBINATIONS: usize = 100_000;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct Glob(String);

impl Glob {
    pub fn is_pattern(text: &str) -> bool {
        text.contains(['*', '?', '[', '{'])
    }

    pub fn matches(&self, path: &str) -> bool {
        // Escape a leading `!`, which the matcher would treat as negation.
        if self.0.starts_with('!') {
            return fast_glob::glob_match(format!("\\{}", self.0), path);
        }
        fast_glob::glob_match(&self.0, path)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl std::str::FromStr for Glob {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let combination_count =
            text.split('{').skip(1).map(|group| group.matches(',').count() + 1).fold(1, usize::saturating_mul);
        if text.is_empty() || text.len() > MAX_GLOB_BYTES || combination_count > MAX_BRACE_COMBINATIONS {
            return Err(format!(
                "a glob has 1 to {MAX_GLOB_BYTES} bytes, and its braces at most {MAX_BRACE_COMBINATIONS} combinations"
            ));
        }
        match fast_glob::validate(text) {
            Ok(()) => Ok(Self(text.to_owned())),
            Err(error) => Err(format!("\"{text}\" is not a valid glob: {error}")),
        }
    }
}

impl TryFrom<String> for Glob {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
