//! Reads and decodes a file's text, and resolves offsets to lines and columns.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use super::{Finding, Position, Rule, SourcePath, Span};
use crate::base::util::line_endings;
use crate::base::util::text::find_line_starts;

pub(crate) const KIB: u64 = 1024;
pub(crate) const MIB: u64 = 1024 * KIB;

/// The number of bytes of a line that are kept on each side of a finding's start.
const EXCERPT_BYTES: usize = 160;
/// Beyond this offset, a column counts bytes: counting characters for each finding on one huge line would be quadratic.
const EXACT_COLUMN_BYTES: usize = 4096;

#[derive(Debug, Clone, thiserror::Error)]
pub enum ReadError {
    #[error("file does not exist")]
    NotFound,
    #[error("file is larger than the limit of {} MiB", .0 / MIB)]
    TooLarge(u64),
    #[error("the files that are evaluated with this one already use the limit of {} MiB of memory", .0 / MIB)]
    MemoryLimitExceeded(u64),
    #[error("file contains NUL bytes, so it is binary, or UTF-16 without a byte order mark")]
    Binary,
    /// The span is that of the first invalid byte.
    #[error("invalid {encoding} at line {}; save the file as UTF-8", span.start.line)]
    InvalidEncoding { encoding: &'static str, span: Box<Span> },
    #[error("path is a directory")]
    IsDirectory,
    #[error("path is not a regular file")]
    NotRegularFile,
    #[error("symbolic link points outside {0}")]
    SymlinkEscapes(String),
    #[error("dangling symbolic link")]
    DanglingSymlink,
    #[error("content is nested more than {0} levels deep")]
    TooDeep(usize),
    #[error("{0}")]
    Other(String),
}

impl ReadError {
    /// The location of the error in the file, if it has one.
    pub fn span(&self) -> Option<Span> {
        match self {
            Self::InvalidEncoding { span, .. } => Some(Span::clone(span)),
            _ => None,
        }
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::NotFound,
            io::ErrorKind::IsADirectory => Self::IsDirectory,
            _ => Self::Other(error.to_string()),
        }
    }
}

/// Reads all of `file`. Fails if it is longer than `max_bytes`.
pub(crate) fn read_file(file: &File, max_bytes: u64) -> Result<Vec<u8>, ReadError> {
    let size = file.metadata()?.len();
    if size > max_bytes {
        return Err(ReadError::TooLarge(max_bytes));
    }
    read_stream(file, size, max_bytes)
}

/// Reads all of `stream`, and fails after `max_bytes`. A pipe reports no size, so the limit is checked while reading.
pub(crate) fn read_stream(stream: impl Read, size_hint: u64, max_bytes: u64) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::with_capacity(size_hint as usize + 1);
    if stream.take(max_bytes + 1).read_to_end(&mut bytes)? as u64 > max_bytes {
        return Err(ReadError::TooLarge(max_bytes));
    }
    Ok(bytes)
}

