//! A repository's files, from the working tree or from a commit, behind one interface.

mod package_index;

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use self::package_index::PackagePathTrie;
use crate::base::diagnostic::{ReadError, SourceText, read_file};
use crate::base::git::{CatFileProcess, Checkout, Git, ObjectId, TreeEntry};
use crate::base::util::lock::lock_ignoring_poison;
use crate::base::util::path::RepoPath;
use crate::base::util::unique_id::UniqueId;

const MAX_SYMLINK_HOPS: usize = 16;
const MAX_SYMLINK_TARGET_BYTES: u64 = 4096;
const MAX_DIRECTORY_DEPTH: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Directory,
    Symlink,
    /// A pipe, a device, or a submodule in a commit.
    Other,
}

#[derive(Debug, Clone)]
pub struct DirectoryEntry {
    pub name: String,
    pub kind: EntryKind,
    object_id: Option<ObjectId>,
}

#[derive(Debug)]
pub struct FileTree {
    id: TreeId,
    backend: TreeBackend,
    /// Cached directory listings. Names are looked up in them, so that matching is case-sensitive even on a
    /// case-insensitive file system.
    listings: Mutex<HashMap<RepoPath, Arc<[DirectoryEntry]>>>,
    package_tries: Mutex<HashMap<RepoPath, PackagePathTrie>>,
    /// The files that [`Self::read_source`] decodes lossily.
    lossy_paths: HashSet<RepoPath>,
}

/// Identifies a [`FileTree`] in cache keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TreeId(UniqueId);

#[derive(Debug)]
enum TreeBackend {
    Disk(PathBuf),
    Commit(CommitBackend),
}

#[derive(Debug)]
struct CommitBackend {
    cat_file: Mutex<CatFileProcess>,
    root_id: Option<ObjectId>,
    first_error: OnceLock<String>,
}

impl FileTree {
    pub fn from_disk(root: &Path) -> Self {
        Self::new(TreeBackend::Disk(root.to_path_buf()))
    }

    fn new(backend: TreeBackend) -> Self {
        Self {
            id: TreeId(UniqueId::generate()),
            backend,
            listings: Mutex::default(),
            package_tries: Mutex::default(),
            lossy_paths: HashSet::new(),
        }
    }

    pub fn id(&self) -> TreeId {
        self.id
    }

    /// Enables lossy decoding of the changed `paths` in the base tree of a changeset: an invalid byte in the base
    /// version of a configuration file must not fail the changeset that converts it to UTF-8.
    pub fn set_lossy_paths(&mut self, paths: impl IntoIterator<Item = RepoPath>) {
        self.lossy_paths = paths.into_iter().collect();
    }

    /// Creates a tree for reading only `directory`, which the caller has verified to have no symbolic link in its path.
    /// The ancestors of `directory` are not listed, so the cost does not depend on the number of its siblings.
    pub fn from_single_directory(root: &Path, directory: &RepoPath) -> Self {
        let tree = Self::from_disk(root);
        if fs::symlink_metadata(directory.to_absolute(root)).is_ok_and(|metadata| metadata.is_dir()) {
            let ancestor_listings =
                std::iter::successors(Some(directory.clone()), RepoPath::parent).filter_map(|path| {
                    Some((
                        path.parent()?,
                        Arc::from([DirectoryEntry {
                            name: path.name().to_owned(),
                            kind: EntryKind::Directory,
                            object_id: None,
                        }]),
                    ))
                });
            lock_ignoring_poison(&tree.listings).extend(ancestor_listings);
        }
        tree
    }

    /// Creates a tree for the directory `prefix` of `commit`. The tree is empty if the commit has no such directory.
    pub fn from_commit_prefix(
        mut cat_file: CatFileProcess,
        commit: &ObjectId,
        prefix: &RepoPath,
    ) -> std::io::Result<Self> {
        let mut root_id = Some(commit.clone());
        for name in prefix.segments() {
            let entries = root_id.map(|tree_id| cat_file.read_tree(&tree_id)).transpose()?.unwrap_or_default();
            root_id = entries
                .into_iter()
                .map(DirectoryEntry::from)
                .find(|entry| entry.name == name && entry.kind == EntryKind::Directory)
                .and_then(|entry| entry.object_id);
        }
        let commit = CommitBackend { cat_file: Mutex::new(cat_file), root_id, first_error: OnceLock::new() };
        Ok(Self::new(TreeBackend::Commit(commit)))
    }

