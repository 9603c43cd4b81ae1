//! An artifact name as it is written in a graph.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::util::glob::Glob;
use crate::base::util::path::RepoPath;
use crate::base::util::text::{join_with_commas, truncate_for_message};

const MAX_NAME_BYTES: usize = 1024;

/// A file in the item's directory. "a.md|b.md" is one artifact with several accepted names; a glob matches one or more
/// files.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct ArtifactName(Vec<ArtifactPattern>);

#[derive(Debug, Clone)]
pub enum ArtifactPattern {
    File(String),
    Glob(Glob),
}

impl ArtifactName {
    pub fn patterns(&self) -> &[ArtifactPattern] {
        &self.0
    }

    /// Whether any pattern matches `relative_path`, which is relative to the item directory.
    pub fn matches_path(&self, relative_path: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches_path(relative_path))
    }

    /// Whether either name matches the text of one of the other's patterns. A partial overlap of two globs is not
    /// detected.
    pub fn overlaps(&self, other: &Self) -> bool {
        let matches_any_pattern =
            |matcher: &Self, candidate: &Self| candidate.0.iter().any(|pattern| matcher.matches_path(pattern.as_str()));
        matches_any_pattern(self, other) || matches_any_pattern(other, self)
    }

    /// Formats the patterns as a list, such as "a.md, b.md".
    pub fn format_alternatives(&self) -> String {
        join_with_commas(self.0.iter().map(ArtifactPattern::as_str))
    }
}

impl ArtifactPattern {
    pub fn matches_path(&self, relative_path: &str) -> bool {
        // As in a shell, a wildcard does not match hidden files such as .gitkeep and .DS_Store.
        let count_hidden_segments = |path: &str| path.split('/').filter(|name| name.starts_with('.')).count();
        self.as_str() == relative_path
            || matches!(self, Self::Glob(glob) if count_hidden_segments(relative_path) <= count_hidden_segments(glob.as_str()) && glob.matches(relative_path))
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::File(name) => name,
            Self::Glob(glob) => glob.as_str(),
        }
    }

    fn parse(text: &str, artifact_name: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Err(format!("\"{artifact_name}\" has an empty alternative"));
        }
        let may_escape_directory = text.split('/').any(|segment| segment == "..") || text.contains(['\\', ':']);
        let path = RepoPath::parse(text)
            .filter(|_| !may_escape_directory)
            .ok_or_else(|| format!("\"{artifact_name}\" is outside the item's directory"))?;
        if path.is_root() || text.ends_with('/') {
            return Err(format!("\"{artifact_name}\" names a directory, not a file"));
        }
        Ok(if Glob::is_pattern(text) { Self::Glob(path.as_str().parse()?) } else { Self::File(path.to_string()) })
    }
}

impl TryFrom<String> for ArtifactName {
    type Error = String;

    fn try_from(artifact_name: String) -> Result<Self, String> {
        if artifact_name.len() > MAX_NAME_BYTES {
            return Err(format!("\"{}\" is longer than {MAX_NAME_BYTES} bytes", truncate_for_message(&artifact_name)));
        }
        let mut patterns: Vec<ArtifactPattern> = Vec::new();
        for text in artifact_name.split('|') {
            let pattern = ArtifactPattern::parse(text.trim(), &artifact_name)?;
            if patterns.iter().any(|existing| existing.as_str() == pattern.as_str()) {
                return Err(format!("\"{artifact_name}\" repeats an alternative"));
            }
            patterns.push(pattern);
        }
        Ok(Self(patterns))
    }
}

impl PartialEq for ArtifactName {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().map(ArtifactPattern::as_str).eq(other.0.iter().map(ArtifactPattern::as_str))
    }
}

impl fmt::Display for ArtifactName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.iter().map(ArtifactPattern::as_str).collect::<Vec<_>>().join("|"))
    }
}
