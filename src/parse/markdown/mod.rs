//! A Markdown file as GitHub renders it, with byte spans into its source.

mod block;
mod byte_range;
mod front_matter;
mod heading;
mod heading_key;
mod language_detection;
mod list_entry;
mod parser;
mod phrase_matcher;
mod placeholder;
mod regex_search;
mod source_map;
mod waiver;

use std::ops::Range;
use std::sync::OnceLock;

pub(crate) use block::{Block, BlockFingerprint, BlockKind};
pub(crate) use front_matter::{FrontMatter, FrontMatterField};
pub(crate) use heading::{Heading, SectionName};
pub(crate) use list_entry::{CheckboxFilter, ListEntry, SiblingGroupKey};
pub(crate) use parser::is_unchecked_task_line;
pub(crate) use phrase_matcher::{Phrase, PhraseMatch, is_unspaced_script};
pub(crate) use pulldown_cmark::HeadingLevel;

use self::byte_range::{ByteRange, Offset};
use self::source_map::CharacterReplacement;
use crate::base::diagnostic::{MIB, ReadError, SourceText};

pub(crate) const MAX_BYTES: u64 = 8 * MIB;

#[derive(Debug)]
pub struct Document {
    pub source: SourceText,
    front_matter_span: front_matter::FrontMatterSpan,
    body: ParsedBody,
    text_with_newlines: OnceLock<String>,
}

/// The data collected in one parser pass over the Markdown after the front matter.
#[derive(Debug, Default)]
struct ParsedBody {
    /// The visible text of all blocks, concatenated, with Unicode variants normalized.
    rendered: String,
    runs: Vec<TextRun>,
    /// The offsets of the spaces in `rendered` that represent a source line ending.
    line_break_offsets: Vec<Offset>,
    replacements: Vec<CharacterReplacement>,
    blocks: Vec<Block>,
    headings: Vec<Heading>,
    /// The list entries that have a checkbox.
    checkboxes: Vec<ListEntry>,
    /// The list items without a checkbox that may begin with a number.
    numbered_items: Vec<ListEntry>,
    fences: Vec<CodeFence>,
    links: Vec<Link>,
    /// The `href` and `src` attributes of raw HTML.
    html_links: Vec<Link>,
    unclosed_comments: Vec<UnclosedComment>,
}

/// Maps a contiguous range of the rendered text to its source offset and style.
#[derive(Debug)]
struct TextRun {
    rendered_offset: Offset,
    source_offset: Offset,
    is_code: bool,
    is_struck: bool,
}

#[derive(Debug)]
pub struct CodeFence {
    /// The first word after the opening fence.
    pub language: String,
    pub span: Range<usize>,
    pub is_closed: bool,
    code_range: Range<usize>,
}

/// A link or an image.
#[derive(Debug)]
pub struct Link {
    pub target: Box<str>,
    span: ByteRange,
    /// The start offset of the link in the rendered text.
    rendered_offset: Offset,
    is_struck: bool,
}

/// An HTML comment that lacks its `-->` and therefore hides text.
#[derive(Debug)]
pub struct UnclosedComment {
    /// The source range from the `<!--` to the end of the hidden text.
    pub span: Range<usize>,
}

impl Link {
    pub fn span(&self) -> Range<usize> {
        self.span.to_range()
    }
}

impl ParsedBody {
    /// Releases spare capacity for a large file, because a `Vec` that grew by doubling can be twice the needed size.
    fn shrink_if_large(&mut self) {
        if self.blocks.len() + self.runs.len() > 100_000 {
            self.runs.shrink_to_fit();
            self.blocks.shrink_to_fit();
            self.checkboxes.shrink_to_fit();
            self.numbered_items.shrink_to_fit();
            self.headings.shrink_to_fit();
        }
    }
}

impl Document {
    pub fn parse(source: SourceText) -> Result<Self, ReadError> {
        let front_matter_span = front_matter::locate_front_matter(source.text());
        let body = parser::parse_body(source.text(), front_matter_span.body_start())?;
        Ok(Self { source, front_matter_span, body, text_with_newlines: OnceLock::new() })
    }

    /// Returns the approximate memory usage of the document, in bytes.
    pub fn memory_bytes(&self) -> usize {
        let body = &self.body;
        let vector_sizes = [
            size_of_val(body.runs.as_slice()),
            size_of_val(body.blocks.as_slice()),
            size_of_val(body.checkboxes.as_slice()),
            size_of_val(body.numbered_items.as_slice()),
            size_of_val(body.replacements.as_slice()),
            size_of_val(body.fences.as_slice()),
            // Doubled, because each element also owns a heap-allocated string.
            2 * size_of_val(body.headings.as_slice()),
            2 * size_of_val(body.links.as_slice()),
            2 * size_of_val(body.html_links.as_slice()),
        ];
        self.source.text().len() + body.rendered.len() + vector_sizes.iter().sum::<usize>()
    }