    /// Creates a tree for the checkout directory `root` as of `commit`.
    pub fn from_commit(root: &Path, commit: &ObjectId) -> std::io::Result<Self> {
        let cat_file = CatFileProcess::spawn(&Git::new(root)).map_err(std::io::Error::other)?;
        Self::from_commit_prefix(cat_file, commit, &Checkout::find_prefix(root))
    }

    /// Returns the first error from reading this commit's git objects, or `None` if there was none or the tree is on
    /// disk.
    pub fn git_error(&self) -> Option<&str> {
        match &self.backend {
            TreeBackend::Commit(commit) => commit.first_error.get().map(String::as_str),
            TreeBackend::Disk(_) => None,
        }
    }

    /// Returns the entries of `directory`, sorted by name. The path must not contain a symbolic link.
    pub fn list_directory(&self, directory: &RepoPath) -> Result<Arc<[DirectoryEntry]>, ReadError> {
        if let Some(cached) = lock_ignoring_poison(&self.listings).get(directory) {
            return Ok(Arc::clone(cached));
        }
        let object_id = match directory.parent() {
            Some(_) => {
                Some(self.get_entry(directory)?)
                    .filter(|entry| entry.kind == EntryKind::Directory)
                    .ok_or(ReadError::NotFound)?
                    .object_id
            }
            None => None,
        };
        let mut entries = match &self.backend {
            TreeBackend::Disk(root) => list_disk_directory(&directory.to_absolute(root))?,
            TreeBackend::Commit(commit) => match object_id.as_ref().or(commit.root_id.as_ref()) {
                Some(tree_id) => commit
                    .query_objects(|cat_file| cat_file.read_tree(tree_id))?
                    .into_iter()
                    .map(DirectoryEntry::from)
                    .collect(),
                None => Vec::new(),
            },
        };
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(Arc::clone(lock_ignoring_poison(&self.listings).entry(directory.clone()).or_insert(entries.into())))
    }

    /// Returns the kind of the entry at `path`, without following symbolic links.
    pub fn get_entry_kind(&self, path: &RepoPath) -> Result<EntryKind, ReadError> {
        if path.is_root() { Ok(EntryKind::Directory) } else { Ok(self.get_entry(path)?.kind) }
    }

    /// Returns the sorted paths of all non-directory entries below `directory`.
    pub fn walk_files(&self, directory: &RepoPath) -> Result<Vec<RepoPath>, ReadError> {
        let mut paths = Vec::new();
        let mut pending = vec![(directory.clone(), 0)];
        while let Some((directory, depth)) = pending.pop() {
            if depth > MAX_DIRECTORY_DEPTH {
                return Err(ReadError::TooDeep(MAX_DIRECTORY_DEPTH));
            }
            for entry in self.list_directory(&directory)?.iter() {
                match entry.kind {
                    EntryKind::Directory => pending.push((directory.join(&entry.name), depth + 1)),
                    _ => paths.push(directory.join(&entry.name)),
                }
            }
        }
        paths.sort_unstable();
        Ok(paths)
    }

    /// Resolves the symbolic links in `path`. Returns an error if the result is outside `boundary_directory`.
    pub fn resolve_symlinks(&self, path: &RepoPath, boundary_directory: &RepoPath) -> Result<RepoPath, ReadError> {
        let build_escape_error = || {
            ReadError::SymlinkEscapes(if boundary_directory.is_root() {
                "the repository".to_owned()
            } else {
                boundary_directory.to_string()
            })
        };
        let split_reversed = |path: &str| path.rsplit('/').map(str::to_owned).collect::<Vec<_>>();
        let mut pending = split_reversed(path.strip_prefix(boundary_directory).ok_or_else(build_escape_error)?);
        let (mut resolved_path, mut hop_count) = (boundary_directory.clone(), 0);
        let mut remaining_segment_count = pending.len();
        while let Some(name) = pending.pop() {
            // A file that is missing from a symlinked directory is `Absent`, not a dangling link.
            let is_from_symlink = pending.len() >= remaining_segment_count;
            remaining_segment_count = remaining_segment_count.min(pending.len());
            let next = resolved_path.resolve_relative(&name).ok_or_else(build_escape_error)?;
            match self.get_entry_kind(&next) {
                Ok(EntryKind::Symlink) if hop_count < MAX_SYMLINK_HOPS => {
                    hop_count += 1;
                    pending.extend(split_reversed(
                        &self.read_relative_link_target(&next)?.ok_or_else(build_escape_error)?,
                    ));
                }
                Ok(EntryKind::Symlink) => return Err(ReadError::DanglingSymlink),
                Ok(_) => resolved_path = next,
                Err(ReadError::NotFound) if is_from_symlink => {
                    return Err(if next.is_within(boundary_directory) {
                        ReadError::DanglingSymlink
                    } else {
                        build_escape_error()
                    });
                }
                Err(error) => return Err(error),
            }
        }
        if resolved_path.is_within(boundary_directory) { Ok(resolved_path) } else { Err(build_escape_error()) }
    }

