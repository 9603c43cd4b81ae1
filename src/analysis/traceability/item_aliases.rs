//! How a comment names a work item: by its path, its folder's name, or its number.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::ItemIndex;
use crate::analysis::discovery::ItemRef;
use crate::base::util::path::RepoPath;
use crate::base::util::text::strip_suffix_ignoring_case;

/// A word that says that the next one is an item's name, as in "Feature: holds" or "spec 007".
const LABELS: [&str; 5] = ["feature", "spec", "mission", "change", "capability"];
/// A folder that has items, in any layout, whether or not this repository has it still.
const USUAL_PARENTS: [&str; 4] = ["specs", "spec", "kitty-specs", "changes"];
/// Spec Kitty ends a mission's name with the start of its id.
const LENGTH_OF_MISSION_ID: usize = 8;

#[derive(Default)]
pub struct ItemAliases {
    /// The positions of the items that go by each name.
    aliases: HashMap<String, Vec<ItemIndex>>,
    projects: Vec<RepoPath>,
    parents: HashSet<String>,
}

/// A place where an item is named.
#[derive(Debug, Clone)]
pub struct ItemReference {
    pub span: Range<usize>,
    /// Empty for a name that no item has, as that of one which is deleted. It has several if they share the name.
    pub item_indexes: Vec<ItemIndex>,
    pub kind: ReferenceKind,
}

/// From the least deliberate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ReferenceKind {
    Bare,
    /// After a word such as "mission", as in any sentence.
    Keyword,
    /// By its path, or after a label with a colon.
    Explicit,
}

/// What comes before a word.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ReferencePrefix {
    Path,
    LabelAndColon,
    Label,
    /// "issue 148" or "issue #148".
    Issue,
    None,
}

impl ItemAliases {
    pub fn from_items(items: &[ItemRef]) -> Self {
        let mut names = Self { parents: USUAL_PARENTS.map(str::to_owned).into(), ..Self::default() };
        for (position, item) in items.iter().enumerate() {
            for alias in derive_aliases(item.directory.name()) {
                names.aliases.entry(alias.to_owned()).or_default().push(ItemIndex(position));
            }
            names.parents.extend(item.directory.parent().map(|parent| parent.name().to_owned()));
            names.projects.push(item.project.clone());
        }
        names
    }

    /// In order. `file` is where `text` stands, which decides between the namesakes of two projects.
    pub fn find_references(&self, text: &str, file: &RepoPath) -> Vec<ItemReference> {
        let is_in_a_word = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
        let (mut found, mut at) = (Vec::new(), 0);
        for piece in text.split_inclusive(|c: char| !is_in_a_word(c)) {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
            if let Some((before, after)) = text.get(..at).zip(text.get(at + word.len()..)).filter(|_| !word.is_empty())
            {
                found.extend(self.find_items_by_alias(word, before, after).map(|(items, reference_kind)| {
                    ItemReference {
                        span: at..at + word.len(),
                        item_indexes: self.select_innermost_project_items(items, file),
                        kind: reference_kind,
                    }
                }));
            }
            at += piece.len();
        }
        found
    }

