//! A regular expression in a hook's parameters. It is compiled during deserialization, so an oversized one is rejected.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

// Graphs may use byte classes, such as `(?-u:[^()])`, which a regex over `str` rejects.
use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::util::text::truncate_for_message;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct RegexPattern(Arc<Regex>);

/// The range of one match and of each requested named group.
pub struct RegexMatch<const GROUPS: usize> {
    pub range: Range<usize>,
    pub groups: [Option<Range<usize>>; GROUPS],
}

impl RegexPattern {
    pub fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text.as_bytes())
    }

    pub fn find_matches<const GROUPS: usize>(
        &self,
        text: &str,
        group_names: [&str; GROUPS],
    ) -> impl Iterator<Item = RegexMatch<GROUPS>> {
        self.0.captures_iter(text.as_bytes()).map(move |captures| RegexMatch {
            range: captures.get_match().range(),
            groups: group_names.map(|name| captures.name(name).map(|group| group.range())),
        })
    }

    pub fn has_group(&self, name: &str) -> bool {
        self.0.capture_names().any(|group| group == Some(name))
    }
}

impl TryFrom<String> for RegexPattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        if source.is_empty() {
            return Err("an empty regex has nothing to look for".to_owned());
        }
        let cause = match RegexBuilder::new(&source).multi_line(true).build() {
            Ok(regex) => return Ok(Self(Arc::new(regex))),
            Err(regex::Error::CompiledTooBig(_)) => "the compiled regex is too large".to_owned(),
            // Only the last line is the message. The earlier lines quote the pattern and mark the error position.
            Err(error) => error.to_string().lines().next_back().unwrap_or_default().replacen("error: ", "", 1),
        };
        Err(format!("\"{}\" is not a valid regex: {cause}", truncate_for_message(&source)))
    }
}

impl fmt::Display for RegexPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.as_str())
    }
}
