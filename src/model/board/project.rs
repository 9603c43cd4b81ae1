//! The `.kittify/` directory: the project's schema version, and the directories that git must ignore.

use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Error, MIB, ReadError, Result, SourceText};
use crate::base::util::atomic;
use crate::base::yaml;

pub(crate) const METADATA_PATH: &str = ".kittify/metadata.yaml";
pub(crate) const CONFIG_PATH: &str = ".kittify/config.yaml";
pub(crate) const BRIEF_PATH: &str = ".kittify/mission-brief.md";
pub(crate) const BRIEF_SOURCE_PATH: &str = ".kittify/brief-source.yaml";
pub(crate) const BACKUP_DIRECTORY: &str = ".kittify/set-aside";
pub(crate) const RUNTIME_DIRECTORY: &str = ".kittify/runtime";
pub(crate) const DERIVED_DIRECTORY: &str = ".kittify/derived";
pub(crate) const WORKTREES_DIRECTORY: &str = ".worktrees";
pub(crate) const SCHEMA_VERSION: u64 = 3;

/// Returns `None` if `relative_path` does not exist under `root`.
pub(crate) fn read_yaml_file(root: &Path, relative_path: &str) -> Result<Option<yaml::Node>> {
    let create_error =
        |cause: String| Error::new(format!("{relative_path} {cause}"), "repair it, or restore it from git");
    let source = match SourceText::open(&root.join(relative_path), MIB) {
        Err(ReadError::NotFound) => return Ok(None),
        read_result => read_result.map_err(|error| create_error(format!("could not be read: {error}")))?,
    };
    let parsed = yaml::parse(source.text());
    parsed
        .map(Some)
        .map_err(|error| create_error("is not valid YAML".into()).with_findings(vec![error.into_finding(&source)]))
}

/// Returns `None` if there is no metadata file, and 0 if the metadata predates schema versions.
pub(crate) fn read_schema_version(root: &Path) -> Result<Option<u64>> {
    let Some(metadata) = read_yaml_file(root, METADATA_PATH)? else { return Ok(None) };
    let version_node =
        metadata.get_or_self("spec_kitty").get("schema_version").or_else(|| metadata.get("schema_version"));
    match version_node.and_then(yaml::Node::text).map_or(Ok(0), str::parse) {
        Ok(version) if version <= SCHEMA_VERSION => Ok(Some(version)),
        _ => Err(Error::new(
            format!(
                "{METADATA_PATH} has a schema_version that this release does not know; it reads up to {SCHEMA_VERSION}"
            ),
            "install a newer the-loop",
        )),
    }
}

pub(crate) fn ensure_current_schema(root: &Path) -> Result<()> {
    if read_schema_version(root)?.is_some_and(|version| version < SCHEMA_VERSION) {
        return Err(Error::new(
            "Project requires migration. Run `the-loop upgrade` to continue.",
            "`the-loop upgrade --dry-run` shows what it would change",
        ));
    }
    Ok(())
}

/// Creates `directory` under `root` with a `.gitignore` that ignores everything, so that the user's `.gitignore` needs
/// no edit.
pub(crate) fn create_ignored_directory(root: &Path, directory: &str) -> Result<PathBuf> {
    let directory = root.join(directory);
    if !directory.join(".gitignore").exists() {
        // The ignore rule must exist before any other file does, including a temporary file for writing the rule.
        std::fs::create_dir_all(&directory)
            .and_then(|()| atomic::append_to_file(&directory.join(".gitignore"), b"*\n"))
            .map_err(|error| Error::write_failed(&directory, error))?;
    }
    Ok(directory)
}