    fn find_items_by_alias(&self, word: &str, before: &str, after: &str) -> Option<(&[ItemIndex], ReferenceKind)> {
        let is_a_number = word.bytes().all(|byte| byte.is_ascii_digit());
        let is_a_slug = word.contains('-') || (!is_a_number && word.contains(|c: char| c.is_ascii_digit()));
        let items_named = |name: &str| self.aliases.get(name).map(Vec::as_slice);
        // A word is a name anyway where it has the look of one, though no item has it.
        let (known, is_a_name_anyway, lead) = match self.classify_prefix(before) {
            // "(006, FR-019)" and "006/FR-019"
            ReferencePrefix::None if is_a_number => {
                let precedes_an_id =
                    after.trim_start_matches([',', '/', ':', ' ']).starts_with(|c: char| c.is_ascii_uppercase());
                let is_in_a_list = before.trim_end().ends_with(|c: char| c.is_ascii_digit() || "/,.–".contains(c));
                (
                    items_named(word).filter(|_| word.starts_with('0') && precedes_an_id && !is_in_a_list),
                    false,
                    ReferencePrefix::None,
                )
            }
            ReferencePrefix::Issue if is_a_number => {
                (items_named(&format!("issue-{word}")), true, ReferencePrefix::None)
            }
            lead @ ReferencePrefix::Path => (
                items_named(word),
                is_a_number || after.starts_with('/') || (is_a_slug && !after.starts_with('.')),
                lead,
            ),
            lead @ ReferencePrefix::LabelAndColon => {
                (items_named(word), is_a_number || (is_a_slug && word.starts_with(|c: char| !c.is_uppercase())), lead)
            }
            lead @ ReferencePrefix::Label if is_a_number || is_a_slug => {
                (items_named(word), is_a_number || word.matches('-').count() > 1, lead)
            }
            _ if is_a_slug => (
                items_named(word),
                word.strip_prefix("issue-").is_some_and(|rest| rest.parse::<u64>().is_ok()),
                ReferencePrefix::None,
            ),
            _ => return None,
        };
        let reference_kind = match lead {
            ReferencePrefix::Path | ReferencePrefix::LabelAndColon => ReferenceKind::Explicit,
            ReferencePrefix::Label => ReferenceKind::Keyword,
            ReferencePrefix::Issue | ReferencePrefix::None => ReferenceKind::Bare,
        };
        known.or(is_a_name_anyway.then_some(&[])).map(|items| (items, reference_kind))
    }

    fn classify_prefix(&self, before: &str) -> ReferencePrefix {
        if let Some(path) = before.strip_suffix('/') {
            let directory =
                path.rsplit(|c: char| !c.is_alphanumeric() && c != '-' && c != '_').next().unwrap_or_default();
            return if self.parents.contains(directory) { ReferencePrefix::Path } else { ReferencePrefix::None };
        }
        let words = before.trim_end_matches([' ', '\n', ':', '#', '`', '*', '"', '\'']);
        let ends_with = |label: &str| {
            strip_suffix_ignoring_case(words, label).is_some_and(|rest| !rest.ends_with(char::is_alphanumeric))
        };
        match LABELS.into_iter().any(ends_with) {
            true if before.get(words.len()..).is_some_and(|gap| gap.contains(':')) => ReferencePrefix::LabelAndColon,
            true => ReferencePrefix::Label,
            false if ends_with("issue") => ReferencePrefix::Issue,
            false => ReferencePrefix::None,
        }
    }

    /// Of several items, those of the innermost project that `file` is in.
    fn select_innermost_project_items(&self, items: &[ItemIndex], file: &RepoPath) -> Vec<ItemIndex> {
        let depth =
            |item: ItemIndex| file.is_within(&self.projects[item.0]).then(|| self.projects[item.0].as_str().len());
        let deepest = items.iter().map(|&item| depth(item)).max().flatten();
        items.iter().copied().filter(|&item| depth(item) == deepest).collect()
    }
}

/// `004-signup-events` is also `004` and `signup-events`; `issue-7-export` is `issue-7`; `fees-01KW2M8V` is `fees` and `01KW2M8V`.
fn derive_aliases(name: &str) -> HashSet<&str> {
    let is_a_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let mut aliases = HashSet::from([name]);
    if let Some((number, rest)) = name.split_once('-').filter(|(first, _)| is_a_number(first)) {
        aliases.extend([number, rest]);
    }
    if let Some((number, _)) = name.strip_prefix("issue-").and_then(|rest| rest.split_once('-')) {
        aliases.extend(name.get(.."issue-".len() + number.len()).filter(|_| is_a_number(number)));
    }
    if let Some((slug, id)) =
        name.rsplit_once('-').filter(|(_, id)| id.len() == LENGTH_OF_MISSION_ID && id.starts_with("01"))
    {
        aliases.extend([slug, id]);
    }
    aliases
}
