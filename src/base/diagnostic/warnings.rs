//! Non-fatal warnings. They are collected here, because only `cli` prints.

use std::sync::{Arc, Mutex};

use crate::base::util::lock::lock_ignoring_poison;

/// A list of warnings that all clones share.
#[derive(Debug, Clone, Default)]
pub struct Warnings(Arc<Mutex<Vec<String>>>);

impl Warnings {
    /// Adds `warning` unless the list already contains it.
    pub fn add(&self, warning: impl Into<String>) {
        let warning = warning.into();
        let mut warnings = lock_ignoring_poison(&self.0);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// Removes and returns the warnings added since the last call.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut lock_ignoring_poison(&self.0))
    }
}
