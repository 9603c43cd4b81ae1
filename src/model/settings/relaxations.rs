//! Detects the checks that a change to the settings relaxes.

use super::Settings;
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::truncate_for_message;
use crate::base::yaml::{Node, NonEmpty};
use crate::model::graph::RuleLevel;

impl Settings {
    /// Returns a note for each check that `base` requires and these settings do not.
    pub(crate) fn find_relaxations(&self, base: &Self) -> Vec<Finding> {
        let relaxations = [
            self.describe_lowered_rules(base),
            self.describe_added_ignores(base),
            self.describe_removed_additions(base),
            self.describe_relaxed_gate_options(base),
        ];
        let create_note = |description: String| {
            let finding = self
                .source
                .create_finding(Rule::SettingsLoosened, format!("this change loosens the settings: {description}"));
            finding
                .help("the new settings apply once merged; this change is still evaluated with the base's settings")
                .with_subject(description)
        };
        relaxations.into_iter().flatten().map(create_note).collect()
    }

    fn describe_lowered_rules(&self, base: &Self) -> Vec<String> {
        let mut lowered = Vec::new();
        for &rule in Rule::ALL {
            // A rule level affects only warnings, and the notes of these two rules.
            let is_note_rule = matches!(rule, Rule::TaskWaived | Rule::NotChecked);
            let get_level = |settings: &Self| {
                settings.raw.rules.get(&rule).copied().or((!is_note_rule).then_some(RuleLevel::Warning))
            };
            let format_level = |level: Option<RuleLevel>| level.map_or("a note", RuleLevel::name);
            let (base_level, head_level) = (get_level(base), get_level(self));
            if head_level.unwrap_or(RuleLevel::Off) < base_level.unwrap_or(RuleLevel::Off)
                || (base_level, head_level) == (None, Some(RuleLevel::Off))
            {
                lowered.push(format!(
                    "{} goes from {} to {}",
                    rule.id(),
                    format_level(base_level),
                    format_level(head_level)
                ));
            }
        }
        lowered
    }

    fn describe_added_ignores(&self, base: &Self) -> Vec<String> {
        let added = self
            .raw
            .ignore
            .iter()
            .filter(|ignore| !base.raw.ignore.iter().any(|base_ignore| base_ignore.item.matches(&ignore.item.0)));
        added
            .map(|ignore| {
                format!(
                    "{} is ignored: {}",
                    truncate_for_message(ignore.item.0.as_str()),
                    truncate_for_message(&ignore.reason.0)
                )
            })
            .collect()
    }

    fn describe_removed_additions(&self, base: &Self) -> Vec<String> {
        let head_additions = self.describe_graph_additions();
        let removed = base.describe_graph_additions().into_iter().filter(|addition| !head_additions.contains(addition));
        removed.map(|addition| format!("it removes or alters {}", truncate_for_message(&addition))).collect()
    }

    /// Returns a description of each item pattern, default graph, node, hook and edge under `graphs`.
    fn describe_graph_additions(&self) -> Vec<String> {
        let mut descriptions = Vec::new();
        for (graph_name, graph_patch) in self.root.get("graphs").map_or(&[][..], Node::entries) {
            let graph_name = graph_name.to_inline_string();
            descriptions.extend(
                graph_patch
                    .get_list("items")
                    .iter()
                    .map(|items_pattern| format!("{graph_name}'s items in {}", items_pattern.to_inline_string())),
            );
            descriptions
                .extend(graph_patch.get_text("default").map(|name| format!("{graph_name}'s default graph, {name}")));
            descriptions.extend(
                graph_patch
                    .get_list("edges")
                    .iter()
                    .map(|edge| format!("{graph_name}'s edge {}", edge.to_inline_string())),
            );
            for node in graph_patch.get_list("nodes") {
                let id = node.get_or_self("id").to_inline_string();
                descriptions.extend(
                    node.get_list("exit")
                        .iter()
                        .flat_map(describe_hook_per_section)
                        .map(|hook_description| format!("{graph_name}'s hook at {id}: {hook_description}")),
                );
                let other_entries =
                    node.entries().iter().filter(|(key, _)| !matches!(key.text(), Some("id" | "exit" | "description")));
                descriptions.extend(other_entries.map(|(key, value)| {
                    format!("{graph_name}'s node {id}, {}: {}", key.to_inline_string(), value.to_inline_string())
                }));
            }
        }
        descriptions
    }

    fn describe_relaxed_gate_options(&self, base: &Self) -> Vec<String> {
        let (head_options, base_options) = (self.gate_options(), base.gate_options());
        let conditions = [
            (base_options.complete && !head_options.complete, "gate.complete is turned off"),
            (base_options.require_approvals && !head_options.require_approvals, "gate.requireApprovals is turned off"),
            (base_options.require_tests && !head_options.require_tests, "gate.requireTests is turned off"),
            (base_options.strict && !head_options.strict, "gate.strict is turned off"),
            (head_options.allow_skips && !base_options.allow_skips, "gate.allowSkips is turned on"),
            (head_options.base != base_options.base, "gate.base is changed"),
        ];
        let mut descriptions: Vec<_> = conditions
            .into_iter()
            .filter(|(is_relaxed, _)| *is_relaxed)
            .map(|(_, description)| description.to_owned())
            .collect();
        if let Some(node) = head_options.through.as_ref().filter(|_| head_options.through != base_options.through) {
            descriptions.push(format!("the gate evaluates nothing after {}", truncate_for_message(node)));
        }
        let head_patterns: Vec<_> =
            NonEmpty::slice_or_empty(&head_options.require_item).iter().map(ToString::to_string).collect();
        let removed = NonEmpty::slice_or_empty(&base_options.require_item)
            .iter()
            .filter(|pattern| !head_patterns.contains(&pattern.to_string()));
        descriptions.extend(removed.map(|pattern| format!("gate.requireItem drops {pattern}")));
        descriptions
    }
}

/// Returns one description of `hook` per required section, so that adding a section is not reported as a removal.
fn describe_hook_per_section(hook: &Node) -> Vec<String> {
    let sections = hook.get_or_self("with").get_list("sections");
    let describe_with_section = |section: &Node| {
        let (mut hook, mut parameters) = (hook.clone(), hook.get_or_self("with").clone());
        parameters.set_list("sections", vec![section.clone()]);
        hook.set(hook.create_scalar("with"), parameters);
        hook.to_inline_string()
    };
    if sections.is_empty() {
        vec![hook.to_inline_string()]
    } else {
        sections.iter().map(describe_with_section).collect()
    }
}
