//! Detects a checkbox at the start of a list item or a line.

use std::ops::Range;

use super::BodyParser;
use super::task_line::{CheckboxContent, TaskPrefix, may_be_numbered};
use crate::parse::markdown::list_entry::{CheckboxSyntax, measure_indent};
use crate::parse::markdown::{BlockKind, ListEntry};

/// The construct that the next text starts. A checkbox is recognized only at such a start.
#[derive(Debug, Clone)]
pub(crate) enum LineContext {
    /// A list item with this span. If several items start on one line, as in `- 3. Print`, the outermost.
    Item(Range<usize>),
    Heading,
    /// The first line of a paragraph, or any line of raw HTML.
    Paragraph,
    /// A continuation line of a paragraph, which may be only wrapped prose.
    WrappedLine,
    /// A line of an indented code block, which may be an over-indented task.
    IndentedLine,
}

impl BodyParser<'_> {
    /// Adds a task if a checkbox is at `offset`, where visible text starts. `is_link` is true if Markdown parses that
    /// text as a link.
    pub(super) fn detect_checkbox(&mut self, offset: usize, is_link: bool) {
        let Some(line_context) = self.line_context.take() else { return };
        if self.comment_start.is_some() {
            return;
        }
        match line_context {
            LineContext::Item(item_span) => self.detect_checkbox_in_item(item_span, offset, is_link),
            LineContext::Heading => {
                let is_plain_checkbox =
                    |line: &TaskPrefix| matches!(line.content, CheckboxContent::Blank | CheckboxContent::Checked);
                if let Some(line) = TaskPrefix::parse_lenient(self.source, offset).filter(is_plain_checkbox) {
                    self.add_task(&line, CheckboxSyntax::Irregular, offset..line.checkbox_span.end, false);
                }
            }
            _ => self.detect_checkbox_in_line(&line_context, offset),
        }
    }

    fn detect_checkbox_in_item(&mut self, item_span: Range<usize>, offset: usize, is_link: bool) {
        if let Some(line) = TaskPrefix::parse_in_list_item(self.source, offset, is_link) {
            self.add_task(&line, CheckboxSyntax::Regular, item_span, false);
        } else if let Some(line) = TaskPrefix::parse_lenient(self.source, offset).filter(|_| !self.is_escaped(offset)) {
            let is_ambiguous = line.content == CheckboxContent::Word;
            // "[P] = parallel" is a legend for the labels, not a task.
            if line.next_character != Some('=') && (is_ambiguous || line.next_character.is_some()) {
                self.add_task(&line, CheckboxSyntax::Irregular, item_span, is_ambiguous);
            }
        } else if may_be_numbered(self.slice_source(item_span.clone())) {
            let numbered_item = self.create_task(CheckboxSyntax::Irregular, offset..offset, item_span);
            self.body.numbered_items.push(numbered_item);
        }
    }

    fn detect_checkbox_in_line(&mut self, line_context: &LineContext, offset: usize) {
        let line = TaskPrefix::parse_lenient(self.source, offset)
            .filter(|line| line.next_character.is_some() && !self.is_escaped(offset));
        let Some(line) = line else {
            if matches!(line_context, LineContext::Paragraph)
                && self.list_stack.is_empty()
                && measure_indent(self.get_line_prefix(offset)) == 0
            {
                self.group_id += 1;
            }
            return;
        };
        let has_bullet = !line.bullet_span.is_empty();
        let is_plain_checkbox = matches!(line.content, CheckboxContent::Blank | CheckboxContent::Checked);
        let is_unambiguous = match line_context {
            LineContext::IndentedLine => has_bullet && is_plain_checkbox,
            _ if has_bullet => line.content != CheckboxContent::Word,
            // Prose about checkboxes can wrap just before one: "... is written as\n[ ] until it is done".
            LineContext::WrappedLine => {
                is_plain_checkbox && line.next_character.is_some_and(|c| c.is_uppercase() || c.is_numeric())
            }
            _ => is_plain_checkbox,
        };
        let follows_task =
            self.body.checkboxes.last().is_some_and(|last| last.block_index.get() == self.body.blocks.len());
        let may_be_task = match line_context {
            LineContext::IndentedLine => follows_task && has_bullet,
            _ => has_bullet || (follows_task && line.content != CheckboxContent::Word),
        };
        if is_unambiguous || may_be_task {
            self.close_block();
            self.add_task(&line, CheckboxSyntax::OutsideList, offset..line.checkbox_span.end, !is_unambiguous);
        }
    }

    /// Without a blank line after a table, Markdown parses a task such as `-[ ] Print` as another row.
    pub(super) fn detect_checkbox_in_row(&mut self, row_span: Range<usize>) {
        let is_task = |line: &TaskPrefix| {
            !line.bullet_span.is_empty() && matches!(line.content, CheckboxContent::Blank | CheckboxContent::Checked)
        };
        if !self.slice_source(row_span.clone()).contains('|')
            && let Some(line) = TaskPrefix::parse_lenient(self.source, row_span.start).filter(is_task)
        {
            self.add_task(&line, CheckboxSyntax::OutsideList, row_span, false);
        }
    }

    fn add_task(&mut self, line: &TaskPrefix, syntax: CheckboxSyntax, extent: Range<usize>, is_ambiguous: bool) {
        let empty_range = line.checkbox_span.start..line.checkbox_span.start;
        self.hidden_ranges =
            [line.bullet_span.clone(), if is_ambiguous { empty_range } else { line.checkbox_span.clone() }];
        let task = self.create_task(syntax, line.checkbox_span.clone(), extent);
        self.body.checkboxes.push(ListEntry {
            is_checked: line.content == CheckboxContent::Checked,
            is_ambiguous,
            ..task
        });
        if !self.is_block_open(BlockKind::Heading) {
            self.extend_block(line.bullet_span.start..line.checkbox_span.end);
        }
    }

    fn create_task(&self, syntax: CheckboxSyntax, checkbox_span: Range<usize>, extent: Range<usize>) -> ListEntry {
        let start = extent.end - self.slice_source(extent.clone()).trim_start().len();
        ListEntry {
            is_checked: false,
            syntax,
            checkbox_span: checkbox_span.into(),
            extent: (start..extent.end).into(),
            parent_index: None,
            block_index: self.body.blocks.len().into(),
            indent: measure_indent(self.get_line_prefix(start)),
            group_id: self.group_id.into(),
            is_ambiguous: false,
        }
    }

    /// Whether a backslash precedes `offset`, as in `\[ ]`, which is not a checkbox.
    fn is_escaped(&self, offset: usize) -> bool {
        self.slice_source(0..offset).ends_with('\\')
    }

    /// Returns the line that contains `offset`, up to `offset`. Only its indentation matters, so a very long line
    /// counts as unindented.
    fn get_line_prefix(&self, offset: usize) -> &str {
        let preceding_text = self.slice_source(self.source.floor_char_boundary(offset.saturating_sub(256))..offset);
        preceding_text.rsplit('\n').next().unwrap_or_default()
    }
}
