//! A `.gitignore`-style pattern for repository paths.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use super::glob::Glob;
use super::path::RepoPath;

/// A directory matches everything below it, and a pattern with no slash before its end applies at any depth.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct PathPattern {
    text: String,
    glob: Glob,
    is_anchored: bool,
}

impl PathPattern {
    pub fn matches(&self, path: &RepoPath) -> bool {
        let mut ancestors = std::iter::successors(Some(path.clone()), RepoPath::parent).filter(|path| !path.is_root());
        ancestors.any(|path| self.glob.matches(if self.is_anchored { path.as_str() } else { path.name() }))
    }
}

impl FromStr for PathPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let path = RepoPath::parse(text.trim_start_matches('/'))
            .filter(|_| !text.is_empty())
            .ok_or("pattern is empty or leaves the repository")?;
        let glob = if path.is_root() { "**" } else { path.as_str() }.parse()?;
        Ok(Self { text: text.to_owned(), glob, is_anchored: text.trim_end_matches('/').contains('/') })
    }
}

impl fmt::Display for PathPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl TryFrom<String> for PathPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
