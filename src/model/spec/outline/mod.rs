//! A spec as two flat lists, of requirements and of tasks, each with its full text. Outlines are the input of the spec
//! diff.

mod openspec;
mod prose;
mod tasks;

use std::ops::Range;
use std::rc::Rc;

pub(crate) use self::openspec::{find_replaced_entries, parse_delta_entries, parse_main_spec_entries};
pub(crate) use self::prose::parse_prose_entries;
pub(crate) use self::tasks::{build_package_entries, parse_task_entries};
use super::{TraceConfig, get_keywords, modality};
use crate::base::util::path::RepoPath;
use crate::model::item::Artifact;
use crate::parse::markdown::{Block, Document};

#[derive(Default)]
pub(crate) struct Outline {
    pub requirements: Vec<OutlineEntry>,
    pub tasks: Vec<OutlineEntry>,
}

/// The format in which a layout writes its requirements.
#[derive(Debug)]
pub enum SpecFormat {
    /// Markdown prose, which has ids if there is a `TraceConfig`.
    Prose(Option<Box<TraceConfig>>),
    /// OpenSpec deltas to the main specs in this directory of the project.
    Deltas(RepoPath),
    MainSpec,
}

/// A requirement, a criterion or a task.
pub struct OutlineEntry {
    pub id: Option<String>,
    /// The id of the parent requirement, if the entry is a criterion.
    pub parent_id: Option<String>,
    /// The name of an OpenSpec entry, which has no number. The name is unique within `capability`.
    pub name: Option<String>,
    pub capability: Option<String>,
    /// Whether the entry is not part of the item, but a main spec entry that one of the item's deltas replaces.
    pub is_replaced_by_delta: bool,
    pub state: EntryState,
    /// Whether the entry is a list item directly under a heading such as "Requirements" or "Acceptance Criteria".
    pub is_requirements_list_item: bool,
    /// Whether it is under a heading or label such as "Notes" or "Assumptions".
    pub is_commentary: bool,
    /// The text without the id, with one line for each paragraph.
    pub text: String,
    /// The targets of the links and images in `text`, in order.
    pub link_targets: Vec<String>,
    pub artifact: Rc<Artifact>,
    pub span: Range<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum EntryState {
    Requirement,
    /// Non-normative text. It is kept only because a requirement may be reworded into prose, or prose into a
    /// requirement.
    Prose,
    OpenTask,
    /// An open task that is marked as optional.
    OptionalTask,
    WaivedTask,
    DoneTask,
}

/// The text and link targets of a range of a block, excluding struck-through text.
struct TextFragment {
    text: String,
    link_targets: Vec<String>,
}

impl TextFragment {
    fn new(document: &Document, block: &Block, range: Range<usize>) -> Self {
        Self {
            link_targets: document.get_link_targets(block, range.clone()),
            text: document.get_unstruck_text(block, range),
        }
    }

    fn from_block(document: &Document, block: &Block) -> Self {
        Self::new(document, block, 0..document.get_block_text(block).len())
    }
}

impl OutlineEntry {
    fn new(state: EntryState, text: String, artifact: &Rc<Artifact>, span: Range<usize>) -> Self {
        Self {
            id: None,
            parent_id: None,
            name: None,
            capability: None,
            is_replaced_by_delta: false,
            state,
            is_requirements_list_item: false,
            is_commentary: false,
            text,
            link_targets: Vec::new(),
            artifact: Rc::clone(artifact),
            span,
        }
    }

    /// Returns the capability and id, which should be unique within an outline, or `None` if the entry has no id.
    pub fn key(&self) -> Option<(Option<&str>, &str)> {
        Some((self.capability.as_deref(), self.id.as_deref()?))
    }

    pub fn is_task(&self) -> bool {
        !matches!(self.state, EntryState::Requirement | EntryState::Prose)
    }

    pub fn is_requirement_or_task(&self) -> bool {
        self.state != EntryState::Prose
    }

    /// Whether the text has a mandatory keyword or a prohibition in any supported language.
    pub fn is_mandatory(&self) -> bool {
        modality::has_mandatory_keyword(&self.text)
    }

    /// Whether the text has an optional keyword such as SHOULD or MAY.
    pub fn is_optional(&self) -> bool {
        self.text.split(|c: char| !c.is_alphabetic()).any(|word| get_keywords().is_optional_keyword(word))
    }

    fn add_fragment(&mut self, fragment: TextFragment) {
        self.add_paragraph(&fragment.text);
        self.link_targets.extend(fragment.link_targets);
    }

    fn add_paragraph(&mut self, text: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text.push_str(text);
    }
}
