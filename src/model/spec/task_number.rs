//! Task numbers, such as `T012` or `2.1`: parsing, classification and duplicate detection.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;

use super::{Task, Tasks};
use crate::parse::markdown::ListEntry;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TaskNumber<'a>(&'a str);

/// The format of a task number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum NumberingScheme {
    /// `T012`
    Lettered,
    /// `2.1`
    Dotted,
    /// `2.`
    Plain,
}

impl<'a> TaskNumber<'a> {
    /// Parses the task number at the start of `text`. Returns `None` if there is none, as in "3 files" or "100% of".
    pub(super) fn parse_prefix(text: &'a str) -> Option<Self> {
        let word = text.trim_start_matches(['*', ' ']).split(' ').next()?;
        let number = word.trim_end_matches(['.', ':', ')', '*']);
        let digits = number.strip_prefix('T').unwrap_or(number);
        let is_valid_segment = |segment: &str| {
            let segment = segment.strip_suffix(|c: char| c.is_ascii_lowercase()).unwrap_or(segment);
            !segment.is_empty() && segment.bytes().all(|byte| byte.is_ascii_digit())
        };
        let task_number = Self(number);
        let is_quantity = task_number.scheme() == NumberingScheme::Plain && number.len() == word.len();
        (digits.split('.').all(is_valid_segment) && !is_quantity).then_some(task_number)
    }

    pub(super) fn as_str(self) -> &'a str {
        self.0
    }

    pub(super) fn scheme(self) -> NumberingScheme {
        if self.0.starts_with('T') {
            NumberingScheme::Lettered
        } else if self.0.contains('.') {
            NumberingScheme::Dotted
        } else {
            NumberingScheme::Plain
        }
    }
}

impl fmt::Display for TaskNumber<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0)
    }
}

impl<'a> Tasks<'a> {
    /// Yields each duplicated number, with the task that repeats it and the first task that has it.
    pub(crate) fn find_duplicate_numbers(
        &self,
    ) -> impl Iterator<Item = (TaskNumber<'a>, Task<'a>, Task<'a>)> + use<'a> {
        let mut first_entry_by_hash: HashMap<u64, &ListEntry> = HashMap::new();
        self.iter_with_checkbox().filter_map(move |task| {
            let number = TaskNumber::parse_prefix(task.text())?;
            // Key by hash, because a file can contain a million tasks.
            match first_entry_by_hash.entry(task.hash_scoped_number(number)) {
                Entry::Occupied(first) => Some((number, task, Task { entry: first.get(), ..task })),
                Entry::Vacant(vacant) => {
                    vacant.insert(task.entry);
                    None
                }
            }
        })
    }
}

impl Task<'_> {
    /// Hashes `number`. Plain numbers restart under each heading and in each parent, so their hash includes the sibling
    /// group.
    pub(super) fn hash_scoped_number(self, number: TaskNumber<'_>) -> u64 {
        compute_hash(&(number, (number.scheme() == NumberingScheme::Plain).then(|| self.entry.sibling_group_key())))
    }
}

pub(super) fn compute_hash(value: &impl std::hash::Hash) -> u64 {
    std::hash::BuildHasher::hash_one(&xxhash_rust::xxh3::Xxh3DefaultBuilder, value)
}
