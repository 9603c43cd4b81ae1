//! Finds and matches the file paths that are written in prose.

use crate::base::util::path::RepoPath;

const MAX_EXTENSION_BYTES: usize = 4;
const MAX_PATH_BYTES: usize = 512;

/// Yields each word of `text` that ends in a file extension, with its offset. Globs and paths with placeholders are
/// excluded.
pub(crate) fn find_file_paths(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_path_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte) || !byte.is_ascii();
    memchr::memchr_iter(b'.', text.as_bytes()).filter_map(move |dot_offset| {
        let (before, after) = text.as_bytes().split_at(dot_offset);
        let extension_length =
            after[1..].iter().take(MAX_EXTENSION_BYTES + 1).take_while(|byte| byte.is_ascii_lowercase()).count();
        let has_trailing_text =
            matches!(after[1 + extension_length..], [next, ..] | [b'.', next, ..] if next.is_ascii_alphanumeric());
        if extension_length == 0 || extension_length > MAX_EXTENSION_BYTES || has_trailing_text {
            return None;
        }
        let start = dot_offset - before.iter().rev().take(MAX_PATH_BYTES).take_while(is_path_byte).count();
        let is_complete_path =
            start < dot_offset && !before[..start].last().is_some_and(|byte| b"*}>])$".contains(byte));
        let path = text.get(start..dot_offset + 1 + extension_length).filter(|_| is_complete_path)?;
        Some((start, path))
    })
}

/// Returns whether `file_path` ends with the whole segments of `suffix`. Prose may give a path relative to the root or
/// to a package directory, or only a file name.
pub(crate) fn is_path_suffix(suffix: &str, file_path: &RepoPath) -> bool {
    let prefix = file_path.as_str().strip_suffix(suffix.trim_start_matches("./"));
    prefix.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('/'))
}