/// Decoded text with `\n` as its only line ending, and the path to show in findings.
#[derive(Debug)]
pub struct SourceText {
    path: SourcePath,
    text: String,
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceText {
    pub fn new(path: impl Into<SourcePath>, text: &str) -> Self {
        Self { path: path.into(), text: line_endings::normalize_text(text).into_owned(), line_starts: OnceLock::new() }
    }

    /// Wraps `text` that is not a repository file. Findings show `name` as its path.
    pub fn from_named_text(name: &str, text: &str) -> Self {
        Self::new(Path::new(name), text)
    }

    /// Fails unless `bytes` is valid UTF-8, or valid UTF-16 with a byte order mark.
    pub fn decode(path: impl Into<SourcePath>, bytes: &[u8]) -> Result<Self, ReadError> {
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let source = Self::from_decoded(path, &text)?;
        if !is_malformed {
            return Ok(source);
        }
        let offset = line_endings::normalize_text(&decode_valid_prefix(bytes, text.len())).len();
        let span = source.resolve_span(offset..offset + char::REPLACEMENT_CHARACTER.len_utf8());
        Err(ReadError::InvalidEncoding { encoding: encoding.name(), span: Box::new(span) })
    }

    /// Replaces invalid bytes with U+FFFD. Different files can then have equal text, so never hash or diff it.
    pub fn decode_lossy(path: impl Into<SourcePath>, bytes: &[u8]) -> Result<Self, ReadError> {
        Self::from_decoded(path, &encoding_rs::UTF_8.decode(bytes).0)
    }

    fn from_decoded(path: impl Into<SourcePath>, text: &str) -> Result<Self, ReadError> {
        if text.contains('\0') { Err(ReadError::Binary) } else { Ok(Self::new(path, text)) }
    }

    /// Reads the user-supplied `path`.
    pub fn open(path: &Path, max_bytes: u64) -> Result<Self, ReadError> {
        Self::open_as(path, path, max_bytes)
    }

    /// Like [`Self::open`], but findings show `display_path`.
    pub fn open_as(path: &Path, display_path: &Path, max_bytes: u64) -> Result<Self, ReadError> {
        Self::decode(display_path, &read_file(&File::open(path)?, max_bytes)?)
    }

    /// Reads a hook payload or a shim's arguments. Decoding is lossy, so that an invalid byte cannot disable a hook.
    pub fn from_stream(stream: impl Read, max_bytes: u64) -> Result<Self, ReadError> {
        Self::decode_lossy(Path::new("stdin"), &read_stream(stream, 0, max_bytes)?)
    }

    pub fn path(&self) -> &SourcePath {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn slice(&self, span: Range<usize>) -> &str {
        self.text.get(span).unwrap_or_default()
    }

    /// Returns the start offset and text of each line, without its line ending.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        self.text.split_terminator('\n').scan(0, |next_start, line| {
            let start = *next_start;
            *next_start += line.len() + 1;
            Some((start, line))
        })
    }

    /// Returns the 1-based number of the line that contains `offset`.
    pub fn get_line_number(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start as usize <= offset)
    }

    /// Returns the range of the line that contains `offset`, without its line ending.
    pub fn get_line_span(&self, offset: usize) -> Range<usize> {
        let (starts, line_number) = (self.line_starts(), self.get_line_number(offset));
        let start = starts.get(line_number - 1).map_or(0, |&start| start as usize);
        start..starts.get(line_number).map_or(self.text.len(), |&next_start| next_start as usize - 1)
    }

    pub fn create_finding(&self, rule: Rule, message: impl Into<String>) -> Finding {
        Finding::new(rule, self.path.clone(), message)
    }

    pub fn create_finding_at(&self, rule: Rule, byte_range: Range<usize>, message: impl Into<String>) -> Finding {
        self.create_finding(rule, message).with_span(Some(self.resolve_span(byte_range)))
    }

    pub fn resolve_span(&self, byte_range: Range<usize>) -> Span {
        let floor_boundary = |offset| self.text.floor_char_boundary(offset);
        let (start, end) = (floor_boundary(byte_range.start), floor_boundary(byte_range.end.max(byte_range.start)));
        let line = self.get_line_span(start);
        let excerpt_range = floor_boundary(start.saturating_sub(EXCERPT_BYTES).max(line.start))
            ..floor_boundary((start + EXCERPT_BYTES).min(line.end));
        Span {
            start: self.resolve_position(start),
            // A block's range includes its trailing line endings.
            end: self.resolve_position(start + self.slice(start..end).trim_end_matches('\n').len()),
            highlight: (start - excerpt_range.start)..(end.min(excerpt_range.end).max(start) - excerpt_range.start),
            excerpt: self.slice(excerpt_range).to_owned(),
        }
    }

    fn resolve_position(&self, offset: usize) -> Position {
        let line_prefix = self.slice(self.get_line_span(offset).start..offset);
        let width =
            if line_prefix.len() > EXACT_COLUMN_BYTES { line_prefix.len() } else { line_prefix.chars().count() };
        Position { line: self.get_line_number(offset), column: width + 1 }
    }

    /// Returns the start offset of each line, as `u32` because a file of blank lines has one per byte.
    fn line_starts(&self) -> &[u32] {
        self.line_starts
            .get_or_init(|| find_line_starts(&self.text).map_while(|offset| u32::try_from(offset).ok()).collect())
    }
}

/// The text before the first invalid byte. `lossy_length` is the length of all of `bytes` after lossy decoding.
fn decode_valid_prefix(bytes: &[u8], lossy_length: usize) -> String {
    // The decoder stops unless the output has space for one more character of any size.
    let mut prefix = String::with_capacity(lossy_length + char::MAX.len_utf8());
    let _ = encoding_rs::UTF_8.new_decoder().decode_to_string_without_replacement(bytes, &mut prefix, true);
    prefix
}

#[cfg(test)]
mod tests {
    use super::*;

    fn locate_invalid_byte(bytes: &[u8]) -> Option<(usize, usize)> {
        let span = SourceText::decode(Path::new("file"), bytes).err()?.span()?;
        Some((span.start.line, span.start.column))
    }

    fn encode_utf16(units: &[u16], to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        std::iter::once(0xfeff).chain(units.iter().copied()).flat_map(to_bytes).collect()
    }

    #[test]
    fn first_invalid_utf8_byte_is_located() {
        assert_eq!(locate_invalid_byte(b"\x95 task"), Some((1, 1)));
        assert_eq!(locate_invalid_byte(b"a\r\nb\rcaf\xe9\n\xff"), Some((3, 4)));
        assert_eq!(locate_invalid_byte(b"a\r\xff"), Some((2, 1)));
        assert_eq!(locate_invalid_byte(b"\xef\xbb\xbfa\xff"), Some((1, 2)));
        assert_eq!(locate_invalid_byte(b"truncated\n\xe2\x82"), Some((2, 1)));
        assert_eq!(locate_invalid_byte(b"surrogate\n\xed\xa0\x80"), Some((2, 1)));
        assert_eq!(locate_invalid_byte(b"overlong\n\xc0\xaf"), Some((2, 1)));
    }

    #[test]
    fn encoded_replacement_character_is_valid() {
        assert!(SourceText::decode(Path::new("file"), "\u{fffd}".as_bytes()).is_ok());
        assert_eq!(locate_invalid_byte(b"\xef\xbf\xbd\n\xff"), Some((2, 1)));
    }

    #[test]
    fn invalid_utf16_is_located() {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let valid = encode_utf16(&[0x61, 0x0a, 0xd83d, 0xde00], to_bytes);
            assert!(SourceText::decode(Path::new("file"), &valid).is_ok_and(|source| source.text() == "a\n\u{1f600}"));
            assert_eq!(locate_invalid_byte(&[valid, vec![0x61]].concat()), Some((2, 2)));
            assert_eq!(locate_invalid_byte(&encode_utf16(&[0x61, 0x0a, 0xd83d, 0x61], to_bytes)), Some((2, 1)));
        }
    }

    #[test]
    fn stream_is_decoded_lossily() {
        assert!(SourceText::from_stream(&b"caf\xe9"[..], KIB).is_ok_and(|source| source.text() == "caf\u{fffd}"));
    }
}
