//! The difference between the merge base and the working tree: both trees, and the paths that differ.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use same_file::Handle;

use super::CiVariables;
use super::base::{BaseRevision, BaseSelector};
use super::session::SessionStart;
use crate::base::diagnostic::{Error, ReadError, Result, SourceText};
use crate::base::git::{CatFileProcess, Checkout, Git, ObjectId, Revision, UntrackedFiles};
use crate::base::util::line_endings;
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::{model::settings, parse::markdown};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileStatus {
    AddedOrModified,
    Deleted,
}

pub(crate) struct Changeset {
    pub base: BaseRevision,
    pub base_tree: FileTree,
    pub head_tree: FileTree,
    pub paths: BTreeMap<RepoPath, FileStatus>,
    /// Every tracked symbolic link, changed or not.
    pub(super) symlinks: Vec<RepoPath>,
    git: Git,
    prefix: RepoPath,
}

impl Changeset {
    /// Compares the working tree with the merge base. `output_files` are the files that this run writes, which are
    /// excluded if they are untracked.
    pub(crate) fn from_working_tree(
        root: &Path,
        base_selector: BaseSelector<'_>,
        ci: &CiVariables,
        output_files: &[Handle],
    ) -> Result<Self> {
        let git = Git::new(root);
        // `git diff` would rewrite the index and omit untracked files, so this combines a base-to-HEAD diff with
        // `status`.
        let (committed, uncommitted, index) = std::thread::scope(|scope| {
            let uncommitted = scope.spawn(|| git.read_status(UntrackedFiles::Listed));
            let index = scope.spawn(|| git.summarize_index());
            (Self::from_head_commit(root, base_selector, ci), uncommitted.join(), index.join())
        });
        let mut changeset = committed?;
        let uncommitted = uncommitted.map_err(|_| Error::new("git status could not be read", "run this again"))??;
        let index = index.map_err(|_| Error::new("git ls-files could not be read", "run this again"))??;
        changeset.symlinks = index.symbolic_links;
        for path in index.unchecked_markdown {
            if !changeset.is_unchanged_from_base(&path) {
                changeset.paths.insert(path, FileStatus::AddedOrModified);
            }
        }
        for file in uncommitted {
            let Some(path) = changeset.strip_root_prefix(&file.path) else { continue };
            if file.is_untracked() && is_one_of_files(output_files, &path.to_absolute(root)) {
                continue;
            }
            let status = if file.is_deleted() { FileStatus::Deleted } else { FileStatus::AddedOrModified };
            let is_committed = changeset.paths.insert(path.clone(), status).is_some();
            if (is_committed || file.is_staged()) && changeset.is_unchanged_from_base(&path) {
                changeset.paths.remove(&path);
            }
        }
        changeset.base_tree.set_lossy_paths(changeset.paths.keys().cloned());
        Ok(changeset)
    }

    /// Compares `base_commit` with the later `head_commit`, ignoring the working tree.
    pub(crate) fn from_commits(root: &Path, base_commit: &ObjectId, head_commit: &ObjectId) -> Result<Self> {
        let open_tree = |commit| FileTree::from_commit(root, commit).map_err(create_base_read_error);
        let mut changeset = Self {
            base: BaseRevision { name: base_commit.abbreviated().to_owned(), merge_base: base_commit.clone() },
            base_tree: open_tree(base_commit)?,
            head_tree: open_tree(head_commit)?,
            paths: BTreeMap::new(),
            symlinks: Git::new(root).list_symbolic_links(head_commit)?,
            git: Git::new(root),
            prefix: Checkout::find_prefix(root),
        };
        changeset.add_committed_paths(head_commit.into())?;
        changeset.base_tree.set_lossy_paths(changeset.paths.keys().cloned());
        Ok(changeset)
    }

    fn from_head_commit(root: &Path, base_selector: BaseSelector<'_>, ci: &CiVariables) -> Result<Self> {
        let mut changeset = Self::open_with_configured_base(root, base_selector, ci)?;
        if let BaseSelector::Session(session_start) = base_selector {
            changeset.exclude_session_from_base(session_start)?;
        }
        changeset.add_committed_paths(Revision::head())?;
        Ok(changeset)
    }

