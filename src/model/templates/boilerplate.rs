//! Text left unchanged from a template, which the author did not write.

use std::collections::{BTreeSet, HashSet};

use super::Template;
use crate::parse::markdown::{Block, BlockFingerprint, Document};

/// The block fingerprints of the Python gate's templates. `scripts/dev/hash_templates.rs` generates this file.
const PYTHON_GATE_FINGERPRINTS: &[u8] = include_bytes!("../../../templates/python-gate.hashes");
/// Sixteen hexadecimal digits and a line ending.
const ROW_BYTES: usize = 17;

#[derive(Debug)]
pub struct Boilerplate(HashSet<BlockFingerprint>);

impl Boilerplate {
    pub fn from_templates(templates: &[Template]) -> Self {
        Self(iter_fingerprints(templates).collect())
    }

    /// Whether `block` has content that is neither a placeholder nor unchanged template text.
    pub fn has_authored_content(&self, document: &Document, block: &Block) -> bool {
        document.has_content(block) && !self.contains_block(document, block)
    }

    pub fn contains_block(&self, document: &Document, block: &Block) -> bool {
        document.compute_fingerprint(block).is_some_and(|fingerprint| {
            // The rows are sorted and of fixed width, so they are binary-searched without parsing.
            let (python_gate_rows, _) = PYTHON_GATE_FINGERPRINTS.as_chunks::<ROW_BYTES>();
            let expected_row = format_fingerprint_line(fingerprint);
            self.0.contains(&fingerprint)
                || python_gate_rows.binary_search_by(|row| row.as_slice().cmp(expected_row.as_bytes())).is_ok()
        })
    }
}

/// Formats the fingerprints of `templates` in the format of the bundled list.
pub fn format_fingerprint_list(templates: &[Template]) -> String {
    iter_fingerprints(templates).collect::<BTreeSet<_>>().into_iter().map(format_fingerprint_line).collect()
}

fn iter_fingerprints(templates: &[Template]) -> impl Iterator<Item = BlockFingerprint> {
    templates.iter().flat_map(|Template { document, .. }| {
        document.blocks().iter().filter_map(|block| document.compute_fingerprint(block))
    })
}

fn format_fingerprint_line(BlockFingerprint(hash): BlockFingerprint) -> String {
    format!("{hash:016x}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bundled_fingerprints_are_sorted_rows_of_fixed_width() {
        let rows: Vec<_> = PYTHON_GATE_FINGERPRINTS.split_inclusive(|&byte| byte == b'\n').collect();
        assert!(!rows.is_empty() && rows.is_sorted() && rows.iter().all(|row| row.len() == ROW_BYTES));
    }

    #[test]
    fn fingerprint_is_the_hash_of_normalized_text_and_short_blocks_have_none() {
        let templates = Template::load_bundled("t", &[("a.md", "Say *what*\nit does.\n\nToo short.\n")]).unwrap();
        let expected = format!("{:016x}\n", xxhash_rust::xxh3::xxh3_64(b"say what it does "));
        assert_eq!(format_fingerprint_list(&templates), expected);
    }
}
