//! Which item the text around a citation names.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::ItemIndex;
use super::item_aliases::{ItemReference, ReferenceKind};
use crate::base::diagnostic::SourceText;
use crate::parse::test_discovery::{Comment, CommentScope, SourceFile};

/// A name that is further than this from a citation does not lead up to it.
const LONGEST_GAP: usize = 200;

const OPENING_LINES: usize = 2;

/// What the text says of whose requirement is meant.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ItemQualifier {
    None,
    /// Those at these positions.
    Known {
        item_indexes: Vec<ItemIndex>,
        proximity: Proximity,
    },
    /// An item that the repository does not have.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Proximity {
    /// In passing, on another line, as later work often signs its edit; or at the head of a file that several share.
    OtherLine,
    /// In passing, on the same line.
    SameLine,
    /// With the citation, or for its whole test or file. An item that lacks the id has then been cited wrongly.
    Explicit,
}

/// The items that a file names, by where it names them.
#[derive(Default)]
pub(super) struct FileItemReferences {
    by_scope: HashMap<CommentScope, Vec<ItemReference>>,
    /// Comments at the margin that name an item, as the title of a part of the file does. Each with its offset.
    banners: Vec<(usize, Vec<ItemReference>)>,
    /// It names more than one item, so later work has added to it, and its head need not speak for every test.
    is_shared: bool,
}

impl FileItemReferences {
    pub(crate) fn new(file: &SourceFile, notes: &[Comment], named: &[Vec<ItemReference>], source: &SourceText) -> Self {
        let first_unit = file.test_nodes.first().map_or(0, |unit| unit.preamble_start);
        let mut all = named.iter().flatten().map(|named| &named.item_indexes);
        let first = all.next();
        let mut around = Self { is_shared: all.any(|items| Some(items) != first), ..Self::default() };
        for (note, named) in notes.iter().zip(named).filter(|(_, named)| !named.is_empty()) {
            // A file's head goes on past its imports.
            let is_in_head = note.scope == CommentScope::File || (note.is_at_top_level && note.span.end <= first_unit);
            // A head's opening lines say what the file is about. Those below may speak of other items.
            let opening: usize =
                source.slice(note.span.clone()).split_inclusive('\n').take(OPENING_LINES).map(str::len).sum();
            let is_the_subject = |it: &ItemReference| {
                is_in_head
                    && it.span.start < opening
                    && (note.scope == CommentScope::File || it.kind == ReferenceKind::Keyword)
            };
            let weighed = named.iter().map(|reference| {
                if is_the_subject(reference) {
                    ItemReference { kind: ReferenceKind::Explicit, ..reference.clone() }
                } else {
                    reference.clone()
                }
            });
            around
                .by_scope
                .entry(if is_in_head { CommentScope::File } else { note.scope })
                .or_default()
                .extend(weighed);
            if note.is_at_top_level && !is_in_head {
                around.banners.push((note.span.start, deduplicate_references(named)));
            }
        }
        around.by_scope.values_mut().for_each(|named| *named = deduplicate_references(named));
        around
    }

    /// From the inside out. A name that is given in passing decides only together with those further out.
    pub(crate) fn resolve_qualifier(
        &self,
        file: &SourceFile,
        scope: CommentScope,
        offset: usize,
        in_own_note: &[ItemReference],
        on_its_line: &[ItemReference],
    ) -> ItemQualifier {
        let of = |scope| self.by_scope.get(&scope).map_or(&[][..], Vec::as_slice);
        let mut levels = vec![if scope == CommentScope::File { &[] } else { in_own_note }];
        if let CommentScope::TestNode(unit) = scope {
            levels.extend(file.iter_ancestors(unit).map(|unit| of(CommentScope::TestNode(unit))));
        }
        let mut in_passing: Vec<&ItemReference> = Vec::new();
        for level in levels {
            if let Some(formal) = select_explicit_references(level) {
                return ItemQualifier::from_references(&[in_passing, formal].concat(), Proximity::Explicit);
            }
            in_passing.extend(level);
        }
        let banner = self.banners[..self.banners.partition_point(|(start, _)| *start < offset)].last();
        in_passing.extend(banner.into_iter().flat_map(|(_, named)| named));
        if let Some(formal) = select_explicit_references(of(CommentScope::File)) {
            let is_remote = self.is_shared && scope != CommentScope::File && on_its_line.is_empty();
            return ItemQualifier::from_references(
                &[in_passing, formal].concat(),
                if is_remote { Proximity::OtherLine } else { Proximity::Explicit },
            );
        }
        if on_its_line.is_empty() {
            in_passing.extend(of(CommentScope::File));
            return ItemQualifier::from_references(&in_passing, Proximity::OtherLine);
        }
        // A long comment may speak of many items, and its own line then says which.
        ItemQualifier::from_references(&on_its_line.iter().collect::<Vec<_>>(), Proximity::SameLine)
    }
}

impl ItemQualifier {
    pub(super) fn from_references(named: &[&ItemReference], closeness: Proximity) -> Self {
        if named.iter().any(|named| named.item_indexes.is_empty()) {
            return Self::Unknown;
        }
        let mut items: Vec<_> = named.iter().flat_map(|named| &named.item_indexes).copied().collect();
        items.sort_unstable();
        items.dedup();
        if items.is_empty() { Self::None } else { Self::Known { item_indexes: items, proximity: closeness } }
    }
}

/// The name that is written with a citation: straight after it, as in "R2 of issue-7", or leading up to it.
pub(super) fn find_adjacent_reference<'a>(
    text: &str,
    citation: &Range<usize>,
    named: &'a [ItemReference],
) -> Option<&'a ItemReference> {
    let next = named.partition_point(|it| it.span.start < citation.start);
    let between = |start: usize, end: usize| text.get(start..end).filter(|gap| gap.len() <= LONGEST_GAP);
    // The way to an item's folder is a part of its name.
    let is_a_joint = |gap: &str| {
        let words = gap.trim_end_matches(|c: char| c.is_alphanumeric() || "/.-_`".contains(c));
        [" (", " of ", " in ", " from "].contains(&words)
    };
    let follows = named.get(next).filter(|it| between(citation.end, it.span.start).is_some_and(is_a_joint));
    let leads = named[..next].last().filter(|it| {
        let Some(gap) = between(it.span.end, citation.start) else { return false };
        let after_path = gap.trim_start_matches(|c: char| !c.is_whitespace() && c != ')');
        let is_a_word = |word: &str| word.len() > 3 && word.chars().all(char::is_lowercase);
        let has_no_prose = !after_path.split(|c: char| !c.is_alphabetic()).any(is_a_word);
        !after_path.starts_with(')') && (has_no_prose || (it.kind == ReferenceKind::Explicit && !gap.contains('\n')))
    });
    follows.or(leads)
}

/// The formal names of items that are there; or, if there is none, those of items that are gone.
fn select_explicit_references(named: &[ItemReference]) -> Option<Vec<&ItemReference>> {
    let formal = named.iter().filter(|named| named.kind == ReferenceKind::Explicit);
    let (known, unknown_items): (Vec<_>, Vec<_>) = formal.partition(|named| !named.item_indexes.is_empty());
    [known, unknown_items].into_iter().find(|named| !named.is_empty())
}

/// Each item once for each kind, so that a long comment is not gone through again for each of its citations.
pub(super) fn deduplicate_references(named: &[ItemReference]) -> Vec<ItemReference> {
    let mut seen = HashSet::new();
    named.iter().filter(|named| seen.insert((&named.item_indexes, named.kind))).cloned().collect()
}
