//! A work item's files, and the resolution of artifact names to those files.

mod artifact_cache;
mod config_key;
mod name;
mod parse_cache;
mod resolver;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

pub(crate) use config_key::{ConfigKeyRef, ConfigValue, read_yaml};
pub(crate) use name::{ArtifactName, ArtifactPattern};
pub(crate) use parse_cache::ParseKey;
pub(crate) use resolver::ResolvedArtifacts;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use self::artifact_cache::ArtifactCache;
use self::parse_cache::ParseCache;
use crate::base::diagnostic::{Finding, ReadError, Rule};
use crate::base::util::path::RepoPath;
use crate::base::util::text::encode_hex;
use crate::base::vfs::{EntryKind, FileTree};
use crate::parse::markdown::{self, CheckboxFilter, Document};

pub struct Item<'tree> {
    pub tree: &'tree FileTree,
    pub directory: RepoPath,
    /// Declared before `cache`, so that its artifacts are dropped before `cache` releases the large-item lock.
    parse_cache: ParseCache,
    /// Ensures that each file is read and parsed once, regardless of how many nodes use it.
    cache: RefCell<ArtifactCache>,
    /// Whether artifacts are decoded lossily where the tree allows it. See [`Tree::set_lossy_paths`].
    allows_lossy_decoding: bool,
}

#[derive(Debug)]
pub struct Artifact {
    /// The path relative to the item directory.
    pub relative_path: String,
    pub path: RepoPath,
    pub document: Document,
    digest: OnceCell<Digest>,
}

/// A SHA-256 digest. An artifact's digest ignores line endings, trailing whitespace, the byte order mark and checkbox
/// states.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(String);

impl<'tree> Item<'tree> {
    pub fn new(tree: &'tree FileTree, directory: RepoPath) -> Self {
        Self {
            tree,
            directory,
            parse_cache: ParseCache::default(),
            cache: RefCell::default(),
            allows_lossy_decoding: false,
        }
    }

    /// Creates an item that decodes lossily, to compute the base's findings for an artifact that the changeset converts
    /// to UTF-8.
    pub fn with_lossy_decoding(tree: &'tree FileTree, directory: RepoPath) -> Self {
        Self { allows_lossy_decoding: true, ..Self::new(tree, directory) }
    }

    /// Whether an artifact that has been read so far has an invalid byte.
    pub fn has_encoding_error(&self) -> bool {
        self.cache.borrow().has_encoding_error()
    }

    pub fn id(&self) -> &str {
        self.directory.name()
    }

    /// Whether any entry exists at `relative_path` in the item directory. No file is read.
    pub fn contains_path(&self, relative_path: &str) -> bool {
        self.tree.get_entry_kind(&self.directory.join(relative_path)).is_ok()
    }

    /// Returns a finding if the item directory cannot be listed, so that the item cannot be evaluated, or `None` if it
    /// is readable.
    pub fn check_readable(&self) -> Option<Finding> {
        let (cause, help) = match (self.tree.get_entry_kind(&self.directory), self.tree.list_directory(&self.directory))
        {
            (_, Ok(_)) => return None,
            (Ok(EntryKind::Symlink), _) => {
                ("path is a symbolic link".to_owned(), "keep each work item in its own regular directory")
            }
            (_, Err(error)) => {
                (error.to_string(), "check the directory's permissions, and that its name is valid UTF-8")
            }
        };
        Some(
            Finding::new(Rule::ItemUnreadable, &self.directory, format!("work item could not be read: {cause}"))
                .help(help),
        )
    }

    /// Reads the existing Markdown file at `path`, or returns the finding that explains why it cannot be read.
    pub fn read_artifact(&self, path: &RepoPath) -> Result<Rc<Artifact>, Box<Finding>> {
        self.load_cached(path).map_err(|error| Box::new(self.build_unreadable_finding(path, &error)))
    }

    /// Returns the value that is cached on this item for `key`, or `None` if there is none.
    pub fn get_parsed<K: ParseKey>(&self, key: &K) -> Option<K::Value> {
        self.parse_cache.get(key)
    }

    /// Returns the value that is cached on this item for `key`, or calls `parse`, which reads `source_bytes` of text.
    pub fn get_or_parse<K: ParseKey>(&self, key: K, source_bytes: usize, parse: impl FnOnce() -> K::Value) -> K::Value {
        self.parse_cache.get_or_parse(key, source_bytes, parse)
    }

    fn load_cached(&self, path: &RepoPath) -> Result<Rc<Artifact>, ReadError> {
        let mut cache = self.cache.borrow_mut();
        if let Some(cached) = cache.get(path) {
            return cached;
        }
        let source = if self.allows_lossy_decoding {
            self.tree.read_source(path, &self.directory, markdown::MAX_BYTES)
        } else {
            self.tree.read_source_strict(path, &self.directory, markdown::MAX_BYTES)
        };
        if cache.is_full() {
            // The parsed values reference artifacts, which would prevent their eviction.
            self.parse_cache.clear();
        }
        cache.reserve_capacity(source.as_ref().map_or(0, |source| source.text().len()))?;
        let result = source.and_then(Document::parse).map(|document| {
            let relative_path = path.strip_prefix(&self.directory).unwrap_or_default().to_owned();
            Rc::new(Artifact { relative_path, path: path.clone(), document, digest: OnceCell::new() })
        });
        cache.insert(path, result.clone());
        result
    }
}

impl Artifact {
    /// Returns the length of the source text in bytes.
    pub fn source_bytes(&self) -> usize {
        self.document.source.text().len()
    }

    pub fn digest(&self) -> &Digest {
        self.digest.get_or_init(|| self.compute_digest(CheckboxFilter::All))
    }

    /// Whether `recorded_digest`, from a decision, matches the current text.
    pub fn has_digest(&self, recorded_digest: &Digest) -> bool {
        self.digest() == recorded_digest || self.compute_digest(CheckboxFilter::Regular) == *recorded_digest
    }

    fn compute_digest(&self, checkbox_filter: CheckboxFilter) -> Digest {
        // Editors trim lines and add a final line ending on save, even if only a checkbox changed.
        let text: String = self.document.split_source_unchecked(checkbox_filter).collect();
        let lines = text.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]);
        Digest::compute(lines)
    }
}

impl Digest {
    /// Computes the digest of the concatenation of `parts`.
    pub fn compute(parts: impl Iterator<Item = impl AsRef<[u8]>>) -> Self {
        Self(encode_hex(&parts.fold(Sha256::new(), Sha256::chain_update).finalize()))
    }

    /// The sentinel for a file that exists but cannot be read. Two such digests do not imply equal contents.
    pub fn unreadable() -> Self {
        Self("unreadable".to_owned())
    }
}
