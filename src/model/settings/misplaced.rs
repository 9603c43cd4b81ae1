//! Detects settings in the wrong file, where they would be ignored and the checks that they configure would not run.

use super::SETTINGS_FILE;
use crate::base::diagnostic::{Error, MIB, Result, Rule};
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::base::yaml::{self, Node};
use crate::model::graph::BundledGraph;
use crate::model::layout::CONFIG_FILE;

const SETTINGS_KEYS: [&str; 5] = ["rules", "ignore", "graphs", "gate", "tests"];
const GATE_KEYS: [&str; 8] =
    ["base", "through", "complete", "requireApprovals", "requireTests", "allowSkips", "requireItem", "strict"];
const SETTINGS_FILE_NAMES: [&str; 4] = ["settings.yaml", "settings.yml", "settings.json", "settings.toml"];

/// Whether a file named `name` in `.the-loop` is probably intended as the settings file.
pub(crate) fn is_settings_file_name(name: &str) -> bool {
    SETTINGS_FILE_NAMES.iter().any(|known_name| known_name.eq_ignore_ascii_case(name))
}

pub(crate) fn ensure_no_misplaced_settings(tree: &FileTree) -> Result<()> {
    let (root, settings_path) = (RepoPath::root(), RepoPath::root().join(SETTINGS_FILE));
    let directory = settings_path.parent().unwrap_or_default();
    for entry in
        tree.list_directory(&directory).unwrap_or_default().iter().filter(|entry| entry.name != settings_path.name())
    {
        if is_settings_file_name(&entry.name) {
            let message = format!("{} is not read", directory.join(&entry.name));
            return Err(Error::new(message, format!("the settings go in {SETTINGS_FILE}")));
        }
    }
    // Errors in `CONFIG_FILE` are reported by the code that reads its own keys.
    let Ok(source) = tree.read_source_lossy(&root.join(CONFIG_FILE), &root, MIB) else { return Ok(()) };
    if !source.lines().any(|(_, line)| line.split_once(':').is_some_and(|(key, _)| SETTINGS_KEYS.contains(&key))) {
        return Ok(());
    }
    let Ok(config) = yaml::parse(source.text()) else { return Ok(()) };
    let misplaced_entries = config.entries().iter().filter(|(key, value)| is_settings_entry(key, value));
    let findings: Vec<_> = misplaced_entries
        .map(|(key, _)| {
            key.create_error(format!("`{}` has no effect here", key.to_inline_string())).into_finding(&source)
        })
        .collect();
    if findings.is_empty() {
        return Ok(());
    }
    let message = format!("{CONFIG_FILE} has keys that belong in {SETTINGS_FILE}");
    Err(Error::new(message, format!("move them to {SETTINGS_FILE}")).with_findings(findings))
}

/// Whether `key` and `value` form a settings entry. `CONFIG_FILE` belongs to the Python the-loop, which can have keys
/// with the same names, so the structure of `value` must match too.
fn is_settings_entry(key: &Node, value: &Node) -> bool {
    let mut inner_keys = value.entries().iter().filter_map(|(key, _)| key.text());
    match key.text() {
        Some("rules") => inner_keys.any(|id| Rule::ALL.iter().any(|rule| rule.id() == id)),
        Some("ignore") => value.elements().iter().any(|entry| entry.get("item").is_some()),
        Some("graphs") => inner_keys.any(|name| BundledGraph::from_name(name).is_some()),
        Some("gate") => inner_keys.any(|name| GATE_KEYS.contains(&name)),
        Some("tests") => inner_keys.eq(["files"]),
        _ => false,
    }
}
