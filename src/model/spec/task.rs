//! A document's tasks, each with its number, text, span and parent.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use super::TaskNumber;
use crate::base::util::text::strip_prefix_ignoring_case;
use crate::parse::markdown::{Block, Document, ListEntry};

/// A task, as a borrowed view into its document, because a file can contain a million tasks.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub(super) document: &'a Document,
    pub(super) entry: &'a ListEntry,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TaskState {
    Open,
    Waived,
    Done,
}

pub(crate) struct Tasks<'a> {
    pub(super) document: &'a Document,
    /// The numbered tasks that have no checkbox, computed on first use.
    pub(super) entries_without_checkbox: OnceCell<Vec<ListEntry>>,
}

impl<'a> Task<'a> {
    pub fn is_done(self) -> bool {
        self.entry.is_checked
    }

    /// Returns the waiver reason if this task or an ancestor is struck through with a reason. Returns `None` otherwise,
    /// or if the task is done.
    pub fn waiver_reason(self) -> Option<&'a str> {
        self.ancestors().find_map(|task| task.own_waiver_reason()).filter(|_| !self.is_done())
    }

    pub fn own_waiver_reason(self) -> Option<&'a str> {
        self.document.find_waiver_reason(self.entry)
    }

    pub fn strikethrough_reason(self) -> Option<&'a str> {
        self.document.find_strikethrough_reason(self.entry)
    }

    pub fn state(self) -> TaskState {
        match self.waiver_reason() {
            _ if self.is_done() => TaskState::Done,
            Some(_) => TaskState::Waived,
            None => TaskState::Open,
        }
    }

    /// The source range of the checkbox, or of the position where a checkbox would be.
    pub fn span(self) -> Range<usize> {
        self.entry.span()
    }

    /// The task's text, with Unicode variants normalized to plain characters.
    pub fn text(self) -> &'a str {
        self.document.get_entry_text(self.entry)
    }

    /// The task's text for display, with its full-width punctuation and other Unicode variants preserved.
    pub fn raw_text(self) -> Cow<'a, str> {
        self.document.get_original_entry_text(self.entry)
    }

    pub fn block(self) -> Option<&'a Block> {
        self.document.get_entry_block(self.entry)
    }

    /// The task that this one is nested in.
    pub fn parent(self) -> Option<Self> {
        Some(Self { entry: self.document.checkboxes().get(self.entry.parent_index()?)?, ..self })
    }

    /// Yields this task and then each task that it is nested in, innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |task| task.parent())
    }

    /// Returns the number in the task's text, or else that of its Markdown list marker, or `None` if it has neither.
    pub fn number(self) -> Option<TaskNumber<'a>> {
        let source_text = self.document.source.slice(self.entry.extent());
        let after_bullet = source_text.trim_start_matches(['-', '*', '+', ' ', '\t']);
        TaskNumber::parse_prefix(self.text()).or_else(|| TaskNumber::parse_prefix(after_bullet))
    }

    /// The source text from the end of the checkbox to the end of its line.
    pub fn text_after_checkbox(self) -> &'a str {
        let (source, start) = (&self.document.source, self.span().end);
        source.slice(start..source.get_line_span(start).end)
    }

    /// Whether the task has Kiro's marker for an optional task: `[ ]* 3.`, `[ ] 3.1* ` or `[ ] 3. (Optional)`.
    pub fn is_marked_optional(self) -> bool {
        let strip_asterisk = |text: &'a str| text.strip_prefix('\\').unwrap_or(text).strip_prefix('*');
        let line = self.text_after_checkbox();
        if let Some(rest) = strip_asterisk(line) {
            // A second asterisk would make the first an emphasis delimiter.
            return rest.starts_with(|c: char| c == ' ' || c == '\t' || c.is_ascii_digit()) || !rest.contains('*');
        }
        let Some(task_text) = line.strip_prefix([' ', '\t']) else { return false };
        let after_number = task_text.trim_start().trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        strip_asterisk(after_number).is_some_and(|rest| rest.starts_with([' ', '\t']))
            || strip_prefix_ignoring_case(after_number.trim_start(), "(optional")
                .is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
    }
}

impl<'a> Tasks<'a> {
    pub(crate) fn from_document(document: &'a Document) -> Self {
        Self { document, entries_without_checkbox: OnceCell::new() }
    }

    /// Yields the tasks that have a checkbox, in source order.
    pub(crate) fn iter_with_checkbox(&self) -> impl Iterator<Item = Task<'a>> + use<'a> {
        let document = self.document;
        document.checkboxes().iter().map(move |entry| Task { document, entry })
    }

    /// Returns the innermost checkbox task that contains `offset`, or `None` if there is none.
    pub(crate) fn find_enclosing(&self, offset: usize) -> Option<Task<'a>> {
        let entry = self.document.checkboxes().get(self.document.find_enclosing_checkbox(offset)?)?;
        Some(Task { document: self.document, entry })
    }

    /// Returns the task that the text at `offset` belongs to: the enclosing task, or else the previous or next task
    /// under the same heading, or `None`. The result may be a numbered task with no checkbox.
    pub(crate) fn find_nearest(&self, offset: usize) -> Option<Task<'_>> {
        let document = self.document;
        let to_task = |entry| Task { document, entry };
        let (checkboxes_before, checkboxes_after) = split_at_offset(document.checkboxes(), offset);
        let numbered_entry_before = split_at_offset(self.entries_without_checkbox(), offset).0.last();
        if let Some(entry) = numbered_entry_before.filter(|entry| entry.extent().contains(&offset)) {
            return Some(to_task(entry));
        }
        if let Some(enclosing_task) = self.find_enclosing(offset) {
            return Some(enclosing_task);
        }
        let get_section_index =
            |offset: usize| document.headings().partition_point(|heading| heading.span().start <= offset);
        let previous_entry =
            checkboxes_before.last().into_iter().chain(numbered_entry_before).max_by_key(|entry| entry.extent().start);
        let mut adjacent_entries = previous_entry.into_iter().chain(checkboxes_after.first());
        adjacent_entries.find(|entry| get_section_index(entry.span().start) == get_section_index(offset)).map(to_task)
    }
}

/// The entries that begin at or before `offset`, and those that begin after it.
pub(super) fn split_at_offset(entries: &[ListEntry], offset: usize) -> (&[ListEntry], &[ListEntry]) {
    entries.split_at(entries.partition_point(|entry| entry.extent().start <= offset))
}

#[cfg(test)]
mod tests;
