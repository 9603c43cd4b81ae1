//! Compact 32-bit offsets and ranges. A file within the size limit can contain millions of them.

use std::ops::Range;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct ByteRange {
    pub start: Offset,
    pub end: Offset,
}

/// A byte offset into a document's text, or an index into one of its lists. The size limit keeps it within 32 bits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Offset(u32);

impl Offset {
    pub(crate) fn get(self) -> usize {
        self.0 as usize
    }
}

impl From<usize> for Offset {
    fn from(value: usize) -> Self {
        Self(u32::try_from(value).unwrap_or(u32::MAX))
    }
}

impl ByteRange {
    pub(crate) fn to_range(self) -> Range<usize> {
        self.start.get()..self.end.get()
    }
}

impl From<Range<usize>> for ByteRange {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start.into(), end: range.end.into() }
    }
}
