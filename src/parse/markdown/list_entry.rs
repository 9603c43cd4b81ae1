//! Task list entries: every checkbox that the author evidently intended, and their nesting.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use super::byte_range::{ByteRange, Offset};
use super::{Block, Document, ParsedBody};
use crate::base::util::unicode;

#[derive(Debug, Clone)]
pub struct ListEntry {
    pub is_checked: bool,
    pub(super) syntax: CheckboxSyntax,
    /// The source range of the checkbox, including its brackets.
    pub(super) checkbox_span: ByteRange,
    /// The source range from the bullet to the end of all nested content.
    pub(super) extent: ByteRange,
    pub(super) parent_index: Option<Offset>,
    pub(super) block_index: Offset,
    /// The column of the bullet.
    pub(super) indent: u8,
    /// Shared by tasks that have no heading or unindented prose between them.
    pub(super) group_id: Offset,
    /// Whether the entry is a task only if an unambiguous sibling is one.
    pub(super) is_ambiguous: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CheckboxSyntax {
    /// An ASCII checkbox at the start of a Markdown list item.
    Regular,
    /// Any other checkbox in a Markdown list item or in a heading.
    Irregular,
    /// A checkbox on a line that Markdown does not parse as a list item. Indentation determines its nested content.
    OutsideList,
}

/// A key that is equal for tasks that appear as one list: group id, parent index and indentation.
#[derive(PartialEq, Eq, Hash)]
pub struct SiblingGroupKey(Offset, Option<Offset>, u8);

/// Selects the checkboxes that [`Document::split_source_unchecked`] clears.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CheckboxFilter {
    All,
    /// Only ASCII checkboxes at the start of a list item. Recorded approvals may contain a digest computed this way.
    Regular,
}

impl ListEntry {
    /// Returns the source range of the checkbox.
    pub fn span(&self) -> Range<usize> {
        self.checkbox_span.to_range()
    }

    /// Returns the source range from the bullet to the end of all nested content.
    pub fn extent(&self) -> Range<usize> {
        self.extent.to_range()
    }

    /// Returns a copy that is nested in the entry at `parent_index`.
    pub fn with_parent(&self, parent_index: Option<usize>) -> Self {
        Self { parent_index: parent_index.map(Offset::from), ..self.clone() }
    }

    /// Returns the index of the enclosing entry, or `None` at the top level.
    pub fn parent_index(&self) -> Option<usize> {
        self.parent_index.map(Offset::get)
    }

    pub fn sibling_group_key(&self) -> SiblingGroupKey {
        SiblingGroupKey(self.group_id, self.parent_index, self.indent)
    }

    /// Whether `other` is nested in this entry. An `OutsideList` entry must also be indented deeper, although Markdown
    /// makes an unindented line part of the preceding list item.
    pub fn contains(&self, other: &Self) -> bool {
        other.extent.start < self.extent.end
            && (other.syntax != CheckboxSyntax::OutsideList || other.indent > self.indent)
    }
}

/// Returns the width of the leading whitespace and blockquote markers of `line`.
pub(super) fn measure_indent(line: &str) -> u8 {
    let indentation = line.chars().take_while(|&c| unicode::is_space(c) || c == '>').take(u8::MAX.into());
    indentation.fold(0, |width: u8, c| width.saturating_add(if c == '\t' { 4 } else { 1 }))
}

impl ParsedBody {
    /// Computes task nesting and removes ambiguous checkboxes that have no unambiguous sibling. Runs after parsing.
    pub(super) fn resolve_tasks(&mut self, source: &str) {
        self.extend_tasks_outside_lists(source);
        assign_parents(&mut self.checkboxes);
        if !self.checkboxes.iter().any(|entry| entry.is_ambiguous) {
            return;
        }
        let mut ambiguous_groups: HashSet<_> =
            self.checkboxes.iter().filter(|entry| entry.is_ambiguous).map(ListEntry::sibling_group_key).collect();
        for unambiguous_entry in self.checkboxes.iter().filter(|entry| !entry.is_ambiguous) {
            ambiguous_groups.remove(&unambiguous_entry.sibling_group_key());
        }
        self.checkboxes.retain(|entry| !ambiguous_groups.contains(&entry.sibling_group_key()));
        assign_parents(&mut self.checkboxes);
    }

