//! Distinguishes an id that defines a requirement from an id that line wrapping moved to the start of a line.

/// Returns the punctuation character at the start of `after_id`, or `None` if a word comes first.
pub(super) fn get_separator(after_id: &str) -> Option<char> {
    after_id.trim_start_matches(' ').chars().next().filter(|c| !c.is_alphanumeric())
}

/// Whether an id at the start of a later line of a block continues the sentence in `preceding_text`.
/// `matches_first_layout` is true if the block starts with a definition in the same layout.
pub(super) fn is_line_continuation(preceding_text: &str, after_id: &str, matches_first_layout: bool) -> bool {
    const CONTINUATION_WORDS: [&str; 22] = [
        "a", "as", "at", "by", "cf.", "for", "from", "in", "its", "like", "of", "on", "per", "see", "the", "their",
        "to", "under", "via", "with", "and", "or",
    ];
    let preceding_text = preceding_text.trim_end();
    let last_word = preceding_text.rsplit([' ', '\n', '(']).next().unwrap_or_default();
    if CONTINUATION_WORDS.iter().any(|word| last_word.eq_ignore_ascii_case(word))
        || preceding_text.ends_with([',', '(', '/'])
    {
        return true;
    }
    let starts_clause = after_id
        .trim_start_matches([' ', '.'])
        .starts_with(|c: char| c == '(' || (c.is_alphabetic() && !c.is_lowercase()));
    match get_separator(after_id) {
        Some(':' | '-' | '–' | '—') => false,
        _ if matches_first_layout => false,
        _ => !(preceding_text.ends_with(['.', ':', '。']) && starts_clause),
    }
}
