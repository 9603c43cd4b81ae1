//! A memory-bounded cache of the parsed files of one item.

use std::collections::HashMap;
use std::rc::Rc;

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

use super::Artifact;
use crate::base::diagnostic::{MIB, ReadError};
use crate::base::util::path::RepoPath;

/// Above this size, unreferenced files are evicted. If the cache is still too large, further reads fail.
const MAX_MEMORY_BYTES: usize = 300 * MIB as usize;
/// Items with more text than this are evaluated one at a time, regardless of the core count.
const LARGE_ITEM_BYTES: usize = MIB as usize;

/// Held by the thread that evaluates a large item. It is reentrant because the gate loads the base and head versions of
/// an item on one thread.
static LARGE_ITEM_LOCK: ReentrantMutex<()> = ReentrantMutex::new(());

#[derive(Default)]
pub(super) struct ArtifactCache {
    files: HashMap<RepoPath, Result<Rc<Artifact>, ReadError>>,
    memory_bytes: usize,
    bytes_read: usize,
    large_item_guard: Option<ReentrantMutexGuard<'static, ()>>,
}

impl ArtifactCache {
    pub(crate) fn get(&self, path: &RepoPath) -> Option<Result<Rc<Artifact>, ReadError>> {
        self.files.get(path).cloned()
    }

    pub(crate) fn has_encoding_error(&self) -> bool {
        self.files.values().any(|file| matches!(file, Err(ReadError::InvalidEncoding { .. })))
    }

    pub(crate) fn is_full(&self) -> bool {
        self.memory_bytes > MAX_MEMORY_BYTES
    }

    /// Prepares to parse a file of `byte_count` bytes: locks if the item is large, and evicts unreferenced files if the
    /// cache is full. Returns an error if the cache is still full.
    pub(crate) fn reserve_capacity(&mut self, byte_count: usize) -> Result<(), ReadError> {
        self.bytes_read += byte_count;
        if self.bytes_read > LARGE_ITEM_BYTES {
            self.large_item_guard.get_or_insert_with(|| LARGE_ITEM_LOCK.lock());
        }
        if self.is_full() {
            self.files.retain(|_, file| file.as_ref().is_ok_and(|artifact| Rc::strong_count(artifact) > 1));
            self.memory_bytes = self.files.values().flatten().map(|artifact| artifact.document.memory_bytes()).sum();
        }
        if self.is_full() {
            return Err(ReadError::MemoryLimitExceeded(MAX_MEMORY_BYTES as u64));
        }
        Ok(())
    }

    pub(crate) fn insert(&mut self, path: &RepoPath, file: Result<Rc<Artifact>, ReadError>) {
        self.memory_bytes += file.as_ref().map_or(0, |artifact| artifact.document.memory_bytes());
        self.files.insert(path.clone(), file);
    }
}
