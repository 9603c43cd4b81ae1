//! The byte order mark and line endings that a file was saved with.

use std::borrow::Cow;

const BOM: &str = "\u{feff}";

#[derive(Debug, Clone, Copy)]
pub(crate) struct TextFormat {
    has_bom: bool,
    has_crlf: bool,
}

impl TextFormat {
    pub(crate) fn detect(file_text: &str) -> Self {
        Self { has_bom: file_text.starts_with(BOM), has_crlf: file_text.contains("\r\n") }
    }

    /// Returns `text`, which has `\n` line endings, with this byte order mark and line ending applied.
    pub(crate) fn apply(self, text: &str) -> String {
        let bom = if self.has_bom { BOM } else { "" };
        let line_ending = if self.has_crlf { "\r\n" } else { "\n" };
        format!("{bom}{}", text.replace('\n', line_ending))
    }
}

/// Returns `file_text` without a byte order mark, and with `\n` for each line ending.
pub(crate) fn normalize_text(file_text: &str) -> Cow<'_, str> {
    let text = file_text.trim_start_matches(BOM);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}