    /// Extends each `OutsideList` task over the rest of its block and over the following lines that are indented
    /// deeper.
    fn extend_tasks_outside_lists(&mut self, source: &str) {
        let mut pending_entries =
            self.checkboxes.iter_mut().filter(|entry| entry.syntax == CheckboxSyntax::OutsideList).peekable();
        let mut open_entries: Vec<&mut ListEntry> = Vec::new();
        let mut line_start = 0;
        for line in source.split_inclusive('\n') {
            if open_entries.is_empty() && pending_entries.peek().is_none() {
                return;
            }
            let has_ended = |entry: &mut &mut ListEntry| {
                let block_end = self.blocks.get(entry.block_index.get()).map_or(0, |block| block.span().end);
                block_end <= line_start && measure_indent(line) <= entry.indent
            };
            while !line.trim().is_empty()
                && let Some(entry) = open_entries.pop_if(has_ended)
            {
                entry.extent.end = line_start.into();
            }
            line_start += line.len();
            while let Some(entry) = pending_entries.next_if(|entry| entry.extent.start.get() < line_start) {
                entry.extent.end = source.len().into();
                open_entries.push(entry);
            }
        }
    }
}

fn assign_parents(tasks: &mut [ListEntry]) {
    let mut ancestor_stack: Vec<usize> = Vec::new();
    for index in 0..tasks.len() {
        while ancestor_stack.pop_if(|ancestor_index| !tasks[*ancestor_index].contains(&tasks[index])).is_some() {}
        tasks[index].parent_index = ancestor_stack.last().map(|&ancestor_index| ancestor_index.into());
        ancestor_stack.push(index);
    }
}

impl Document {
    pub fn get_entry_block(&self, entry: &ListEntry) -> Option<&Block> {
        self.blocks().get(entry.block_index.get())
    }

    pub fn get_entry_text(&self, entry: &ListEntry) -> &str {
        let text = self.get_entry_block(entry).map_or("", |block| self.get_block_text(block).trim());
        // An ambiguous checkbox is in the rendered text, because it was not yet known to be a checkbox.
        match text.split_once([']', '】', '〕']) {
            Some((_, after_checkbox)) if entry.is_ambiguous => after_checkbox.trim_start(),
            _ => text,
        }
    }

    /// Returns the text of `entry` for display, with full-width punctuation and other Unicode variants restored.
    pub fn get_original_entry_text(&self, entry: &ListEntry) -> Cow<'_, str> {
        let text = self.get_entry_text(entry);
        let Some(block) = self.get_entry_block(entry) else { return text.into() };
        self.restore_original_text(block, self.get_block_text(block).trim_end().len() - text.len(), text)
    }

    /// Returns the index of the innermost checkbox entry that contains `offset`, or `None` if none does.
    pub fn find_enclosing_checkbox(&self, offset: usize) -> Option<usize> {
        let tasks = self.checkboxes();
        let last_index = tasks.partition_point(|entry| entry.extent.start.get() <= offset).checked_sub(1);
        std::iter::successors(last_index, |&index| tasks.get(index)?.parent_index())
            .find(|&index| tasks.get(index).is_some_and(|entry| offset < entry.extent.end.get()))
    }

    /// Returns the source as segments, with the checkboxes that `filter` selects cleared. Recorded approvals contain a
    /// digest of this text.
    pub fn split_source_unchecked(&self, filter: CheckboxFilter) -> impl Iterator<Item = &str> {
        let list_cleared_entries = move || {
            self.checkboxes()
                .iter()
                .filter(move |entry| filter == CheckboxFilter::All || entry.syntax == CheckboxSyntax::Regular)
        };
        let segment_starts = std::iter::once(0).chain(list_cleared_entries().map(|entry| entry.span().end));
        let segment_ends =
            list_cleared_entries().map(|entry| (entry.span().start, "[ ]")).chain([(self.source.text().len(), "")]);
        segment_starts
            .zip(segment_ends)
            .flat_map(|(start, (end, empty_checkbox))| [self.source.slice(start..end), empty_checkbox])
    }
}
