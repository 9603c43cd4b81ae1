//! Helpers for formatting messages and matching text.

use std::fmt::Display;

pub(crate) use base16ct::lower::encode_string as encode_hex;

/// Longer names are not compared: edit distance is quadratic, and such a name is unlikely to be a typo.
const MAX_COMPARED_NAME_BYTES: usize = 120;

/// Returns the candidate that is most similar to `input`, or `None` if none is similar enough.
pub(crate) fn find_closest_match<'a>(input: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let input = (input.len() <= MAX_COMPARED_NAME_BYTES).then(|| input.to_lowercase())?;
    let compute_similarity = |name: &str| {
        let name = name.to_lowercase();
        strsim::normalized_damerau_levenshtein(&input, &name) + strsim::jaro_winkler(&input, &name)
    };
    candidates
        .into_iter()
        .filter(|name| name.len() <= MAX_COMPARED_NAME_BYTES)
        .map(|name| (compute_similarity(name), name))
        .filter(|(similarity, _)| *similarity >= 1.2)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, name)| name)
}

/// Returns "did you mean …?" with the closest match for `input`, or else a list of `candidates`.
pub(crate) fn format_suggestion<'a>(input: &str, candidates: impl IntoIterator<Item = &'a str> + Clone) -> String {
    match find_closest_match(input, candidates.clone()) {
        Some(name) => format!("did you mean {name}?"),
        None => format!("use one of: {}", join_truncated(candidates, 20)),
    }
}

pub(crate) fn join_with_commas(names: impl IntoIterator<Item = impl Display>) -> String {
    names.into_iter().map(|name| name.to_string()).collect::<Vec<_>>().join(", ")
}

/// Joins the first `max_count` of `names` with commas, and appends the number omitted.
pub(crate) fn join_truncated(names: impl IntoIterator<Item = impl Display>, max_count: usize) -> String {
    let mut names = names.into_iter();
    let included_names: Vec<String> = names.by_ref().take(max_count).map(|name| name.to_string()).collect();
    match names.count() {
        0 => included_names.join(", "),
        omitted_count => format!("{} and {omitted_count} more", included_names.join(", ")),
    }
}

/// Returns the user-supplied `text` on one line, truncated to fit in a message.
pub(crate) fn truncate_for_message(text: &str) -> String {
    truncate_to_bytes(text, 200)
}

/// Returns `text` on one line, truncated with an ellipsis after `max_bytes`.
pub(crate) fn truncate_to_bytes(text: &str, max_bytes: usize) -> String {
    let prefix = text.get(..text.floor_char_boundary(max_bytes)).unwrap_or_default();
    collapse_whitespace(prefix) + if text.len() > max_bytes { "…" } else { "" }
}

pub(crate) fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Quotes `argument` for a command that the user may paste into a shell.
pub(crate) fn quote_shell_argument(argument: &str) -> String {
    let is_shell_safe = |c: char| c.is_alphanumeric() || "-_./".contains(c);
    if argument.chars().all(is_shell_safe) {
        argument.to_owned()
    } else {
        format!("'{}'", argument.replace('\'', r"'\''"))
    }
}

/// Returns `text` truncated or padded to exactly `columns` terminal columns.
pub(crate) fn fit_to_columns(text: &str, columns: usize) -> String {
    console::pad_str(text, columns, console::Alignment::Left, Some("…")).into_owned()
}

/// Like `str::strip_prefix`, ignoring ASCII case.
pub(crate) fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (actual, rest) = text.split_at_checked(prefix.len())?;
    actual.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Like `str::strip_suffix`, ignoring ASCII case.
pub(crate) fn strip_suffix_ignoring_case<'a>(text: &'a str, suffix: &str) -> Option<&'a str> {
    let (rest, actual) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
    actual.eq_ignore_ascii_case(suffix).then_some(rest)
}

pub(crate) fn contains_ignoring_case(text: &str, substring: &str) -> bool {
    text.to_lowercase().contains(&substring.to_lowercase())
}

/// Returns the start offset of each line of `text`.
pub(crate) fn find_line_starts(text: &str) -> impl Iterator<Item = usize> {
    std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|offset| offset + 1))
}