    pub fn unclosed_comments(&self) -> &[UnclosedComment] {
        &self.body.unclosed_comments
    }

    pub fn blocks(&self) -> &[Block] {
        &self.body.blocks
    }

    /// Returns the blocks that start within `source_range`.
    pub fn get_blocks_in_range(&self, source_range: Range<usize>) -> &[Block] {
        let count_blocks_before = |offset: usize| self.blocks().partition_point(|block| block.span().start < offset);
        self.blocks()
            .get(count_blocks_before(source_range.start)..count_blocks_before(source_range.end))
            .unwrap_or_default()
    }

    pub fn headings(&self) -> &[Heading] {
        &self.body.headings
    }

    /// Returns the list entries that have a checkbox, which `spec` parses as tasks.
    pub fn checkboxes(&self) -> &[ListEntry] {
        &self.body.checkboxes
    }

    /// Returns the list items without a checkbox that may begin with a number. Their `parent` is not computed.
    pub fn numbered_items(&self) -> &[ListEntry] {
        &self.body.numbered_items
    }

    pub fn fences(&self) -> &[CodeFence] {
        &self.body.fences
    }

    pub fn links(&self) -> &[Link] {
        &self.body.links
    }

    /// Returns the targets of the links and images that start in `text_range` of the text of `block` and are not struck
    /// through.
    pub fn get_link_targets(&self, block: &Block, text_range: Range<usize>) -> Vec<String> {
        let start = block.text_range.start.get() + text_range.start;
        // An image has no text, so one at the end of the block starts at the end of `text_range`.
        let end = block.text_range.start.get()
            + text_range.end
            + usize::from(text_range.end == self.get_block_text(block).len());
        let mut targets = Vec::new();
        for links in [&self.body.links, &self.body.html_links] {
            let first_index = links
                .partition_point(|link| link.span().start < block.span().start || link.rendered_offset.get() < start);
            let links_in_range = links[first_index..]
                .iter()
                .take_while(|link| link.span().start < block.span().end && link.rendered_offset.get() < end);
            targets.extend(links_in_range.filter(|link| !link.is_struck).map(|link| link.target.to_string()));
        }
        targets
    }

    /// Returns the rendered text of `block`, with line breaks as spaces.
    pub fn get_block_text(&self, block: &Block) -> &str {
        self.slice_rendered(block.text_range.to_range())
    }

    /// Returns [`Self::get_block_text`] with a newline wherever the source has a line ending. The length is the same.
    pub fn get_text_with_newlines(&self, block: &Block) -> &str {
        let insert_newlines = || {
            let mut bytes = self.body.rendered.clone().into_bytes();
            for offset in &self.body.line_break_offsets {
                if let Some(byte @ b' ') = bytes.get_mut(offset.get()) {
                    *byte = b'\n';
                }
            }
            String::from_utf8(bytes).unwrap_or_default()
        };
        self.text_with_newlines.get_or_init(insert_newlines).get(block.text_range.to_range()).unwrap_or_default()
    }

    pub fn get_fence_code(&self, fence: &CodeFence) -> &str {
        self.slice_rendered(fence.code_range.clone())
    }

    /// Returns the source offset of byte `index` of the text of `block`.
    pub fn get_source_offset(&self, block: &Block, index: usize) -> usize {
        let rendered_offset = block.text_range.start.get() + index;
        let Some(run) = self.find_run_at(rendered_offset) else { return block.span().start };
        let run_prefix = run.rendered_offset.get()..rendered_offset;
        let offset = run.source_offset.get() + run_prefix.len() + self.body.count_removed_bytes(run_prefix);
        offset.min(block.span().end.saturating_sub(1))
    }

    /// Whether byte `index` of a block's text is in a code span or a code block.
    pub fn is_code(&self, block: &Block, index: usize) -> bool {
        self.find_run_at(block.text_range.start.get() + index).is_some_and(|run| run.is_code)
    }

