//! Normalizes Unicode variants of ASCII characters: spaces, hyphens, and the full-width forms of East Asian keyboards.

/// Returns the ASCII equivalent of `c`, or `c` if it has none. Returns `None` for an invisible character.
pub(crate) fn normalize_character(c: char) -> Option<char> {
    /// The code point distance from a full-width form to its ASCII equivalent.
    const FULL_WIDTH_SHIFT: u32 = 0xfee0;
    match c {
        '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}' => None,
        '\u{a0}' | '\u{1680}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => Some(' '),
        '\u{2010}' | '\u{2011}' | '\u{2212}' => Some('-'),
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(c) - FULL_WIDTH_SHIFT),
        _ => Some(c),
    }
}

pub(crate) fn normalize_characters(text: &str) -> String {
    text.chars().filter_map(normalize_character).collect()
}

/// Whether `c` is a tab or a space of any width, including zero.
pub(crate) fn is_space(c: char) -> bool {
    matches!(normalize_character(c), None | Some(' ' | '\t'))
}
