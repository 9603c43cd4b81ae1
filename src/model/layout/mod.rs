//! The location of a repository's work items.

mod groups;
mod spec_dir;

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;
pub(crate) use spec_dir::{CLI_CONFIG_FILE, CONFIG_FILE};

use crate::base::diagnostic::{Error, ReadError, Result};
use crate::base::util::glob::Glob;
use crate::base::util::path::{ConfigPath, RepoPath};
use crate::base::util::sort;
use crate::base::util::text::{join_truncated, join_with_commas};
use crate::base::vfs::{EntryKind, FileTree};

pub(crate) const DEFAULT_ITEMS_PATTERN: &str = "docs/specs/*";
const DEFAULT_SPEC_DIRECTORY: &str = "docs/specs";

/// A glob that matches the work item directories, such as `docs/specs/*`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct ItemsPattern {
    /// The part before the first wildcard.
    parent: RepoPath,
    segments: Vec<PatternSegment>,
}

#[derive(Debug, Clone)]
enum PatternSegment {
    Any,
    Literal(String),
    Glob(Glob),
}

/// Defines which directories are a graph's work items.
#[derive(Debug, Clone)]
pub struct Layout {
    pub pattern: ItemsPattern,
    /// A path that must exist for this layout to be detected automatically.
    pub required_marker: Option<RepoPath>,
    /// If this list is not empty, a directory with none of these files is not an item.
    pub identifying_files: Vec<String>,
    /// The names of the files and directories directly inside an item. A directory with none may be a group of items.
    pub marker_names: Vec<String>,
    /// The directory that finished items are moved to.
    pub archive_directory: Option<RepoPath>,
}

impl Layout {
    /// Returns this layout with the `specDir` of `tree` applied, and with symbolic links in its parent and archive
    /// paths resolved.
    pub fn resolve(&self, tree: &FileTree) -> Result<Self> {
        let parent = resolve_spec_directory(tree, self.parent())?;
        let resolve_links = |path: RepoPath| match tree.resolve_symlinks(&path, &RepoPath::root()) {
            Err(ReadError::NotFound) => Ok(path),
            result => result.map_err(|error| create_listing_error(&path, &error)),
        };
        let pattern = ItemsPattern { parent: resolve_links(parent)?, segments: self.pattern.segments.clone() };
        Ok(Self {
            pattern,
            archive_directory: self.archive_directory.clone().map(resolve_links).transpose()?,
            ..self.clone()
        })
    }

    /// Returns this layout relocated to the monorepo member `project`.
    pub fn with_prefix(&self, project: &RepoPath) -> Self {
        let add_prefix = |path: &RepoPath| project.join(path.as_str());
        Self {
            pattern: ItemsPattern { parent: add_prefix(self.parent()), segments: self.pattern.segments.clone() },
            required_marker: self.required_marker.as_ref().map(add_prefix),
            archive_directory: self.archive_directory.as_ref().map(add_prefix),
            ..self.clone()
        }
    }

    pub fn parent(&self) -> &RepoPath {
        &self.pattern.parent
    }

    /// Returns the directory that shows that a repository uses this layout, even before it has an item.
    pub fn marker_directory(&self) -> &RepoPath {
        self.required_marker.as_ref().unwrap_or(self.parent())
    }

    pub fn is_required_marker_missing(&self, tree: &FileTree) -> bool {
        self.required_marker.as_ref().is_some_and(|required_marker| tree.get_entry_kind(required_marker).is_err())
    }

    pub fn has_archive(&self, tree: &FileTree) -> bool {
        self.archive_directory.as_ref().is_some_and(|archive_directory| tree.get_entry_kind(archive_directory).is_ok())
    }

    /// Returns a description such as "specs/* (beside .specify)".
    pub fn format_description(&self) -> String {
        self.required_marker
            .as_ref()
            .map_or_else(|| self.to_string(), |required_marker| format!("{self} (beside {required_marker})"))
    }

