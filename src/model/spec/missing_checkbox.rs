//! Numbered list items that are tasks but have no checkbox.

use std::collections::HashSet;

use super::task::split_at_offset;
use super::task_number::{NumberingScheme, compute_hash};
use super::{Task, TaskNumber, Tasks, get_keywords};
use crate::parse::markdown::{BlockKind, ListEntry, SiblingGroupKey};

/// The numbers of the items that are known to be tasks, or titles of tasks.
#[derive(Default)]
struct TaskNumbering {
    /// Stored as hashes, because a file can contain a million tasks.
    number_hashes: HashSet<u64>,
    sibling_groups: HashSet<(SiblingGroupKey, NumberingScheme)>,
    series: HashSet<NumberingScheme>,
}

impl Tasks<'_> {
    /// Yields the list items that are numbered like the document's tasks but have no checkbox. Such tasks are never
    /// done.
    pub(crate) fn iter_without_checkbox(&self) -> impl Iterator<Item = Task<'_>> {
        self.entries_without_checkbox().iter().map(|entry| Task { document: self.document, entry })
    }

    pub(super) fn entries_without_checkbox(&self) -> &[ListEntry] {
        self.entries_without_checkbox.get_or_init(|| self.find_entries_without_checkbox())
    }

    fn find_entries_without_checkbox(&self) -> Vec<ListEntry> {
        let document = self.document;
        if document.checkboxes().is_empty() || document.numbered_items().is_empty() {
            return Vec::new();
        }
        let (mut numbering, mut checkbox_task_hashes) = (TaskNumbering::default(), HashSet::new());
        for (task, number) in self.iter_with_checkbox().filter_map(|task| Some((task, task.number()?))) {
            numbering.insert(task, number);
            checkbox_task_hashes.insert(task.hash_scoped_number(number));
        }
        let entries = || {
            document
                .numbered_items()
                .iter()
                .map(|list_item| list_item.with_parent(document.find_enclosing_checkbox(list_item.extent().start)))
        };
        for entry in entries() {
            let list_item = Task { document, entry: &entry };
            if let Some(number) = list_item.number().filter(|number| is_title_of_numbered_tasks(list_item, *number)) {
                numbering.insert(list_item, number);
            }
        }
        let mut task_entries = Vec::new();
        for entry in entries() {
            let list_item = Task { document, entry: &entry };
            // A line that starts with the number of another task only refers to that task.
            let number = list_item
                .number()
                .filter(|number| !checkbox_task_hashes.contains(&list_item.hash_scoped_number(*number)));
            if let Some(number) = number
                && get_first_nested_task(list_item).is_none()
                && numbering.matches_list_item(list_item, number)
            {
                // The first item of a plain list determines the result for the rest of that list. Other numbers are
                // checked individually.
                if number.scheme() == NumberingScheme::Plain {
                    numbering.insert(list_item, number);
                } else {
                    numbering.number_hashes.insert(compute_hash(&number.as_str()));
                }
                task_entries.push(entry);
            }
        }
        task_entries
    }
}

impl TaskNumbering {
    fn insert(&mut self, task: Task<'_>, number: TaskNumber<'_>) {
        self.number_hashes.insert(compute_hash(&number.as_str()));
        self.sibling_groups.insert((task.entry.sibling_group_key(), number.scheme()));
        self.series.insert(number.scheme());
    }

