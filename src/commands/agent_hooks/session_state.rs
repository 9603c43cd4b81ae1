//! State that a hook persists between its runs in one session. It is stored outside the work tree, so that git does not
//! report it as a change.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::HookRequest;
use crate::base::git::Checkout;
use crate::base::util::atomic;

/// For each hook, only this many of the most recently written files are kept.
const MAX_FILE_COUNT: usize = 256;

pub(super) struct SessionStateFile {
    path: PathBuf,
    /// The file name prefix of this hook's state files.
    name_prefix: String,
}

impl SessionStateFile {
    pub(crate) fn new(request: &HookRequest, root: &Path, hook_name: &str) -> Self {
        let session_hash =
            xxh3_64(format!("{root:?} {:?} {:?}", request.installed_for, request.payload.session_id()).as_bytes());
        let state_directory =
            Checkout::discover(root).map_or_else(|| request.temporary_directory.clone(), |checkout| checkout.git_dir);
        let name_prefix = format!("the-loop-{hook_name}-");
        Self { path: state_directory.join(format!("{name_prefix}{session_hash:016x}.json")), name_prefix }
    }

    pub(crate) fn read_state<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&std::fs::read(&self.path).ok()?).ok()
    }

    pub(crate) fn write_state(&self, value: &impl Serialize) -> std::io::Result<()> {
        if !self.path.exists() {
            // Old files are harmless, so a failure to remove them must not fail the hook.
            let _ = self.remove_oldest_files();
        }
        atomic::replace_file_unsynced(&self.path, &serde_json::to_vec(value)?)
    }

    pub(crate) fn remove_state(&self) {
        // The file usually does not exist.
        let _ = std::fs::remove_file(&self.path);
    }

    /// Removes this hook's oldest state files, so that one more can be written without exceeding `MAX_FILE_COUNT`.
    fn remove_oldest_files(&self) -> std::io::Result<()> {
        let Some(directory) = self.path.parent() else { return Ok(()) };
        let is_state_file = |name: &str| {
            let hash = name.strip_prefix(&self.name_prefix).and_then(|rest| rest.strip_suffix(".json"));
            hash.is_some_and(|hash| hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok())
        };
        let mut files = Vec::new();
        for entry in std::fs::read_dir(directory)? {
            let entry = entry?;
            if entry.file_name().to_str().is_some_and(is_state_file) {
                files.push((entry.metadata()?.modified()?, entry.path()));
            }
        }
        files.sort();
        files.iter().rev().skip(MAX_FILE_COUNT - 1).try_for_each(|(_, path)| std::fs::remove_file(path))
    }
}
