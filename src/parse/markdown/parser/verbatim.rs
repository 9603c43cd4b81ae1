//! Handles text that Markdown does not parse: raw HTML and indented code. Both can contain tasks.

use std::ops::Range;

use super::html::{self, HtmlToken};
use super::task_line::TaskPrefix;
use super::tasks::LineContext;
use super::{BodyParser, HtmlStrikeScope, TextStyle};
use crate::base::util::unicode;
use crate::parse::markdown::{BlockKind, UnclosedComment};

impl BodyParser<'_> {
    pub(super) fn handle_html_block(&mut self, span: Range<usize>) {
        self.close_block();
        self.line_context.get_or_insert(LineContext::Paragraph);
        let has_only_labels = self.handle_html(span, true);
        self.line_context = None;
        if let Some(block) = self.open_block.as_mut().filter(|block| has_only_labels && !block.has_image) {
            block.kind = BlockKind::Label;
        }
    }

    pub(super) fn handle_inline_html(&mut self, span: Range<usize>) {
        // A checkbox may still follow an anchor or a comment.
        let line_context = self.line_context.take();
        self.handle_html(span, false);
        self.line_context = line_context;
    }

    /// Processes the HTML in `span`. Returns whether it has labels, such as a `<summary>`, and no other visible text.
    fn handle_html(&mut self, span: Range<usize>, is_block: bool) -> bool {
        let (mut in_label, mut has_label, mut has_other_text) = (false, false, false);
        let mut in_code = false;
        let source = self.source;
        let starts_in_comment = self.comment_start.is_some();
        let list_tokens = || html::tokenize(source.get(span.clone()).unwrap_or_default(), starts_in_comment);
        // A `<pre>` that is never closed must not hide the tasks after it.
        let code_end_tags = list_tokens().filter(|(_, token)| matches!(token, HtmlToken::Code { is_start: false }));
        let last_code_end = code_end_tags.last().map(|(offset, _)| offset);
        for (offset, token) in list_tokens() {
            let source_offset = span.start + offset;
            match token {
                HtmlToken::Text(text) => {
                    has_other_text |= !in_label && !text.trim().is_empty();
                    self.push_html_text(text, source_offset, is_block && !in_code);
                }
                HtmlToken::CommentStart => self.comment_start = Some(source_offset),
                HtmlToken::CommentEnd => self.end_comment(source_offset),
                HtmlToken::Label { is_start } => {
                    (in_label, has_label) = (is_start, true);
                    self.push_html_separator(source_offset, is_block);
                }
                HtmlToken::WordSeparator => self.push_html_separator(source_offset, is_block),
                HtmlToken::ContainerStart => self.html_depth += 1,
                HtmlToken::ContainerEnd => {
                    self.html_depth = self.html_depth.saturating_sub(1);
                    self.push_html_separator(source_offset, is_block);
                }
                HtmlToken::Code { is_start } => {
                    in_code = is_start && last_code_end.is_some_and(|end| offset < end);
                    self.add_blank(source_offset..source_offset + 1);
                }
                HtmlToken::Strike { is_start } => {
                    self.add_blank(source_offset..source_offset + 1);
                    let is_open =
                        is_start && html::is_strike_closed(self.slice_source(source_offset + 1..source.len()));
                    self.html_strike =
                        is_open.then_some(if is_block { HtmlStrikeScope::Block } else { HtmlStrikeScope::Inline });
                }
                HtmlToken::Anchor(target) => {
                    self.add_blank(source_offset..source_offset + 1);
                    self.add_html_link(target, source_offset);
                }
                HtmlToken::Image(target) => {
                    self.extend_block(source_offset..source_offset + 1).has_image = true;
                    self.add_html_link(target, source_offset);
                }
                HtmlToken::OtherTag => self.add_blank(source_offset..source_offset + 1),
            }
        }
        if let Some(block) = &mut self.open_block {
            block.span.end = block.span.end.max(span.end.into());
        }
        has_label && !has_other_text
    }

    fn add_html_link(&mut self, target: Option<&str>, offset: usize) {
        if let Some(target) = target {
            self.body.html_links.push(self.create_link(target, offset..offset + 1));
        }
    }

    fn push_html_separator(&mut self, offset: usize, is_block: bool) {
        self.push_text(" ", offset..offset + 1, TextStyle::Prose);
        if is_block {
            self.line_context = Some(LineContext::Paragraph);
        }
    }

    fn push_html_text(&mut self, text: &str, mut offset: usize, may_contain_tasks: bool) {
        for terminated_line in text.split_inclusive('\n') {
            let line = terminated_line.trim_end_matches('\n');
            let content = html::strip_indentation(line);
            if may_contain_tasks && !content.is_empty() {
                self.detect_checkbox(offset + line.len() - content.len(), false);
            }
            self.push_prose(&html::decode_space_entities(line), offset..offset + line.len());
            offset += terminated_line.len();
            if line.len() < terminated_line.len() {
                self.push_line_break(offset - 1..offset);
                self.line_context = may_contain_tasks.then_some(LineContext::Paragraph);
            }
        }
    }

    /// Appends `text` as code until a line is detected as a task. The text from that line on is prose.
    pub(super) fn handle_indented_code(&mut self, text: &str, span: Range<usize>) {
        let mut offset = span.start;
        for line in text.split_inclusive('\n') {
            let content = line.trim_start_matches(unicode::is_space);
            self.line_context = Some(LineContext::IndentedLine);
            self.detect_checkbox(offset + line.len() - content.len(), false);
            if self.is_block_open(BlockKind::Code) {
                self.push_text(line, offset..offset + line.len(), TextStyle::CodeBlock);
            } else {
                self.push_html_text(line, offset, false);
            }
            offset += line.len();
        }
    }

    /// Ends the open comment at offset `end`. A comment that lacks its `-->` extends to the end of the next comment, or
    /// to an arrow such as `A --> B`, and is reported if it hides a task.
    fn end_comment(&mut self, end: usize) {
        let Some(start) = self.comment_start.take() else { return };
        let inside = self.slice_source(start + "<!--".len()..end);
        let after_end = self.slice_source(end + "-->".len()..self.source.len()).trim_start_matches(' ');
        let ends_at_arrow = after_end.starts_with(|c: char| c.is_alphanumeric() || "|[>".contains(c));
        let before_next_comment = inside.split_once("<!--").map(|(hidden_text, _)| hidden_text);
        let Some(hidden_text) = before_next_comment.or(ends_at_arrow.then_some(inside)) else { return };
        let is_task = |line: &str| TaskPrefix::parse_lenient(line, 0).is_some_and(|task| !task.bullet_span.is_empty());
        if hidden_text.lines().skip(1).any(is_task) {
            self.body.unclosed_comments.push(UnclosedComment { span: start..end });
        }
    }

    /// Reports a comment that is still open at the end of the file, if it hides text after its first line.
    pub(super) fn end_last_comment(&mut self) {
        let Some(start) = self.comment_start else { return };
        let rest = self.slice_source(start..self.source.len());
        if rest.lines().skip(1).any(|line| !line.trim().is_empty()) {
            self.body.unclosed_comments.push(UnclosedComment { span: start..self.source.len() });
        }
    }
}
