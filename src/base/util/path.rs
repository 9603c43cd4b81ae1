//! Paths inside a repository, the same on every platform and in every commit.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A `/`-separated path below the repository's root, with no `.` or `..` in it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RepoPath(String);

impl TryFrom<String> for RepoPath {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("path leaves the repository")
    }
}

impl RepoPath {
    pub fn root() -> Self {
        Self::default()
    }

    /// Returns `None` if `text` is absolute or escapes the root through `..`.
    pub fn parse(text: &str) -> Option<Self> {
        Self::root().resolve_relative(text)
    }

    /// Returns `path` relative to `root`, or `None` if it is outside `root`. Both must be absolute and free of `..`.
    pub fn from_absolute(root: &Path, path: &Path) -> Option<Self> {
        path.strip_prefix(root).ok()?.components().try_fold(Self::root(), |parent, component| match component {
            Component::Normal(name) => Some(parent.join(&name.to_string_lossy())),
            _ => None,
        })
    }

    /// Resolves `relative` lexically, without file system access. Returns `None` if it is absolute or escapes the root.
    pub fn resolve_relative(&self, relative: &str) -> Option<Self> {
        if relative.starts_with('/') {
            return None;
        }
        relative.split('/').try_fold(self.clone(), |path, segment| match segment {
            "" | "." => Some(path),
            ".." => path.parent(),
            name => Some(path.join(name)),
        })
    }

    /// Appends `segments`, which must not contain `.` or `..` components.
    pub fn join(&self, segments: &str) -> Self {
        let separator = if self.is_root() || segments.is_empty() { "" } else { "/" };
        Self([&self.0, separator, segments].concat())
    }

    pub fn parent(&self) -> Option<Self> {
        let parent = self.0.rsplit_once('/').map_or("", |(parent, _)| parent);
        (!self.is_root()).then(|| Self(parent.to_owned()))
    }

    pub fn name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    pub fn segments(&self) -> impl Iterator<Item = &str> {
        self.0.split('/').filter(|segment| !segment.is_empty())
    }

    /// Returns this path relative to `directory`: empty for `directory` itself, and `None` for a path outside it.
    pub fn strip_prefix(&self, directory: &Self) -> Option<&str> {
        let rest = self.0.strip_prefix(&directory.0)?;
        if rest.is_empty() || directory.is_root() { Some(rest) } else { rest.strip_prefix('/') }
    }

    pub fn is_within(&self, directory: &Self) -> bool {
        self.strip_prefix(directory).is_some()
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn to_absolute(&self, root: &Path) -> PathBuf {
        let mut path = root.to_path_buf();
        path.extend(self.segments());
        path
    }
}

/// The path of a directory or file. Backslashes are accepted as separators.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct ConfigPath(pub RepoPath);

impl TryFrom<String> for ConfigPath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match RepoPath::parse(&text.trim().replace('\\', "/")) {
            Some(path) => Ok(Self(path)),
            None => Err(format!("\"{text}\" leaves the repository")),
        }
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.is_root() { "." } else { &self.0 })
    }
}

/// Whether `name` has only ASCII letters, digits, `-` and `_`, and so is safe in a file name or a branch name.
pub(crate) fn is_safe_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// Whether the file name `name` has a Markdown extension.
pub(crate) fn is_markdown(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["md", "markdown", "mdx"].iter().any(|markdown_extension| extension.eq_ignore_ascii_case(markdown_extension))
}

/// False for a hidden directory and for one that contains dependencies or test fixtures, whether or not git ignores it.
pub(crate) fn is_first_party_directory(directory_name: &str) -> bool {
    const EXCLUDED_DIRECTORIES: [&str; 6] =
        ["node_modules", "vendor", "third_party", "fixtures", "__fixtures__", "testdata"];
    !directory_name.starts_with('.') && !EXCLUDED_DIRECTORIES.contains(&directory_name)
}
