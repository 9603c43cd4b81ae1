//! An identity for values that cache keys refer to.

use std::sync::atomic::{AtomicU64, Ordering};

/// An id that is unique within the process. Unlike an address, it survives a move and is not reused after a drop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct UniqueId(u64);

impl UniqueId {
    pub(crate) fn generate() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self(NEXT_ID.fetch_add(1, Ordering::Relaxed))
    }
}
