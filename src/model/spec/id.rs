//! A requirement's id, such as `2.1`, `R6b` or `FR-001`.

/// A parsed requirement id. In sort order, each id is directly followed by its descendants.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequirementId {
    /// The uppercase prefix, or empty for the default kind of the `traces` hook.
    pub kind: String,
    pub segments: Vec<IdSegment>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IdSegment {
    pub number: u32,
    pub letter: Option<char>,
}

const MAX_SEGMENT_COUNT: usize = 6;
/// Exceeds the digit count of a `u32`, so a longer number fails to parse without being scanned to its end.
const MAX_DIGIT_COUNT: usize = 16;

impl RequirementId {
    /// Parses the id number at the start of `text`, and returns it with the remaining text. Returns `None` if `text`
    /// does not start with a valid number.
    pub fn parse_prefix(text: &str) -> Option<(Self, &str)> {
        let (mut segments, mut rest) = (Vec::new(), text);
        loop {
            let digit_count = rest.bytes().take(MAX_DIGIT_COUNT).take_while(u8::is_ascii_digit).count();
            let (digits, after_digits) = rest.split_at(digit_count);
            let number = digits.parse().ok()?;
            let mut chars = after_digits.chars();
            let letter = chars.next().filter(char::is_ascii_lowercase);
            let letter = letter.filter(|_| !chars.as_str().starts_with(|c: char| c.is_ascii_alphabetic()));
            segments.push(IdSegment { number, letter });
            rest = if letter.is_some() { chars.as_str() } else { after_digits };
            match rest.strip_prefix('.').filter(|after_dot| after_dot.starts_with(|c: char| c.is_ascii_digit())) {
                Some(after_dot) if segments.len() < MAX_SEGMENT_COUNT => rest = after_dot,
                _ => return Some((Self { kind: String::new(), segments }, rest)),
            }
        }
    }

    pub fn to_child(&self, number: u32) -> Self {
        Self { kind: self.kind.clone(), segments: [&self.segments[..], &[IdSegment { number, letter: None }]].concat() }
    }

    /// Returns the parent id: 2.1 for 2.1a, and 2 for 2.1. Returns `None` for a top-level id.
    pub fn parent(&self) -> Option<Self> {
        let mut segments = self.segments.clone();
        if segments.last_mut()?.letter.take().is_none() {
            segments.pop();
        }
        (!segments.is_empty()).then(|| Self { kind: self.kind.clone(), segments })
    }

    pub fn is_within(&self, ancestor: &Self) -> bool {
        self.kind == ancestor.kind && self.segments.starts_with(&ancestor.segments)
    }

    /// Expands this abbreviated range end with the kind and leading segments of `range_start`: the 4 of `2.1-4` is 2.4.
    pub fn resolve_range_end(self, range_start: &Self) -> Self {
        let shared_segments =
            range_start.segments.iter().take(range_start.segments.len().saturating_sub(self.segments.len()));
        Self { kind: range_start.kind.clone(), segments: shared_segments.copied().chain(self.segments).collect() }
    }
}
