//! Tokenizes raw HTML in Markdown to find its visible text.

use std::borrow::Cow;

use crate::base::util::unicode;

const SPACE_ENTITIES: [&str; 4] = ["&nbsp;", "&#160;", "&emsp;", "&ensp;"];
const STRIKE_TAGS: [&str; 3] = ["del", "s", "strike"];

pub(crate) enum HtmlToken<'a> {
    Text(&'a str),
    CommentStart,
    CommentEnd,
    /// A tag that separates words.
    WordSeparator,
    /// The start tag of an element that contains other blocks.
    ContainerStart,
    /// The end tag of an element that contains other blocks.
    ContainerEnd,
    /// The start or end tag of a heading, a header cell or a `<summary>`.
    Label {
        is_start: bool,
    },
    /// The start or end tag of `<pre>` or `<code>`.
    Code {
        is_start: bool,
    },
    /// The start or end tag of `<del>`, `<s>` or `<strike>`.
    Strike {
        is_start: bool,
    },
    /// `<a>`, with its `href`.
    Anchor(Option<&'a str>),
    /// `<img>` or `<video>`, with its `src`.
    Image(Option<&'a str>),
    OtherTag,
}

/// Returns the tokens of `html` with their offsets. `in_comment` is true if earlier HTML left a comment open.
pub(crate) fn tokenize(html: &str, mut in_comment: bool) -> impl Iterator<Item = (usize, HtmlToken<'_>)> {
    let mut rest = html;
    std::iter::from_fn(move || {
        let offset = html.len() - rest.len();
        if rest.is_empty() {
            return None;
        }
        if in_comment {
            let (inside, after) = rest.split_once("-->")?;
            (in_comment, rest) = (false, after);
            return Some((offset + inside.len(), HtmlToken::CommentEnd));
        }
        let (token, after) = parse_next_token(rest);
        (in_comment, rest) = (matches!(token, HtmlToken::CommentStart), after);
        Some((offset, token))
    })
}

fn parse_next_token(html: &str) -> (HtmlToken<'_>, &str) {
    // Keep the dashes, because `<!-->` is a complete comment.
    if let Some(dashes) = html.strip_prefix("<!").filter(|rest| rest.starts_with("--")) {
        return (HtmlToken::CommentStart, dashes);
    }
    let is_tag_start = |c: char| c.is_ascii_alphabetic() || "/!?".contains(c);
    if let Some(tag) = html.strip_prefix('<').filter(|tag| tag.starts_with(is_tag_start)) {
        // A tag that is never closed must not hide the tasks after it.
        return tag
            .split_once('>')
            .map_or((HtmlToken::Text(html), ""), |(inside, after)| (classify_tag(inside), after));
    }
    let end = html.match_indices('<').map(|(offset, _)| offset).find(|&offset| offset > 0).unwrap_or(html.len());
    let (text, after) = html.split_at(end);
    (HtmlToken::Text(text), after)
}

fn classify_tag(tag: &str) -> HtmlToken<'_> {
    let is_start = !tag.starts_with('/');
    let name = tag.trim_start_matches('/').split([' ', '\t', '\n', '/']).next().unwrap_or_default();
    match name.to_ascii_lowercase().as_str() {
        "img" | "video" if tag.contains('=') => HtmlToken::Image(get_attribute(tag, "src=")),
        "a" => HtmlToken::Anchor(get_attribute(tag, "href=")),
        name if STRIKE_TAGS.contains(&name) => HtmlToken::Strike { is_start },
        "div" | "details" | "blockquote" if is_start => HtmlToken::ContainerStart,
        "div" | "details" | "blockquote" => HtmlToken::ContainerEnd,
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "th" | "summary" => HtmlToken::Label { is_start },
        "pre" | "code" => HtmlToken::Code { is_start },
        "br" | "p" | "li" | "td" => HtmlToken::WordSeparator,
        _ => HtmlToken::OtherTag,
    }
}

/// `name` includes the equals sign.
fn get_attribute<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
    let (_, value) = tag.split_once(name)?;
    value.trim_start_matches(['"', '\'']).split(['"', '\'', ' ', '\n']).next()
}

/// Whether the first strikethrough tag in `html` is a closing tag. A lone `<s>` is usually a placeholder.
pub(crate) fn is_strike_closed(html: &str) -> bool {
    let mut tags = html.split('<').skip(1).filter_map(|tag| tag.split(['>', ' ']).next());
    let is_strike = |tag: &&str| STRIKE_TAGS.iter().any(|name| tag.trim_start_matches('/').eq_ignore_ascii_case(name));
    tags.find(is_strike).is_some_and(|tag| tag.starts_with('/'))
}

/// Returns `text` with each space entity replaced by an ASCII space.
pub(crate) fn decode_space_entities(text: &str) -> Cow<'_, str> {
    if !text.contains('&') {
        return text.into();
    }
    SPACE_ENTITIES.iter().fold(text.to_owned(), |text, entity| text.replace(entity, " ")).into()
}

/// Returns `line` without its leading spaces and blockquote markers.
pub(crate) fn strip_indentation(mut line: &str) -> &str {
    loop {
        line = line.trim_start_matches(|c| unicode::is_space(c) || c == '>');
        match SPACE_ENTITIES.iter().find_map(|entity| line.strip_prefix(entity)) {
            Some(rest) => line = rest,
            None => return line,
        }
    }
}
