//! Builds a document's body in a single pass over pulldown-cmark's events.

mod chunking;
mod html;
mod task_line;
mod tasks;
mod verbatim;

use std::num::NonZeroU32;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Tag, TagEnd};

pub(crate) use self::task_line::is_unchecked_task_line;
use self::tasks::LineContext;
use super::{Block, BlockKind, CodeFence, Heading, Link, ParsedBody, TextRun};
use crate::base::diagnostic::ReadError;
use crate::base::util::unicode;

const MAX_DEPTH: usize = 200;
/// Limits memory usage: a `Heading` is far larger than the shortest heading line.
const MAX_HEADING_COUNT: usize = 500_000;

/// Parses `source` from offset `start`, where its front matter ends.
pub(crate) fn parse_body(source: &str, start: usize) -> Result<ParsedBody, ReadError> {
    let run_parser = || {
        let mut parser = BodyParser { source, ..BodyParser::default() };
        parser.body.rendered.reserve(source.len());
        parser.body.runs.reserve(source.len() / 24);
        chunking::for_each_event(source, start, |event, span| {
            parser.handle_event(event, span);
            parser.ensure_within_limits()
        })?;
        Ok(parser.finish())
    };
    // A panic in the parser must fail only this file, not the evaluation of every item.
    std::panic::catch_unwind(run_parser)
        .unwrap_or_else(|_| Err(ReadError::Other("the Markdown parser failed on this file".into())))
}

#[derive(Default)]
struct BodyParser<'a> {
    source: &'a str,
    body: ParsedBody,
    /// The block that text is being added to.
    open_block: Option<Block>,
    depth: usize,
    html_depth: usize,
    blockquote_depth: usize,
    /// Text inside an image is alt text, which is not rendered.
    image_depth: usize,
    strikethrough_depth: usize,
    /// The open `<del>`, `<s>` or `<strike>` element.
    html_strike: Option<HtmlStrikeScope>,
    line_context: Option<LineContext>,
    /// The source ranges of the bullet and the checkbox of the latest task, which are excluded from its text.
    hidden_ranges: [Range<usize>; 2],
    /// Incremented at each heading or unindented paragraph, which separates two task lists.
    group_id: usize,
    cell_start: usize,
    open_code_block: Option<OpenCodeBlock>,
    /// The offset at which raw HTML opened a comment, which hides everything until raw HTML closes it.
    comment_start: Option<usize>,
    /// For each open list, the number of its latest item, or `None` if the list is unordered.
    list_stack: Vec<Option<u32>>,
    /// The number of the current list item, until its first block is added.
    pending_list_number: Option<NonZeroU32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum HtmlStrikeScope {
    /// The element ends with its block at the latest.
    Inline,
    Block,
}