    /// Returns a warning that lists the `directories` that are neither items nor groups, or `None` if there are none.
    pub fn format_non_item_warning<'a>(
        &self,
        tree: &FileTree,
        directories: impl IntoIterator<Item = &'a RepoPath>,
    ) -> Option<String> {
        let non_items = join_truncated(
            directories
                .into_iter()
                .filter(|directory| !self.has_item_file(tree, directory) && !self.is_group(tree, directory)),
            5,
        );
        (!non_items.is_empty()).then(|| {
            format!(
                "not evaluated, because the directory has none of {}: {non_items}",
                join_with_commas(&self.identifying_files)
            )
        })
    }

    /// Returns the number of path segments in an item's directory.
    pub fn item_depth(&self) -> usize {
        self.parent().segments().count() + self.pattern.segments.len()
    }

    /// Returns the directory of every item, in natural order.
    pub fn list_items(&self, tree: &FileTree) -> Result<Vec<RepoPath>> {
        let mut directories: Vec<_> = self
            .list_candidate_directories(tree)?
            .iter()
            .flat_map(|directory| self.list_items_under(tree, directory))
            .collect();
        directories.sort_by(compare_paths_naturally);
        Ok(directories)
    }

    /// Returns the directories that match the pattern, without reading their contents.
    pub fn list_candidate_directories(&self, tree: &FileTree) -> Result<Vec<RepoPath>> {
        let mut directories = vec![self.parent().clone()];
        for segment in &self.pattern.segments {
            let mut subdirectories = Vec::new();
            for directory in &directories {
                let entries = match tree.list_directory(directory) {
                    Err(ReadError::NotFound) => continue,
                    result => result.map_err(|error| create_listing_error(directory, &error))?,
                };
                let matching_entries = entries
                    .iter()
                    .filter(|entry| segment.matches(&entry.name))
                    .map(|entry| (directory.join(&entry.name), entry.kind));
                subdirectories.extend(
                    matching_entries
                        .filter(|(path, kind)| *kind == EntryKind::Directory || tree.may_be_directory(path))
                        .map(|(path, _)| path),
                );
            }
            directories = subdirectories;
        }
        directories.retain(|directory| self.archive_directory.as_ref() != Some(directory));
        Ok(directories)
    }

    /// Whether `path`, which matches the pattern, is an item.
    pub fn is_item(&self, tree: &FileTree, path: &RepoPath) -> bool {
        tree.may_be_directory(path) && self.has_item_file(tree, path) && !self.is_group(tree, path)
    }

    /// Whether `directory` contains one of `identifying_files`. True if it cannot be listed, so that it is treated as
    /// an item and blocks.
    pub fn has_item_file(&self, tree: &FileTree, directory: &RepoPath) -> bool {
        self.identifying_files.is_empty()
            || tree
                .list_directory(directory)
                .map_or(true, |entries| entries.iter().any(|entry| self.is_item_file(&entry.name)))
    }

    pub fn is_item_file(&self, name: &str) -> bool {
        self.identifying_files.iter().any(|file| file.eq_ignore_ascii_case(name))
    }

    /// Returns the directory that matches the pattern and equals or contains `path`, if any. It may be a group.
    pub fn find_matching_directory(&self, path: &RepoPath) -> Option<RepoPath> {
        let mut names = path.strip_prefix(self.parent())?.split('/');
        let directory = self.pattern.segments.iter().try_fold(self.parent().clone(), |directory, segment| {
            Some(directory.join(names.next().filter(|name| segment.matches(name))?))
        });
        directory.filter(|directory| self.archive_directory.as_ref() != Some(directory))
    }

    /// Returns the direct subdirectory of the archive that contains `path`, if any.
    pub fn find_archived_directory(&self, path: &RepoPath) -> Option<RepoPath> {
        let archive_directory = self.archive_directory.as_ref()?;
        Some(archive_directory.join(path.strip_prefix(archive_directory)?.split_once('/')?.0))
    }

    pub fn matches_directory(&self, directory: &RepoPath) -> bool {
        self.find_matching_directory(directory).as_ref() == Some(directory)
    }
}

/// Returns the directory in which `tree` stores the items that a graph declares to be in `declared_directory`.
pub(crate) fn resolve_spec_directory(tree: &FileTree, declared_directory: &RepoPath) -> Result<RepoPath> {
    // `specDir` overrides only the default directory. It does not apply to a graph that stores its items elsewhere.
    let configured_directory = if declared_directory.as_str() == DEFAULT_SPEC_DIRECTORY {
        spec_dir::read_spec_directory_setting(tree, declared_directory)?
    } else {
        None
    };
    Ok(configured_directory.unwrap_or_else(|| declared_directory.clone()))
}

fn create_listing_error(directory: &RepoPath, error: &ReadError) -> Error {
    Error::new(
        format!("the work items in {directory} could not be listed: {error}"),
        "make it a readable directory inside the repository",
    )
}

/// Returns `name` without the date prefix that archiving adds, as in `2026-09-01-add-holds`.
pub(crate) fn strip_date_prefix(name: &str) -> &str {
    match name.split_at_checked("2026-09-01-".len()) {
        Some((date, suffix)) if jiff::civil::Date::strptime("%Y-%m-%d-", date).is_ok() => suffix,
        _ => name,
    }
}

/// Compares paths with numbers in numeric order, so `issue-9` sorts before `issue-10`.
pub(crate) fn compare_paths_naturally(a: &RepoPath, b: &RepoPath) -> std::cmp::Ordering {
    sort::compare_natural(a.as_str(), b.as_str())
}

impl PatternSegment {
    fn matches(&self, name: &str) -> bool {
        let is_visible = !name.is_empty() && !name.starts_with('.');
        match self {
            Self::Any => is_visible,
            Self::Literal(expected) => name == expected,
            Self::Glob(glob) => is_visible && glob.matches(name),
        }
    }
}

impl Default for ItemsPattern {
    fn default() -> Self {
        Self { parent: RepoPath::root().join(DEFAULT_SPEC_DIRECTORY), segments: vec![PatternSegment::Any] }
    }
}

impl TryFrom<String> for ItemsPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let ConfigPath(path) = ConfigPath::try_from(text.clone())?;
        let parent = path
            .segments()
            .take_while(|name| !Glob::is_pattern(name))
            .fold(RepoPath::root(), |parent, name| parent.join(name));
        let parse_segment = |name: &str| match name {
            "*" => Ok(PatternSegment::Any),
            _ if name.contains("**") => Err(format!("\"{text}\" has **, but items cannot be nested")),
            _ if Glob::is_pattern(name) => name.parse().map(PatternSegment::Glob),
            _ => Ok(PatternSegment::Literal(name.to_owned())),
        };
        let segments =
            path.segments().skip(parent.segments().count()).map(parse_segment).collect::<Result<Vec<_>, _>>()?;
        if segments.is_empty() {
            return Err(format!("\"{text}\" has no wildcard — did you mean {}?", parent.join("*")));
        }
        Ok(Self { parent, segments })
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pattern_path = self.pattern.segments.iter().fold(self.parent().clone(), |path, segment| match segment {
            PatternSegment::Any => path.join("*"),
            PatternSegment::Literal(name) => path.join(name),
            PatternSegment::Glob(glob) => path.join(glob.as_str()),
        });
        pattern_path.fmt(formatter)
    }
}
