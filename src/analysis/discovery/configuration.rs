//! Detects settings and signers files that are not read. Their requirements would go unchecked, so each is an input
//! error.

use crate::base::diagnostic::{Error, MIB, ReadError, Result};
use crate::base::util::path::RepoPath;
use crate::base::util::text::quote_shell_argument;
use crate::base::vfs::FileTree;
use crate::base::yaml::{self, Value};
use crate::model::approvals::SIGNERS_FILE;
use crate::model::settings;

const CONFIGURATION_DIRECTORY: &str = ".the-loop";
/// The intended name first, then the usual misspellings. They are compared case-insensitively.
const SIGNERS_NAMES: [&str; 4] = ["allowed_signers", "allowed-signers", "allowed_signers.txt", "allowed-signers.txt"];

/// A settings or signers file in a directory below the root, such as a member of a monorepo.
pub(crate) struct NestedConfiguration {
    pub path: RepoPath,
    /// The directory that has the `.the-loop` directory.
    pub project: RepoPath,
}

impl NestedConfiguration {
    /// Returns the nearest nested configuration in `directory` or in an ancestor other than the root.
    pub(crate) fn find_above(tree: &FileTree, directory: &RepoPath) -> Option<Self> {
        let ancestors = std::iter::successors(Some(directory.clone()), RepoPath::parent);
        ancestors.filter(|project| !project.is_root()).find_map(|project| Self::find_in(tree, &project))
    }

    /// Returns `None` unless `path` is a nested settings or signers file that would have an effect.
    pub(crate) fn detect_from_path(tree: &FileTree, path: &RepoPath) -> Option<Self> {
        let directory = path.parent().filter(|directory| directory.name() == CONFIGURATION_DIRECTORY)?;
        let project = directory.parent().filter(|project| !project.is_root())?;
        would_have_effect(tree, path).then(|| Self { path: path.clone(), project })
    }

    fn find_in(tree: &FileTree, project: &RepoPath) -> Option<Self> {
        let directory = project.join(CONFIGURATION_DIRECTORY);
        tree.get_entry_kind(&directory).ok()?;
        let path = match tree
            .resolve_symlinks(&directory, &RepoPath::root())
            .and_then(|real_directory| tree.list_directory(&real_directory))
        {
            Ok(entries) => {
                entries.iter().map(|entry| directory.join(&entry.name)).find(|path| would_have_effect(tree, path))?
            }
            Err(ReadError::NotFound) => return None,
            // A directory that cannot be listed may have either file.
            Err(_) => directory,
        };
        Some(Self { path, project: project.clone() })
    }

    pub(crate) fn to_error(&self) -> Error {
        let root_file = if is_signers_name(self.path.name()) { SIGNERS_FILE } else { settings::SETTINGS_FILE };
        Error::new(
            format!("{} is not read: settings and signers are read only at the repository root", self.path),
            format!(
                "move its contents into {root_file} at the root, in a change that edits no work item of {}; \
                 or evaluate that directory alone with --repo {}",
                self.project,
                quote_shell_argument(self.project.as_str())
            ),
        )
    }
}

/// Fails if the root's settings or signers are in a file that is not read for them.
pub(crate) fn ensure_root_configuration_is_read(tree: &FileTree) -> Result<()> {
    settings::ensure_no_misplaced_settings(tree)?;
    let directory = RepoPath::root().join(CONFIGURATION_DIRECTORY);
    // An error in listing the directory is reported when the settings are read.
    let entries = tree.list_directory(&directory).unwrap_or_default();
    match entries.iter().find(|entry| is_signers_name(&entry.name)) {
        Some(entry) if tree.get_entry_kind(&RepoPath::root().join(SIGNERS_FILE)).is_err() => Err(Error::new(
            format!("{} is not read, so unsigned decisions would count", directory.join(&entry.name)),
            format!("rename it to {SIGNERS_FILE}"),
        )),
        _ => Ok(()),
    }
}

/// Whether `path` is a settings or signers file that differs from the root's and is not a settings file with no keys.
fn would_have_effect(tree: &FileTree, path: &RepoPath) -> bool {
    let root = RepoPath::root();
    let root_file = match path.name() {
        name if is_signers_name(name) => SIGNERS_FILE,
        name if settings::is_settings_file_name(name) => settings::SETTINGS_FILE,
        _ => return false,
    };
    let source = match tree.read_source(path, &root, MIB) {
        Ok(source) => source,
        Err(error) => return !matches!(error, ReadError::NotFound),
    };
    let has_no_keys = || yaml::parse(source.text()).is_ok_and(|document| matches!(document.value, Value::Null));
    let equals_root_file = tree
        .read_source(&root.join(root_file), &root, MIB)
        .is_ok_and(|root_source| root_source.text() == source.text());
    !(equals_root_file || (root_file == settings::SETTINGS_FILE && has_no_keys()))
}

fn is_signers_name(name: &str) -> bool {
    SIGNERS_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
}