enum OpenCodeBlock {
    Indented,
    Fenced {
        language: String,
        /// The source offset at which the last text event ended. Only a closing fence can follow.
        text_end: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TextStyle {
    Prose,
    InlineCode,
    /// Kept verbatim, for the diagram parser.
    CodeBlock,
}

impl BodyParser<'_> {
    fn ensure_within_limits(&self) -> Result<(), ReadError> {
        if self.depth + self.html_depth > MAX_DEPTH {
            return Err(ReadError::TooDeep(MAX_DEPTH));
        }
        if self.body.headings.len() > MAX_HEADING_COUNT {
            return Err(ReadError::Other(format!("file has more than {MAX_HEADING_COUNT} headings")));
        }
        Ok(())
    }

    fn finish(mut self) -> ParsedBody {
        self.end_last_comment();
        let mut body = self.body;
        body.resolve_tasks(self.source);
        // Outside a code block, a tab is rendered as a space.
        if body.rendered.contains('\t') {
            for block in body.blocks.iter().filter(|block| block.kind != BlockKind::Code) {
                if let Some(detabbed_text) =
                    body.rendered.get(block.text_range.to_range()).map(|text| text.replace('\t', " "))
                {
                    body.rendered.replace_range(block.text_range.to_range(), &detabbed_text);
                }
            }
        }
        body.shrink_if_large();
        body
    }

    fn handle_event(&mut self, event: Event<'_>, span: Range<usize>) {
        match event {
            Event::Start(tag) => {
                self.depth += 1;
                self.handle_start_tag(tag, span);
            }
            Event::End(tag) => {
                self.depth = self.depth.saturating_sub(1);
                self.handle_end_tag(tag, span);
            }
            Event::Text(text) => self.handle_text(&text, span),
            Event::Code(code) => {
                self.line_context = None;
                self.push_text(&code, span, TextStyle::InlineCode);
            }
            Event::SoftBreak | Event::HardBreak => {
                self.push_line_break(span);
                if self.is_block_open(BlockKind::Prose) {
                    self.line_context = Some(LineContext::WrappedLine);
                }
            }
            Event::InlineHtml(_) => self.handle_inline_html(span),
            Event::Rule => self.close_block(),
            _ => {}
        }
    }

    fn handle_text(&mut self, text: &str, span: Range<usize>) {
        match &mut self.open_code_block {
            Some(OpenCodeBlock::Fenced { text_end, .. }) => {
                *text_end = span.end;
                self.push_text(text, span, TextStyle::CodeBlock);
            }
            Some(OpenCodeBlock::Indented) => self.handle_indented_code(text, span),
            None if self.line_context.is_some() => {
                let indent_length = text.len() - text.trim_start_matches(unicode::is_space).len();
                if indent_length < text.len() {
                    self.detect_checkbox(span.start + indent_length, false);
                    self.push_prose(
                        text.split_at(indent_length).1,
                        (span.start + indent_length).min(span.end)..span.end,
                    );
                }
            }
            None => self.push_prose(text, span),
        }
    }

    fn handle_start_tag(&mut self, tag: Tag<'_>, span: Range<usize>) {
        match tag {
            Tag::Emphasis => self.handle_emphasis_delimiter(&span, span.start..span.start + 1),
            Tag::Strong => self.handle_emphasis_delimiter(&span, span.start..span.start + 2),
            // A task that is struck through is canceled.
            Tag::Strikethrough => {
                self.line_context = None;
                self.strikethrough_depth += 1;
            }
            Tag::Link { link_type, dest_url, .. } => {
                self.detect_checkbox(span.start, true);
                self.extend_block(span.clone());
                if link_type != LinkType::Email {
                    self.add_link(&dest_url, span);
                }
            }
            Tag::Image { dest_url, .. } => {
                self.line_context = None;
                self.extend_block(span.clone()).has_image = true;
                self.image_depth += 1;
                self.add_link(&dest_url, span);
            }
            Tag::List(first_number) => {
                self.close_block();
                self.list_stack.push(first_number.map(|_| 0));
            }
            Tag::Item => self.begin_item(span),
            Tag::Paragraph => {
                self.close_block();
                self.line_context.get_or_insert(LineContext::Paragraph);
            }
            Tag::Heading { .. } => {
                self.group_id += usize::from(self.list_stack.is_empty());
                self.line_context.get_or_insert(LineContext::Heading);
                self.begin_block(BlockKind::Heading, span);
            }
            Tag::TableHead => self.begin_block(BlockKind::TableHeader, span),
            Tag::TableRow => {
                self.begin_block(BlockKind::TableRow, span.clone());
                self.detect_checkbox_in_row(span);
            }
            Tag::TableCell => self.cell_start = self.body.rendered.len(),
            Tag::CodeBlock(kind) => self.begin_code_block(kind, span),
            Tag::HtmlBlock => self.handle_html_block(span),
            Tag::BlockQuote(_) => {
                self.close_block();
                self.line_context = None;
                self.blockquote_depth += 1;
            }
            _ => self.close_block(),
        }
    }

    fn handle_end_tag(&mut self, tag: TagEnd, span: Range<usize>) {
        match tag {
            TagEnd::Emphasis => self.handle_emphasis_delimiter(&span, span.end - 1..span.end),
            TagEnd::Strong => self.handle_emphasis_delimiter(&span, span.end - 2..span.end),
            TagEnd::Link => {}
            TagEnd::Strikethrough => self.strikethrough_depth = self.strikethrough_depth.saturating_sub(1),
            TagEnd::Image => self.image_depth = self.image_depth.saturating_sub(1),
            TagEnd::TableCell => {
                if self.body.rendered.len() == self.cell_start {
                    self.add_blank(span);
                }
                self.body.rendered.push_str(" | ");
            }
            block_tag => self.end_block(block_tag, span),
        }
    }

    fn end_block(&mut self, tag: TagEnd, span: Range<usize>) {
        match tag {
            TagEnd::List(_) => {
                self.list_stack.pop();
                self.pending_list_number = None;
            }
            TagEnd::Heading(level) if self.blockquote_depth == 0 && self.comment_start.is_none() => {
                let title = self.body.rendered.get(self.get_open_text_range()).unwrap_or_default();
                let heading = Heading::new(level, title, span, self.body.blocks.len(), &self.body.headings);
                self.body.headings.push(heading);
            }
            TagEnd::CodeBlock => self.end_code_block(span),
            TagEnd::BlockQuote(_) => self.blockquote_depth = self.blockquote_depth.saturating_sub(1),
            _ => {}
        }
        self.line_context = None;
        self.close_block();
    }

    fn begin_item(&mut self, span: Range<usize>) {
        self.close_block();
        let is_on_same_line =
            |outer_item: &Range<usize>| !self.slice_source(outer_item.start..span.start).trim_start().contains('\n');
        if !matches!(&self.line_context, Some(LineContext::Item(outer_item)) if is_on_same_line(outer_item)) {
            self.line_context = Some(LineContext::Item(span.clone()));
        }
        let item_text = self.slice_source(span).trim_start();
        let source_number: u32 =
            item_text.split(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse().ok()).unwrap_or(0);
        let Some((last_number, outer_lists)) = self.list_stack.split_last_mut() else { return };
        // Citations use the number in the source, unless every item repeats the same number.
        *last_number = last_number.map(|previous| source_number.max(previous.saturating_add(1)));
        let is_outermost = outer_lists.iter().all(Option::is_none);
        self.pending_list_number = last_number.filter(|_| is_outermost).and_then(NonZeroU32::new);
    }

    fn begin_code_block(&mut self, kind: CodeBlockKind<'_>, span: Range<usize>) {
        let line_context = self.line_context.take();
        self.open_code_block = Some(match kind {
            CodeBlockKind::Indented => OpenCodeBlock::Indented,
            CodeBlockKind::Fenced(info) => OpenCodeBlock::Fenced {
                language: info.split_whitespace().next().unwrap_or_default().to_owned(),
                text_end: span.start + self.slice_source(span.clone()).find('\n').unwrap_or(span.len()),
            },
        });
        if matches!(self.open_code_block, Some(OpenCodeBlock::Fenced { .. })) {
            return self.begin_block(BlockKind::Code, span);
        }
        self.close_block();
        // Five spaces after a bullet make the rest of the line a code block, including the checkbox.
        if let Some(LineContext::Item(item_span)) = line_context {
            self.line_context = Some(LineContext::Paragraph);
            self.detect_checkbox(item_span.start, false);
        }
        if self.open_block.is_none() {
            // Indented code may end early, at a task, so the block is extended line by line.
            self.begin_block(BlockKind::Code, span.start..span.start);
        }
    }

    fn end_code_block(&mut self, span: Range<usize>) {
        if let Some(OpenCodeBlock::Fenced { language, text_end }) = self.open_code_block.take()
            && self.comment_start.is_none()
        {
            let is_closed = self.slice_source(text_end..span.end).contains(['`', '~']);
            self.body.fences.push(CodeFence { language, span, is_closed, code_range: self.get_open_text_range() });
        }
    }

    /// Keeps the delimiter as text if it is part of a path. Markdown parses the underscores of `src/__init__.py` and
    /// the asterisks of `a/*/b/*/c` as emphasis.
    fn handle_emphasis_delimiter(&mut self, emphasis_span: &Range<usize>, delimiter_span: Range<usize>) {
        let (before, after) =
            (self.slice_source(0..emphasis_span.start), self.slice_source(emphasis_span.end..self.source.len()));
        let emphasis_text = self.slice_source(emphasis_span.clone());
        let is_in_path = if emphasis_text.starts_with('_') {
            let has_extension = after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
            (before.ends_with('/') || after.starts_with('/') || has_extension) && !emphasis_text.contains([' ', '\n'])
        } else {
            before.ends_with('/') && emphasis_text.trim_start_matches('*').starts_with(['/', '.'])
        };
        // Headings are excluded, because an anchor is generated from the text that GitHub renders.
        if is_in_path && !self.is_block_open(BlockKind::Heading) {
            self.line_context = None;
            let source = self.source;
            self.push_text(source.get(delimiter_span.clone()).unwrap_or_default(), delimiter_span, TextStyle::Prose);
        }
    }

    fn add_link(&mut self, target: &str, span: Range<usize>) {
        if self.comment_start.is_none() {
            self.body.links.push(self.create_link(target, span));
        }
    }

    fn create_link(&self, target: &str, span: Range<usize>) -> Link {
        let rendered_offset = self.body.rendered.len().into();
        Link { target: target.into(), span: span.into(), rendered_offset, is_struck: self.is_struck() }
    }

    fn is_struck(&self) -> bool {
        self.strikethrough_depth > 0 || self.html_strike.is_some()
    }

    /// Appends a line ending inside a block, which is rendered as a space.
    fn push_line_break(&mut self, span: Range<usize>) {
        self.body.line_break_offsets.push(self.body.rendered.len().into());
        self.push_text(" ", span, TextStyle::Prose);
    }

    /// Appends `text`, omitting any part that is a task's bullet or checkbox.
    fn push_prose(&mut self, text: &str, span: Range<usize>) {
        let mut start = span.start;
        for hidden_range in self.hidden_ranges.clone() {
            if start < hidden_range.end && hidden_range.start < span.end {
                let visible_text = text.get(start - span.start..hidden_range.start.saturating_sub(span.start));
                self.push_text(visible_text.unwrap_or_default(), start..span.end, TextStyle::Prose);
                start = hidden_range.end.min(span.end);
            }
        }
        self.push_text(text.get(start - span.start..).unwrap_or_default(), start..span.end, TextStyle::Prose);
    }

    fn push_text(&mut self, text: &str, span: Range<usize>, style: TextStyle) {
        let source_offset = span.start.into();
        self.extend_block(span);
        if text.is_empty() || self.image_depth > 0 || self.comment_start.is_some() {
            return;
        }
        let rendered_offset = self.body.rendered.len().into();
        self.body.runs.push(TextRun {
            rendered_offset,
            source_offset,
            is_code: style != TextStyle::Prose,
            is_struck: self.is_struck(),
        });
        match style {
            TextStyle::CodeBlock => self.body.rendered.push_str(text),
            TextStyle::Prose | TextStyle::InlineCode => self.body.push_normalized(text),
        }
    }

    /// Counts an empty cell, or a tag that renders as nothing.
    fn add_blank(&mut self, span: Range<usize>) {
        let block = self.extend_block(span);
        block.blank_count = block.blank_count.saturating_add(1);
    }

    /// Extends the open block over `span` and returns it. Begins a prose block if none is open.
    fn extend_block(&mut self, span: Range<usize>) -> &mut Block {
        let rendered_offset = self.body.rendered.len();
        let block =
            self.open_block.get_or_insert_with(|| create_block(BlockKind::Prose, span.clone(), rendered_offset));
        block.span.end = block.span.end.max(span.end.into());
        block
    }

    fn begin_block(&mut self, kind: BlockKind, span: Range<usize>) {
        self.close_block();
        self.open_block = Some(create_block(kind, span, self.body.rendered.len()));
    }

    fn close_block(&mut self) {
        let text = self.get_open_text_range().into();
        if let Some(block) = self.open_block.take() {
            self.html_strike.take_if(|strike| *strike == HtmlStrikeScope::Inline);
            self.body.blocks.push(Block { text_range: text, list_number: self.pending_list_number.take(), ..block });
        }
    }

    fn is_block_open(&self, kind: BlockKind) -> bool {
        self.open_block.as_ref().is_some_and(|block| block.kind == kind)
    }

    /// Returns the range of the open block in the rendered text.
    fn get_open_text_range(&self) -> Range<usize> {
        let end = self.body.rendered.len();
        self.open_block.as_ref().map_or(end, |block| block.text_range.start.get())..end
    }

    fn slice_source(&self, span: Range<usize>) -> &str {
        self.source.get(span).unwrap_or_default()
    }
}

fn create_block(kind: BlockKind, span: Range<usize>, rendered_offset: usize) -> Block {
    Block {
        kind,
        span: span.into(),
        text_range: (rendered_offset..rendered_offset).into(),
        list_number: None,
        blank_count: 0,
        has_image: false,
    }
}