    fn matches_list_item(&self, list_item: Task<'_>, number: TaskNumber<'_>) -> bool {
        if self.sibling_groups.contains(&(list_item.entry.sibling_group_key(), number.scheme())) {
            return true;
        }
        let is_top_level = list_item.entry.parent_index().is_none();
        if is_top_level && has_requirements_label(list_item) {
            return true;
        }
        let is_subtask = list_item.parent().and_then(Task::number).is_some_and(|parent| is_subnumber(number, parent));
        let continues_numbering = match number.scheme() {
            NumberingScheme::Lettered => {
                self.has_predecessor(number)
                    && !get_keywords().fillers.iter().any(|word| word == get_word_after_task_number(list_item))
            }
            NumberingScheme::Dotted => {
                is_subtask
                    && has_task_wording(list_item)
                    && (number.as_str().ends_with(".1") || self.has_predecessor(number))
            }
            NumberingScheme::Plain => false,
        };
        let is_coverage_entry =
            list_item.document.source.slice(list_item.entry.extent()).trim_start_matches(['-', ' ']).starts_with("**");
        if continues_numbering && !is_coverage_entry && !self.contains_number(number.as_str()) {
            return true;
        }
        let is_candidate = self.series.contains(&number.scheme())
            && !self.contains_number(number.as_str())
            && has_task_wording(list_item);
        is_candidate
            && match number.scheme() {
                NumberingScheme::Lettered => is_top_level,
                NumberingScheme::Dotted => {
                    // A coverage list has requirement numbers in bold, as in "**1.2**: tasks 3.1, 5.2".
                    !is_coverage_entry
                        && is_top_level
                        && (number.as_str().ends_with(".1") || self.has_predecessor(number))
                }
                NumberingScheme::Plain => is_top_level && self.has_predecessor(number) && follows_heading(list_item),
            }
    }

    fn contains_number(&self, number: &str) -> bool {
        self.number_hashes.contains(&compute_hash(&number))
    }

    /// Whether 2.2 is known, for 2.3; or T009, for T010.
    fn has_predecessor(&self, number: TaskNumber<'_>) -> bool {
        let (prefix, last) =
            number.as_str().split_at(number.as_str().trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let previous = last.parse::<u32>().ok().and_then(|last| last.checked_sub(1));
        let width = if number.scheme() == NumberingScheme::Lettered { last.len() } else { 0 };
        previous.is_some_and(|previous| self.contains_number(&format!("{prefix}{previous:0width$}")))
    }
}

/// Whether `list_item` is worded as a task, like "T013 Add the route", and not as a remark, like "T013 is independent".
fn has_task_wording(list_item: Task<'_>) -> bool {
    !get_word_after_task_number(list_item).starts_with(char::is_lowercase)
}

/// Returns the word after the number of `item`.
fn get_word_after_task_number(list_item: Task<'_>) -> &str {
    let skipped_count = usize::from(TaskNumber::parse_prefix(list_item.text()).is_some());
    list_item.text().split(' ').nth(skipped_count).unwrap_or_default()
}

/// Returns the first checkbox task nested in `list_item`, or `None` if there is none. An item with nested checkboxes is
/// only their title.
fn get_first_nested_task(list_item: Task<'_>) -> Option<Task<'_>> {
    let (_, following_entries) = split_at_offset(list_item.document.checkboxes(), list_item.entry.extent().start);
    following_entries.first().filter(|next| list_item.entry.contains(next)).map(|entry| Task { entry, ..list_item })
}

/// Whether `list_item` is the title of tasks numbered below `number`, as "1. Storage" is for "[x] 1.1 Store holds".
fn is_title_of_numbered_tasks(list_item: Task<'_>, number: TaskNumber<'_>) -> bool {
    get_first_nested_task(list_item).and_then(Task::number).is_some_and(|nested| is_subnumber(nested, number))
}

fn is_subnumber(number: TaskNumber<'_>, parent: TaskNumber<'_>) -> bool {
    number.as_str().strip_prefix(parent.as_str()).is_some_and(|rest| rest.starts_with('.'))
}

/// Whether a line below the first one is a citation such as `_Requirements: 2.1_`.
fn has_requirements_label(list_item: Task<'_>) -> bool {
    list_item.document.source.slice(list_item.entry.extent()).lines().skip(1).any(|line| {
        let text = line.trim_start_matches([' ', '\t', '-', '*', '_']);
        get_keywords().requirements.iter().any(|word| text.strip_prefix(word).is_some_and(|rest| rest.starts_with(':')))
    })
}

fn follows_heading(list_item: Task<'_>) -> bool {
    let earlier_blocks = list_item.document.get_blocks_in_range(0..list_item.entry.extent().start);
    earlier_blocks.last().is_some_and(|block| block.kind == BlockKind::Heading)
}
