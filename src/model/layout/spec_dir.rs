//! Reads `specDir`, the Python the-loop's setting for the directory of the work items.

use crate::base::diagnostic::{Error, MIB, ReadError, Result, Rule, SourceText};
use crate::base::util::path::{ConfigPath, RepoPath};
use crate::base::util::unicode;
use crate::base::vfs::FileTree;
use crate::base::yaml::{self, Node, Value, YamlError};

pub(crate) const CONFIG_FILE: &str = ".the-loop/harness-config.yaml";
pub(crate) const CLI_CONFIG_FILE: &str = ".the-loop/cli-config.yaml";
/// Each file that may contain the setting, with its key path. Release 20 uses the second.
const SPEC_DIR_LOCATIONS: [(&str, &[&str]); 2] =
    [(CONFIG_FILE, &["workflow", "specDir"]), (CLI_CONFIG_FILE, &["routing", "graph", "specDir"])];
/// The files in which the setting is put by mistake, or in which an older release stored it.
const UNSUPPORTED_CONFIG_FILES: [&str; 4] =
    [".the-loop/harness-config.yml", ".the-loop/config.yaml", ".the-loop/config.yml", "harness-config.yaml"];

/// Returns the `specDir` that `tree` configures, or `None` if it is unset or equals `default_directory`. A setting that
/// would be ignored is an error, because `default_directory` would be evaluated instead and might pass.
pub(crate) fn read_spec_directory_setting(tree: &FileTree, default_directory: &RepoPath) -> Result<Option<RepoPath>> {
    let mut configured_directories = Vec::new();
    for (file, keys) in SPEC_DIR_LOCATIONS {
        // The newer file is long and mostly unrelated, so it is parsed only if it mentions the setting.
        let Some(source) = read_config_file(tree, file)?
            .filter(|source| file == CONFIG_FILE || source.text().to_ascii_lowercase().contains("specdir"))
        else {
            continue;
        };
        match parse_spec_directory(&source, keys)? {
            Some(directory) => configured_directories.push(directory),
            None => ensure_no_misplaced_setting(&source, default_directory)?,
        }
    }
    let mut overrides = configured_directories.iter().filter(|directory| *directory != default_directory);
    match (overrides.next(), overrides.next()) {
        (Some(first), Some(second)) if first != second => {
            let message = format!("{CONFIG_FILE} has specDir {first}, and {CLI_CONFIG_FILE} has {second}");
            return Err(Error::new(message, "keep the specDir that names the directory of the work items"));
        }
        (directory, _) if !configured_directories.is_empty() => return Ok(directory.cloned()),
        _ => {}
    }
    for file in UNSUPPORTED_CONFIG_FILES {
        // These files are only searched for a misplaced key, which an invalid byte must not hide.
        if let Ok(source) = tree.read_source_lossy(&RepoPath::root().join(file), &RepoPath::root(), MIB) {
            ensure_no_misplaced_setting(&source, default_directory)?;
        }
    }
    Ok(None)
}

fn read_config_file(tree: &FileTree, file: &str) -> Result<Option<SourceText>> {
    match tree.read_source(&RepoPath::root().join(file), &RepoPath::root(), MIB) {
        Ok(source) => Ok(Some(source)),
        Err(ReadError::NotFound) => Ok(None),
        Err(error) => Err(create_config_error(file, &format!("could not be read: {error}"))),
    }
}

fn parse_spec_directory(source: &SourceText, keys: &[&str]) -> Result<Option<RepoPath>> {
    let create_yaml_error = |yaml_errors: Vec<YamlError>| {
        create_config_error(source.path(), "is not valid")
            .with_findings(yaml_errors.into_iter().map(|yaml_error| yaml_error.into_finding(source)).collect())
    };
    let root = yaml::parse(source.text()).map_err(|yaml_error| create_yaml_error(vec![yaml_error]))?;
    let mut value = &root;
    for key in keys {
        if !matches!(value.value, Value::Map(_) | Value::Null) {
            return Err(create_yaml_error(vec![value.create_error("expected a mapping")]));
        }
        let is_matching_key = |name: &Node| name.text().is_some_and(|name| name.eq_ignore_ascii_case(key));
        match value.entries().iter().find(|(name, _)| is_matching_key(name)) {
            Some((_, child)) => value = child,
            None => return Ok(None),
        }
    }
    if matches!(value.value, Value::Null) || value.text() == Some("") {
        return Ok(None);
    }
    let mut yaml_errors = Vec::new();
    match yaml::deserialize::<ConfigPath>(value, &mut yaml_errors) {
        Some(ConfigPath(directory)) if yaml_errors.is_empty() => Ok(Some(directory)),
        _ => Err(create_yaml_error(yaml_errors)),
    }
}

/// Fails if `source` sets a `specDir` other than `default_directory`. It is searched as text, since wrong indentation
/// can make the setting part of another key or value.
fn ensure_no_misplaced_setting(source: &SourceText, default_directory: &RepoPath) -> Result<()> {
    for (start, line) in source.lines() {
        let is_non_default = |directory: &String| RepoPath::parse(directory).as_ref() != Some(default_directory);
        if let Some(directory) = find_setting_in_line(line).filter(is_non_default) {
            let finding =
                source.create_finding_at(Rule::Config, start..start + line.len(), "specDir has no effect here");
            let help = format!(
                "in {CONFIG_FILE}, write `workflow:` with no indent, and below it `specDir: {}` after two plain spaces",
                crate::base::util::text::truncate_for_message(&directory)
            );
            return Err(
                Error::new(format!("{} has a misplaced specDir", source.path()), help).with_findings(vec![finding])
            );
        }
    }
    Ok(())
}

/// Returns the value of anything in `line` that resembles the setting: `specDir: x`, `spec_dir: x`, `workflow.specsDir
/// = x`.
fn find_setting_in_line(line: &str) -> Option<String> {
    let line = unicode::normalize_characters(line.split('#').next()?);
    let mut parts = line.split([':', '=']).peekable();
    while let Some(key_part) = parts.next() {
        let key = key_part.rsplit(['{', ',', '.']).next()?.to_lowercase().replace([' ', '\t', '-', '_', '"', '\''], "");
        if matches!(key.as_str(), "specdir" | "specsdir" | "specdirectory" | "specfolder") {
            let value = parts.peek()?.split([',', '}']).next()?.trim().trim_matches(['"', '\'']);
            return Some(value.to_owned()).filter(|value| !matches!(value.as_str(), "" | "~" | "null"));
        }
    }
    None
}

fn create_config_error(file: impl std::fmt::Display, cause: &str) -> Error {
    Error::new(format!("{file} {cause}"), "repair the file: its specDir sets the directory of the work items")
}
