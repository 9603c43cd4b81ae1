//! The state file that the Python the-loop keeps in an item: its loop, its skips and its human decisions.
//!
//! An agent can write that file, so its contents are trusted only as much as an unsigned event in the log.

use std::rc::Rc;

use serde_json::Value;

use crate::base::diagnostic::{Finding, MIB, ReadError, Rule, SourceText};
use crate::base::util::text::truncate_for_message;
use crate::model::event_log::DecisionKind;
use crate::model::graph::{Node, OptInTrigger};
use crate::model::item::{Item, ParseKey};

/// The names of the state file, newer name first.
pub(crate) const STATE_FILES: [&str; 2] = ["work-item-state.json", "graph-state.json"];
const APPROVING_OUTCOMES: [&str; 7] =
    ["approved", "approved-with-comments", "selected", "defined", "briefed", "done", "pass"];

/// A parsed state file. Clones share its contents.
#[derive(Clone)]
pub struct RunnerState {
    pub source: Rc<SourceText>,
    fields: Rc<Value>,
}

/// An item has at most one state file, so its cache key has no fields.
#[derive(PartialEq, Eq, Hash)]
struct RunnerStateCacheKey;

impl ParseKey for RunnerStateCacheKey {
    type Value = Result<RunnerState, Box<Finding>>;
}

impl RunnerState {
    /// Reads the state file of `item`. Returns `None` if there is none.
    pub fn read(item: &Item<'_>) -> Result<Option<Self>, Box<Finding>> {
        let Some(path) = STATE_FILES.iter().find(|file| item.contains_path(file)).map(|file| item.directory.join(file))
        else {
            return Ok(None);
        };
        if let Some(cached_state) = item.get_parsed(&RunnerStateCacheKey) {
            return cached_state.map(Some);
        }
        let source = item.tree.read_source(&path, &item.directory, 8 * MIB).map_err(|error: ReadError| {
            create_read_error(
                Finding::new(Rule::ProcessUnknown, &path, format_read_error(&error.to_string()))
                    .with_span(error.span()),
            )
        })?;
        item.get_or_parse(RunnerStateCacheKey, source.text().len(), || Self::parse(source)).map(Some)
    }

    fn parse(source: SourceText) -> Result<Self, Box<Finding>> {
        let fields: Value = serde_json::from_str(source.text()).map_err(|error| {
            let line = source
                .lines()
                .nth(error.line().saturating_sub(1))
                .map_or(0..0, |(start, line)| start..start + line.len());
            create_read_error(source.create_finding_at(
                Rule::ProcessUnknown,
                line,
                format_read_error(&error.to_string()),
            ))
        })?;
        let is_object = |key: &&str| fields[*key].is_object() || fields[*key].is_null();
        if !fields.is_object()
            || !["nodes", "skips", "optIns"].iter().all(is_object)
            || !(fields["loop"].is_string() || fields["loop"].is_null())
        {
            let cause = "the top level must be an object, with a string for `loop` and objects for `nodes`, `skips` and `optIns`";
            return Err(create_read_error(source.create_finding(Rule::ProcessUnknown, format_read_error(cause))));
        }
        let state = Self { source: Rc::new(source), fields: Rc::new(fields) };
        match state.find_invalid_value() {
            Some((key, cause)) => {
                Err(create_read_error(state.create_finding_at_key(Rule::ProcessUnknown, key, format_read_error(cause))))
            }
            None => Ok(state),
        }
    }

    /// Returns the key of a value with a type that would silently skip a node or discard an outcome, and a message with
    /// the expected type.
    fn find_invalid_value(&self) -> Option<(&str, &'static str)> {
        let is_object_or_null = |value: &Value| value.is_object() || value.is_null();
        let mut entries = ["nodes", "optIns"].into_iter().filter_map(|key| self.fields[key].as_object()).flatten();
        if let Some((key, _)) = entries.find(|(_, value)| !is_object_or_null(value)) {
            return Some((key, "each entry of `nodes` and `optIns` must be an object"));
        }
        if !is_object_or_null(&self.fields["handoff"]) {
            return Some(("handoff", "`handoff` must be an object"));
        }
        let has_invalid_node = self.get_initial_nodes().iter().any(|node| !node["id"].is_string());
        has_invalid_node.then_some(("phase-selection", "each node of `phase-selection` must have an `id`"))
    }

    /// The nodes of the graph that the item began with. Empty if they were not recorded.
    fn get_initial_nodes(&self) -> &[Value] {
        self.fields["decisions"]["phase-selection"]["graph"]["nodes"].as_array().map_or(&[], Vec::as_slice)
    }

    pub fn loop_name(&self) -> Option<&str> {
        self.fields["loop"].as_str().filter(|name| !name.is_empty())
    }

    /// Returns a finding located at the first quoted occurrence of `key`.
    pub fn create_finding_at_key(&self, rule: Rule, key: &str, message: String) -> Finding {
        let start = self.source.text().find(&format!("\"{key}\""));
        self.source
            .create_finding(rule, message)
            .with_span(start.map(|start| self.source.resolve_span(start..start + key.len() + 2)))
    }

    pub fn is_opted_in(&self, node: &Node) -> bool {
        match node.opt_in {
            Some(OptInTrigger::BySelection) => self.fields["optIns"][node.id.as_str()].is_object(),
            Some(OptInTrigger::ByHandoff) => {
                self.fields["handoff"].as_object().is_some_and(|handoff| !handoff.is_empty())
            }
            None => false,
        }
    }

    /// Whether `node` is skippable and is either declared skipped or not among the nodes that the item began with.
    pub fn is_skipped(&self, node: &Node) -> bool {
        let id = node.id.as_str();
        let initial_nodes = self.get_initial_nodes();
        let is_not_initial_node =
            !initial_nodes.is_empty() && initial_nodes.iter().all(|initial_node| initial_node["id"] != id);
        node.skippable && (self.fields["skips"][id].is_object() || is_not_initial_node)
    }

    pub fn is_decided_or_pending(&self, node: &Node) -> bool {
        self.get_decision(node).is_some() || self.fields["currentNode"] == node.id.as_str()
    }

    /// Returns the human decision recorded for `node`. Returns `None` if there is none, if it was forced, or if the
    /// runner is at `node` again and waiting for a new one.
    pub fn get_decision(&self, node: &Node) -> Option<DecisionKind> {
        let record = &self.fields["nodes"][node.id.as_str()];
        match record["outcome"].as_str()? {
            _ if record["forced"] == true || self.fields["currentNode"] == node.id.as_str() => None,
            "changes-requested" => Some(DecisionKind::ChangesRequested),
            outcome => APPROVING_OUTCOMES.contains(&outcome).then_some(DecisionKind::Approved),
        }
    }
}

fn create_read_error(finding: Finding) -> Box<Finding> {
    Box::new(finding.help("restore the file from git; it records which graph the item uses"))
}

fn format_read_error(cause: &str) -> String {
    format!("the state file could not be read: {}", truncate_for_message(cause))
}
