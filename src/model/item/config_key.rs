//! Reads one value from another tool's small YAML or JSON configuration file.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::diagnostic::{Finding, MIB, ReadError, Rule, SourceText};
use crate::base::util::path::{ConfigPath, RepoPath};
use crate::base::util::text::truncate_for_message;
use crate::base::vfs::FileTree;
use crate::base::yaml::{self, Value};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct ConfigKeyRef {
    pub file: ConfigPath,
    /// A top-level key.
    pub key: String,
}

/// A configuration value, with a finding at its location that has an empty message.
pub struct ConfigValue {
    pub text: String,
    pub finding_template: Finding,
}

impl ConfigKeyRef {
    /// Reads the value. Returns `None` if the file does not exist in `directory`, or the key is missing or null.
    pub fn read_value(&self, tree: &FileTree, directory: &RepoPath) -> Result<Option<ConfigValue>, Box<Finding>> {
        let Some((source, root)) = read_yaml(tree, &directory.join(self.file.0.as_str()), directory, &self.key)? else {
            return Ok(None);
        };
        let Some(value) = root.get(&self.key).filter(|value| !matches!(value.value, Value::Null)) else {
            return Ok(None);
        };
        let finding_template = source.create_finding_at(Rule::ProcessUnknown, value.span.clone(), "");
        Ok(Some(ConfigValue { text: value.to_inline_string(), finding_template }))
    }
}

/// Parses the YAML or JSON file at `path`, or returns `None` if it does not exist. `key` is used in error messages.
/// Symbolic links must not leave `boundary_directory`.
pub(crate) fn read_yaml(
    tree: &FileTree,
    path: &RepoPath,
    boundary_directory: &RepoPath,
    key: &str,
) -> Result<Option<(SourceText, yaml::Node)>, Box<Finding>> {
    let format_message =
        |cause: &str| format!("{key} could not be read from this file: {}", truncate_for_message(cause));
    let add_context =
        |finding: Finding| finding.help("make the file valid YAML or JSON").unread_paths(vec![path.clone()]);
    let source = match tree.read_source(path, boundary_directory, MIB) {
        Err(ReadError::NotFound) => return Ok(None),
        result => result.map_err(|error| {
            add_context(
                Finding::new(Rule::ArtifactUnreadable, path, format_message(&error.to_string()))
                    .with_span(error.span()),
            )
        })?,
    };
    let root = yaml::parse(source.text()).map_err(|error| {
        add_context(source.create_finding_at(Rule::ArtifactUnreadable, error.span, format_message(&error.message)))
    })?;
    Ok(Some((source, root)))
}
