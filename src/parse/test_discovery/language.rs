//! The syntax and test conventions of each programming language, loaded from `graph/code.yaml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::util::path::RepoPath;
use crate::base::util::path_pattern::PathPattern;
use crate::base::yaml::{self, YamlError};

/// One entry of `graph/code.yaml`. The comment at the top of that file documents each key.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ProgrammingLanguage {
    extensions: Vec<String>,
    test_files: Vec<PathPattern>,
    pub has_inline_tests: bool,
    pub(super) line_comment: Option<String>,
    pub(super) block_comment: Vec<String>,
    pub(super) inner_doc: Option<String>,
    pub(super) strings: Vec<String>,
    pub(super) long_strings: Vec<String>,
    pub(super) raw_strings: Vec<Vec<String>>,
    pub(super) doc_strings: bool,
    pub(super) characters: bool,
    pub(super) regexes: bool,
    pub(super) attribute: Option<String>,
    pub(super) namespace: Option<String>,
    pub(super) tests: DeclarationSyntax,
    pub(super) groups: DeclarationSyntax,
    #[serde(rename = "namedBy")]
    pub junit_naming: JunitNaming,
    pub skip_markers: Vec<String>,
    pub focus_markers: Vec<String>,
    pub runner_config: Vec<PathPattern>,
    pub select_options: Vec<String>,
    pub exclude_options: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DeclarationSyntax {
    pub keyword: Option<String>,
    pub prefix: String,
    pub markers: Vec<String>,
    pub calls: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JunitNaming {
    #[default]
    Path,
    Module,
    #[serde(rename = "folder")]
    Directory,
    Package,
    Title,
}

impl ProgrammingLanguage {
    /// `extra_patterns` are the test file patterns from the repository's settings.
    pub fn is_test_file(&self, path: &RepoPath, extra_patterns: &[PathPattern]) -> bool {
        self.test_files.iter().chain(extra_patterns).any(|pattern| pattern.matches(path))
    }

    /// Returns whether the name of the file at `path` marks it as a test file, whatever its directory.
    pub fn has_test_file_name(&self, path: &RepoPath) -> bool {
        self.is_test_file(&RepoPath::root().join(path.name()), &[])
    }

    pub fn may_contain_tests(&self, path: &RepoPath, extra_patterns: &[PathPattern]) -> bool {
        self.has_inline_tests || self.is_test_file(path, extra_patterns)
    }
}

// A test checks that the bundled file has no error.
static LANGUAGES: LazyLock<Vec<ProgrammingLanguage>> =
    LazyLock::new(|| load_languages(include_str!("../../../graph/code.yaml")).unwrap_or_default());

/// Returns the language for the extension of `file_name`, or `None` if it is not supported.
pub fn detect_language(file_name: &str) -> Option<&'static ProgrammingLanguage> {
    let (_, extension) = file_name.rsplit_once('.')?;
    LANGUAGES.iter().find(|language| language.extensions.iter().any(|known| known == extension))
}

/// Returns whether `path` configures a test runner of any language.
pub(crate) fn is_runner_config(path: &RepoPath) -> bool {
    LANGUAGES.iter().flat_map(|language| &language.runner_config).any(|pattern| pattern.matches(path))
}

pub fn load_languages(text: &str) -> Result<Vec<ProgrammingLanguage>, Vec<YamlError>> {
    let root = yaml::parse(text).map_err(|error| vec![error])?;
    let mut errors = Vec::new();
    let languages = root.entries().iter().filter_map(|(_, block)| yaml::deserialize(block, &mut errors)).collect();
    if errors.is_empty() { Ok(languages) } else { Err(errors) }
}