    fn exclude_session_from_base(&mut self, session_start: &SessionStart) -> Result<()> {
        // Trees are compared and edited by paths relative to the work tree root.
        let work_tree_root = self.root().ancestors().nth(self.prefix.segments().count()).unwrap_or(self.root());
        let commit = session_start.find_base(&self.git.with_directory(work_tree_root), &self.base.merge_base)?;
        if commit != self.base.merge_base {
            self.base_tree = FileTree::from_commit_prefix(CatFileProcess::spawn(&self.git)?, &commit, &self.prefix)
                .map_err(create_base_read_error)?;
            self.base.merge_base = commit;
        }
        Ok(())
    }

    /// Opens both trees, with `paths` still empty.
    ///
    /// If neither the user nor CI names a base, the default branch's settings may name one. The head's settings are
    /// never used for this.
    pub(crate) fn open_with_configured_base(
        root: &Path,
        base_selector: BaseSelector<'_>,
        ci: &CiVariables,
    ) -> Result<Self> {
        let default_changeset = Self::open_trees(root, base_selector, ci);
        if matches!(base_selector, BaseSelector::Named(_)) || ci.resolve_base().is_some() {
            return default_changeset;
        }
        let configured_base = match &default_changeset {
            Ok(changeset) => settings::read_configured_base(&changeset.base_tree),
            Err(_) => Self::open_trees(root, BaseSelector::RemoteOrLocal, ci)
                .ok()
                .and_then(|changeset| settings::read_configured_base(&changeset.base_tree)),
        };
        configured_base.map_or(default_changeset, |name| Self::open_trees(root, BaseSelector::Named(&name), ci))
    }

    fn open_trees(root: &Path, base_selector: BaseSelector<'_>, ci: &CiVariables) -> Result<Self> {
        let git = Git::new(root);
        let objects = CatFileProcess::spawn(&git)?;
        let clone_state = git.read_clone_state()?;
        let base = BaseRevision::resolve(&git, &clone_state, base_selector, ci)?;
        let base_tree = FileTree::from_commit_prefix(objects, &base.merge_base, &clone_state.prefix)
            .map_err(create_base_read_error)?;
        let head_tree = FileTree::from_disk(root);
        Ok(Self {
            base,
            base_tree,
            head_tree,
            paths: BTreeMap::new(),
            symlinks: Vec::new(),
            git,
            prefix: clone_state.prefix,
        })
    }

    fn add_committed_paths(&mut self, head_revision: Revision) -> Result<()> {
        for (git_path, is_deleted) in self.git.list_changed_paths(&self.base.merge_base, head_revision)? {
            let status = if is_deleted { FileStatus::Deleted } else { FileStatus::AddedOrModified };
            self.paths.extend(self.strip_root_prefix(&git_path).map(|path| (path, status)));
        }
        Ok(())
    }

    pub(crate) fn root(&self) -> &Path {
        self.git.directory()
    }

    pub(crate) fn has_changes_under(&self, path: &RepoPath) -> bool {
        self.iter_changes_under(path).next().is_some()
    }