    /// Whether `path` is a directory, a symbolic link that is not known to resolve to a file, or an unreadable entry.
    pub fn may_be_directory(&self, path: &RepoPath) -> bool {
        let is_file = |resolved_path: RepoPath| matches!(self.get_entry_kind(&resolved_path), Ok(EntryKind::File));
        match self.get_entry_kind(path) {
            Ok(EntryKind::Symlink) => !self.resolve_symlinks(path, &RepoPath::root()).is_ok_and(is_file),
            Ok(EntryKind::File | EntryKind::Other) | Err(ReadError::NotFound) => false,
            Ok(EntryKind::Directory) | Err(_) => true,
        }
    }

    /// Returns false only if `path` is known to exist neither below `project_directory` nor below a package directory,
    /// such as `packages/web`.
    pub fn may_exist_in_package(&self, project_directory: &RepoPath, path: &RepoPath) -> bool {
        lock_ignoring_poison(&self.package_tries)
            .entry(project_directory.clone())
            .or_insert_with(|| PackagePathTrie::from_project(self, project_directory))
            .may_contain(self, path)
    }

    /// Reads the regular file at `path`. Returns an error for a symbolic link.
    pub fn read_bytes(&self, path: &RepoPath, max_bytes: u64) -> Result<Vec<u8>, ReadError> {
        let entry = self.get_entry(path)?;
        match (entry.kind, &self.backend) {
            (EntryKind::File, TreeBackend::Disk(root)) => read_file(&File::open(path.to_absolute(root))?, max_bytes),
            (EntryKind::File, TreeBackend::Commit(commit)) => commit.read_blob(&entry, max_bytes),
            (EntryKind::Directory, _) => Err(ReadError::IsDirectory),
            _ => Err(ReadError::NotRegularFile),
        }
    }

    /// Returns what git stores for `path`: a file's bytes, a symbolic link's target, or a submodule's commit id.
    pub fn read_git_content(&self, path: &RepoPath, max_bytes: u64) -> Result<Vec<u8>, ReadError> {
        let entry = self.get_entry(path)?;
        let commit = match (entry.kind, &self.backend) {
            (EntryKind::File, _) => return self.read_bytes(path, max_bytes),
            (EntryKind::Symlink, _) => return Ok(self.read_link_target(path)?.into_bytes()),
            (EntryKind::Other, TreeBackend::Commit(_)) => entry.object_id,
            (EntryKind::Directory, TreeBackend::Disk(root)) if self.get_entry_kind(&path.join(".git")).is_ok() => {
                Git::new(&path.to_absolute(root)).resolve_head()
            }
            (EntryKind::Directory, _) => None,
            (EntryKind::Other, TreeBackend::Disk(_)) => return Err(ReadError::NotRegularFile),
        };
        commit.map(|commit| commit.to_string().into_bytes()).ok_or(ReadError::NotFound)
    }

    /// Opens the regular file at `path` as a stream, because it may be too large to load into memory.
    pub fn open_file(&self, path: &RepoPath, max_bytes: u64) -> Result<Box<dyn Read>, ReadError> {
        match self.disk_root().filter(|_| matches!(self.get_entry_kind(path), Ok(EntryKind::File))) {
            Some(root) => {
                let file = File::open(path.to_absolute(root))?;
                if file.metadata()?.len() > max_bytes {
                    Err(ReadError::TooLarge(max_bytes))
                } else {
                    Ok(Box::new(file))
                }
            }
            None => Ok(Box::new(Cursor::new(self.read_bytes(path, max_bytes)?))),
        }
    }

    /// The root directory on disk, or `None` for the tree of a commit.
    pub fn disk_root(&self) -> Option<&Path> {
        match &self.backend {
            TreeBackend::Disk(root) => Some(root),
            TreeBackend::Commit(_) => None,
        }
    }

