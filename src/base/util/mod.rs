//! Utilities that are independent of specs: paths, globs, regexes, sorting, locks, text formatting and atomic writes.

pub(crate) mod atomic;
pub(crate) mod glob;
pub(crate) mod json_numbers;
pub(crate) mod line_endings;
pub(crate) mod lock;
pub(crate) mod path;
pub(crate) mod path_pattern;
pub(crate) mod regex_pattern;
pub(crate) mod sort;
mod staged_file;
pub(crate) mod text;
pub(crate) mod unicode;
pub(crate) mod unique_id;