    /// Whether byte `index` of the text of `block` starts a phrase: no word directly precedes it, or it starts a
    /// `TextRun`.
    pub fn is_phrase_start(&self, block: &Block, index: usize) -> bool {
        let offset = block.text_range.start.get() + index;
        !self.slice_rendered(block.text_range.start.get()..offset).trim_end().ends_with(char::is_alphanumeric)
            || self.find_run_at(offset).is_some_and(|run| run.rendered_offset.get() == offset)
    }

    /// Whether byte `index` of a block's text is struck through.
    pub fn is_struck(&self, block: &Block, index: usize) -> bool {
        self.find_run_at(block.text_range.start.get() + index).is_some_and(|run| run.is_struck)
    }

    /// Returns `text_range` of the text of `block`, without the characters that are struck through.
    pub fn get_unstruck_text(&self, block: &Block, text_range: Range<usize>) -> String {
        let text = self.get_block_text(block).get(text_range.clone()).unwrap_or_default();
        let count_runs_before = |offset: Offset| self.body.runs.partition_point(|run| run.rendered_offset < offset);
        if !self.body.runs[count_runs_before(block.text_range.start)..count_runs_before(block.text_range.end)]
            .iter()
            .any(|run| run.is_struck)
        {
            return text.to_owned();
        }
        text.char_indices()
            .filter(|(offset, _)| !self.is_struck(block, text_range.start + offset))
            .map(|(_, c)| c)
            .collect()
    }

    /// Returns the first struck-through range of the text of `block`, including inner spaces, or `None` if there is
    /// none.
    fn find_first_struck_range(&self, block: &Block) -> Option<Range<usize>> {
        if !self.source.slice(block.span()).contains('~') {
            return None;
        }
        let text = self.get_block_text(block);
        let mut characters = text.char_indices().filter(|(_, c)| !c.is_whitespace());
        let (start, first) = characters.find(|(offset, _)| self.is_struck(block, *offset))?;
        let (last_offset, last) =
            characters.take_while(|(offset, _)| self.is_struck(block, *offset)).last().unwrap_or((start, first));
        Some(start..last_offset + last.len_utf8())
    }

    /// Returns the span of the first line of each merge conflict outside code fences, and of each unmatched closing
    /// marker.
    pub fn find_conflict_markers(&self) -> Vec<Range<usize>> {
        let text = self.source.text().as_bytes();
        let find_marker_lines = |marker: &'static [u8; 7]| {
            memchr::memmem::find_iter(text, marker)
                .filter(|&offset| offset == 0 || text.get(offset - 1) == Some(&b'\n'))
                .filter(|&offset| {
                    matches!(text.get(offset + 7), None | Some(b' ' | b'\n')) && !self.is_in_fence(offset)
                })
        };
        let opening_markers = find_marker_lines(b"<<<<<<<").map(|offset| (offset, true));
        let mut markers: Vec<_> =
            opening_markers.chain(find_marker_lines(b">>>>>>>").map(|offset| (offset, false))).collect();
        markers.sort_unstable();
        let (mut lines, mut in_conflict) = (Vec::new(), false);
        for (offset, is_opening) in markers {
            if is_opening || !in_conflict {
                lines.push(self.source.get_line_span(offset));
            }
            in_conflict = is_opening;
        }
        lines
    }

    /// Returns the offset and text of each source line outside front matter, code blocks and tables.
    pub fn list_wrappable_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let is_unwrappable =
            |block: &&Block| matches!(block.kind, BlockKind::Code | BlockKind::TableHeader | BlockKind::TableRow);
        let mut unwrappable_blocks = self.blocks().iter().filter(is_unwrappable).peekable();
        self.source.lines().filter(move |&(start, line)| {
            while unwrappable_blocks.next_if(|block| block.span().end <= start).is_some() {}
            let is_table_delimiter = line.contains('|') && line.chars().all(|c| "|-: >".contains(c));
            start >= self.front_matter_span.body_start()
                && !is_table_delimiter
                && unwrappable_blocks.peek().is_none_or(|block| block.span().start > start + line.len())
        })
    }

    fn is_in_fence(&self, offset: usize) -> bool {
        let fences = self.fences();
        fences
            .get(fences.partition_point(|fence| fence.span.end <= offset))
            .is_some_and(|fence| fence.span.contains(&offset))
    }

    fn slice_rendered(&self, range: Range<usize>) -> &str {
        self.body.rendered.get(range).unwrap_or_default()
    }

    fn find_run_at(&self, rendered_offset: usize) -> Option<&TextRun> {
        let runs = &self.body.runs;
        runs.get(runs.partition_point(|run| run.rendered_offset.get() <= rendered_offset).checked_sub(1)?)
    }
}

#[cfg(test)]
mod tests;
