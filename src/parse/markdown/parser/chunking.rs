//! Produces Markdown events, parsing a large file in chunks.
//!
//! The parser builds a tree of its whole input before it emits the first event, and for a file of short lines that tree
//! is forty times the file's size. A file with much markup is therefore split between blocks and parsed chunk by chunk.

use std::collections::HashMap;
use std::ops::Range;

use pulldown_cmark::{BrokenLink, CodeBlockKind, CowStr, Event, Options, Parser, Tag, TagEnd};

use super::MAX_DEPTH;
use crate::base::diagnostic::ReadError;

/// The maximum number of punctuation marks and line endings in a chunk. The parser's memory grows with these, not with
/// words.
const MAX_CHUNK_MARKUP_COUNT: usize = 50_000;

const GITHUB_OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_GFM);

/// Calls `handle_event` with each event of `text` after offset `start`, and with its span in `text`.
pub(crate) fn for_each_event(
    text: &str,
    start: usize,
    mut handle_event: impl FnMut(Event<'_>, Range<usize>) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    let chunks = split_into_chunks(text, start)?;
    let definitions = if chunks.len() > 1 { collect_link_definitions(&chunks) } else { HashMap::new() };
    for (offset, chunk) in chunks {
        let resolve_link = |link: BrokenLink<'_>| {
            if definitions.is_empty() {
                return None;
            }
            let destination = definitions.get(&link.reference.to_lowercase())?;
            Some((CowStr::from(destination.clone()), CowStr::from("")))
        };
        let parser = Parser::new_with_broken_link_callback(chunk, GITHUB_OPTIONS, Some(resolve_link));
        for (event, span) in parser.into_offset_iter() {
            handle_event(event, offset + span.start..offset + span.end)?;
        }
    }
    Ok(())
}

/// Returns each chunk of `text` after offset `start`, with its offset.
fn split_into_chunks(text: &str, start: usize) -> Result<Vec<(usize, &str)>, ReadError> {
    let mut chunks = Vec::new();
    let mut rest = text.get(start..).unwrap_or_default();
    while !rest.is_empty() {
        let (chunk, after) = rest.split_at(measure_first_chunk(rest)?);
        chunks.push((text.len() - rest.len(), chunk));
        rest = after;
    }
    Ok(chunks)
}

/// Returns the destination of each link definition, keyed by lowercase label. A link in one chunk may be defined in
/// another.
fn collect_link_definitions(chunks: &[(usize, &str)]) -> HashMap<String, String> {
    let mut definitions = HashMap::new();
    for (_, chunk) in chunks.iter().filter(|(_, chunk)| chunk.contains("]:")) {
        for (label, definition) in Parser::new_ext(chunk, GITHUB_OPTIONS).reference_definitions().iter() {
            definitions.entry(label.to_lowercase()).or_insert_with(|| definition.dest.to_string());
        }
    }
    definitions
}

fn measure_first_chunk(text: &str) -> Result<usize, ReadError> {
    let window = get_parse_window(text);
    if window.len() == text.len() {
        return Ok(text.len());
    }
    if let Some(split_offset) = find_last_outermost_block(window) {
        return Ok(split_offset);
    }
    if starts_with_verbatim_block(window) {
        return Ok(measure_verbatim_block(text));
    }
    if window.ends_with('\n') {
        return Ok(window.len());
    }
    // Within one very long line, split before a letter, the only character that cannot start a new block.
    if let Some(split_offset) =
        window.rfind(char::is_alphabetic).filter(|&split_offset| split_offset > window.len() / 2)
    {
        return Ok(split_offset);
    }
    let probe_text = format!("{window} word");
    let start_events =
        Parser::new_ext(&probe_text, GITHUB_OPTIONS).take_while(|event| matches!(event, Event::Start(_)));
    if start_events.count() > MAX_DEPTH {
        return Err(ReadError::TooDeep(MAX_DEPTH));
    }
    Err(ReadError::Other(format!(
        "file has a line of more than {MAX_CHUNK_MARKUP_COUNT} symbols with no word among them"
    )))
}

/// Returns the longest prefix of `text` that may be parsed at once, in whole lines if it contains a line ending.
fn get_parse_window(text: &str) -> &str {
    if text.len() <= MAX_CHUNK_MARKUP_COUNT {
        return text;
    }
    let mut markup_bytes = text.bytes().enumerate().filter(|(_, byte)| byte.is_ascii_punctuation() || *byte == b'\n');
    let Some((limit, _)) = markup_bytes.nth(MAX_CHUNK_MARKUP_COUNT) else { return text };
    let (prefix, _) = text.split_at(limit);
    prefix.rfind('\n').map_or(prefix, |newline_offset| prefix.split_at(newline_offset + 1).0)
}

/// Returns the offset of the line on which the last of the least nested blocks or list items starts. Returns `None` if
/// none starts after the first line.
fn find_last_outermost_block(window: &str) -> Option<usize> {
    let (mut depth, mut best) = (0_usize, None);
    for (event, span) in Parser::new_ext(window, GITHUB_OPTIONS).into_offset_iter() {
        match event {
            Event::Start(Tag::List(_)) | Event::End(TagEnd::List(_)) => {}
            Event::Start(tag) => {
                let is_block = matches!(
                    tag,
                    Tag::Item
                        | Tag::Paragraph
                        | Tag::Heading { .. }
                        | Tag::CodeBlock(_)
                        | Tag::HtmlBlock
                        | Tag::Table(_)
                );
                if is_block && best.is_none_or(|(min_depth, _)| depth <= min_depth) {
                    let line_start =
                        memchr::memrchr(b'\n', &window.as_bytes()[..=span.start]).map_or(0, |offset| offset + 1);
                    if line_start > 0 {
                        best = Some((depth, line_start));
                    }
                }
                depth += 1;
            }
            Event::End(_) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    best.map(|(_, line_start)| line_start)
}

/// Whether `window` starts with a code fence or raw HTML. If such a block were split, its second half would be parsed
/// as Markdown.
fn starts_with_verbatim_block(window: &str) -> bool {
    let mut events = Parser::new_ext(window, GITHUB_OPTIONS);
    matches!(events.next(), Some(Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)) | Tag::HtmlBlock)))
}

/// Returns the length of the code fence or raw HTML block that starts `text`. Its first line alone determines its
/// terminator.
fn measure_verbatim_block(text: &str) -> usize {
    let opening_line = text.split_inclusive('\n').next().unwrap_or(text);
    let mut length = opening_line.len();
    while let Some(rest) = text.get(length..).filter(|rest| !rest.is_empty()) {
        let next_window = get_parse_window(rest);
        // The extra line shows whether the block is still open at the end of `next_window`.
        let probe_text = format!("{opening_line}{next_window}more\n");
        let block_end =
            Parser::new_ext(&probe_text, GITHUB_OPTIONS).into_offset_iter().next().map_or(0, |(_, span)| span.end);
        if block_end <= opening_line.len() + next_window.len() {
            return length + block_end.saturating_sub(opening_line.len());
        }
        length += next_window.len();
    }
    text.len()
}