    /// Reads and decodes the text file at `path`, following symbolic links within `boundary_directory`.
    pub fn read_source(
        &self,
        path: &RepoPath,
        boundary_directory: &RepoPath,
        max_bytes: u64,
    ) -> Result<SourceText, ReadError> {
        let resolved_path = self.resolve_symlinks(path, boundary_directory)?;
        let is_lossy = self.lossy_paths.contains(path) || self.lossy_paths.contains(&resolved_path);
        let bytes = self.read_bytes(&resolved_path, max_bytes)?;
        if is_lossy { SourceText::decode_lossy(path, &bytes) } else { SourceText::decode(path, &bytes) }
    }

    /// Like [`Self::read_source`], but an invalid byte is always an error.
    pub fn read_source_strict(
        &self,
        path: &RepoPath,
        boundary_directory: &RepoPath,
        max_bytes: u64,
    ) -> Result<SourceText, ReadError> {
        SourceText::decode(path, &self.read_bytes(&self.resolve_symlinks(path, boundary_directory)?, max_bytes)?)
    }

    /// Like [`Self::read_source`], but an invalid byte is never an error.
    pub fn read_source_lossy(
        &self,
        path: &RepoPath,
        boundary_directory: &RepoPath,
        max_bytes: u64,
    ) -> Result<SourceText, ReadError> {
        SourceText::decode_lossy(path, &self.read_bytes(&self.resolve_symlinks(path, boundary_directory)?, max_bytes)?)
    }

    /// Returns the target of `link`, or `None` if it is absolute and therefore machine-dependent.
    fn read_relative_link_target(&self, link: &RepoPath) -> Result<Option<String>, ReadError> {
        let target = self.read_link_target(link)?;
        Ok((!Path::new(&target).has_root()).then_some(target))
    }

    fn read_link_target(&self, link: &RepoPath) -> Result<String, ReadError> {
        Ok(match &self.backend {
            TreeBackend::Disk(root) => {
                fs::read_link(link.to_absolute(root))?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
            }
            TreeBackend::Commit(commit) => {
                String::from_utf8_lossy(&commit.read_blob(&self.get_entry(link)?, MAX_SYMLINK_TARGET_BYTES)?)
                    .into_owned()
            }
        })
    }

    fn get_entry(&self, path: &RepoPath) -> Result<DirectoryEntry, ReadError> {
        let siblings = self.list_directory(&path.parent().ok_or(ReadError::IsDirectory)?)?;
        let index = siblings.binary_search_by(|entry| entry.name.as_str().cmp(path.name())).ok();
        index.and_then(|index| siblings.get(index).cloned()).ok_or(ReadError::NotFound)
    }
}

impl CommitBackend {
    fn read_blob(&self, entry: &DirectoryEntry, max_bytes: u64) -> Result<Vec<u8>, ReadError> {
        let id = entry.object_id.as_ref().ok_or(ReadError::NotFound)?;
        self.query_objects(|cat_file| cat_file.read_blob(id, max_bytes))?.ok_or(ReadError::TooLarge(max_bytes))
    }

    fn query_objects<T>(&self, query: impl FnOnce(&mut CatFileProcess) -> std::io::Result<T>) -> Result<T, ReadError> {
        query(&mut lock_ignoring_poison(&self.cat_file))
            .map_err(|error| ReadError::Other(self.first_error.get_or_init(|| error.to_string()).clone()))
    }
}

impl From<TreeEntry> for DirectoryEntry {
    fn from(entry: TreeEntry) -> Self {
        let kind = match entry.mode >> 12 {
            0o04 => EntryKind::Directory,
            0o10 => EntryKind::File,
            0o12 => EntryKind::Symlink,
            _ => EntryKind::Other,
        };
        Self { name: entry.name, kind, object_id: Some(entry.id) }
    }
}

fn list_disk_directory(directory: &Path) -> std::io::Result<Vec<DirectoryEntry>> {
    let to_entry = |disk_entry: std::io::Result<fs::DirEntry>| {
        let disk_entry = disk_entry?;
        let kind = match disk_entry.file_type()? {
            kind if kind.is_file() => EntryKind::File,
            kind if kind.is_dir() => EntryKind::Directory,
            kind if kind.is_symlink() => EntryKind::Symlink,
            _ => EntryKind::Other,
        };
        Ok(DirectoryEntry { name: disk_entry.file_name().to_string_lossy().into_owned(), kind, object_id: None })
    };
    fs::read_dir(directory)?.map(to_entry).collect()
}