    /// Returns the changed paths at or below `directory`.
    pub(crate) fn iter_changes_under<'a>(
        &'a self,
        directory: &'a RepoPath,
    ) -> impl Iterator<Item = (&'a RepoPath, FileStatus)> {
        let prefix_matches =
            self.paths.range(directory..).take_while(|(path, _)| path.as_str().starts_with(directory.as_str()));
        prefix_matches.filter(|(path, _)| path.is_within(directory)).map(|(path, status)| (path, *status))
    }

    pub(crate) fn tracked_files(&self) -> Result<Vec<RepoPath>> {
        Ok(self.git.list_tracked_files()?)
    }

    /// Returns an error if git failed to read part of the base, because the base's verdicts are then unreliable.
    pub(crate) fn ensure_base_was_read(&self) -> Result<()> {
        self.base_tree.git_error().map_or(Ok(()), |failure| Err(create_base_read_error(failure)))
    }

    /// Returns `base_result`, with an error reworded to say that it occurred at the base.
    pub(crate) fn wrap_base_error<T>(&self, base_result: Result<T>) -> Result<T> {
        self.ensure_base_was_read()?;
        let recovery_help = "no change passes until the base is repaired; unless the repair only converts a file to UTF-8, \
            it must be merged without the gate";
        base_result.map_err(|error| Error {
            message: format!("at the base, {}", error.message),
            help: format!("{}; {recovery_help}", error.help),
            ..error
        })
    }

    /// Reads the base's version of the absolute path `file`. Returns `None` if `file` is outside the git repository.
    pub(crate) fn read_base_source(
        &self,
        file: &Path,
        max_bytes: u64,
    ) -> Result<Option<Result<SourceText, ReadError>>> {
        let work_tree_root = self.git.directory().ancestors().nth(self.prefix.segments().count());
        let Some(path) = work_tree_root.and_then(|work_tree_root| resolve_repo_path(work_tree_root, file)) else {
            return Ok(None);
        };
        let read_source = |tree: &FileTree| Some(tree.read_source(&path, &RepoPath::root(), max_bytes));
        if self.prefix.is_root() {
            return Ok(read_source(&self.base_tree));
        }
        let mut tree =
            FileTree::from_commit_prefix(CatFileProcess::spawn(&self.git)?, &self.base.merge_base, &RepoPath::root())
                .map_err(create_base_read_error)?;
        tree.set_lossy_paths(self.paths.keys().map(|changed_path| self.prefix.join(changed_path.as_str())));
        Ok(read_source(&tree))
    }

    /// Converts `git_path`, which is relative to the work tree root, to a path relative to the evaluated root. Returns
    /// `None` if it is outside that root.
    fn strip_root_prefix(&self, git_path: &RepoPath) -> Option<RepoPath> {
        Some(RepoPath::root().join(git_path.strip_prefix(&self.prefix)?))
    }

    /// Whether `path` is the same in both trees, as when a committed or staged edit is reverted in the working tree.
    fn is_unchanged_from_base(&self, path: &RepoPath) -> bool {
        let is_same_text = |base_content: &[u8], head_content: &[u8]| match (
            str::from_utf8(base_content),
            str::from_utf8(head_content),
        ) {
            (Ok(base_content), Ok(head_content)) => {
                line_endings::normalize_text(base_content) == line_endings::normalize_text(head_content)
            }
            _ => base_content == head_content,
        };
        match [&self.base_tree, &self.head_tree].map(|tree| tree.read_bytes(path, markdown::MAX_BYTES)) {
            [Ok(base_content), Ok(head_content)] => is_same_text(&base_content, &head_content),
            [Err(ReadError::NotFound), Err(ReadError::NotFound)] => true,
            _ => false,
        }
    }
}

fn is_one_of_files(files: &[Handle], path: &Path) -> bool {
    // Opening anything but a regular file could block indefinitely.
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
        && Handle::from_path(path).is_ok_and(|file| files.contains(&file))
}

/// Returns `file` relative to `work_tree_root`, or `None` if it is outside. Symbolic links are followed only until the
/// path enters the repository, because the changeset controls the links inside it.
fn resolve_repo_path(work_tree_root: &Path, file: &Path) -> Option<RepoPath> {
    let components: Vec<Component<'_>> = file.components().collect();
    (1..=components.len()).find_map(|component_count| {
        let (leading, rest) = components.split_at(component_count);
        let entry_path =
            RepoPath::from_absolute(work_tree_root, &dunce::canonicalize(leading.iter().collect::<PathBuf>()).ok()?)?;
        rest.iter()
            .try_fold(entry_path, |path, component| path.resolve_relative(&component.as_os_str().to_string_lossy()))
    })
}

fn create_base_read_error(cause: impl std::fmt::Display) -> Error {
    Error::new(
        format!("the base could not be read: {cause}"),
        "the gate fetches nothing, so clone without --filter; if this is no partial clone, run `git fsck`",
    )
}
