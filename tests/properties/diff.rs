//! Reformatting a spec produces no changes, and each injected edit is reported once with the expected kind.

use proptest::prelude::*;
use proptest::sample::Index;
use the_loop::testing::{BundledGraph, ChangeKind, Evaluator, FileTree, Item, ItemRevision, RepoPath};

use crate::create_seeded_config;

#[derive(Debug, Clone)]
struct GeneratedSpec {
    /// The keyword and words of each requirement.
    requirements: Vec<(&'static str, Vec<String>)>,
    /// The checkbox character, waived flag and words of each task.
    tasks: Vec<(char, bool, Vec<String>)>,
}

/// Formatting and ordering options that do not change the meaning of a spec.
#[derive(Debug, Clone)]
struct SpecStyle {
    first_number: usize,
    rotation: usize,
    is_reversed: bool,
    words_per_line: usize,
    emphasis: &'static str,
    line_ending: &'static str,
}

fn sentence_strategy() -> impl Strategy<Value = Vec<String>> {
    proptest::collection::vec("[b-d][aeiou][k-p][aeiou][r-t][a-z]{0,3}", 6..12)
}

fn spec_strategy() -> impl Strategy<Value = GeneratedSpec> {
    let requirements =
        proptest::collection::vec((proptest::sample::select(&["MUST", "SHALL"][..]), sentence_strategy()), 2..9);
    let tasks = proptest::collection::vec((Just(' '), Just(false), sentence_strategy()), 2..9);
    (requirements, tasks).prop_map(|(requirements, tasks)| GeneratedSpec { requirements, tasks })
}

fn style_strategy() -> impl Strategy<Value = SpecStyle> {
    let markup =
        (proptest::sample::select(&["", "*", "**", "`"][..]), proptest::sample::select(&["\n", "\r\n", " \n"][..]));
    (1..4usize, 0..9usize, any::<bool>(), 1..14usize, markup).prop_map(
        |(first_number, rotation, is_reversed, words_per_line, (emphasis, line_ending))| SpecStyle {
            first_number,
            rotation,
            is_reversed,
            words_per_line,
            emphasis,
            line_ending,
        },
    )
}

impl SpecStyle {
    fn format_words(&self, words: &[String]) -> String {
        let emphasized = format!("{0}{1}{0}", self.emphasis, words[0]);
        let words: Vec<_> = std::iter::once(emphasized).chain(words[1..].iter().cloned()).collect();
        words.chunks(self.words_per_line).map(|line| line.join(" ")).collect::<Vec<_>>().join("\n    ")
    }

    /// Rotates and optionally reverses `entries`, then numbers them from `first_number`.
    fn reorder_and_number<T>(&self, mut entries: Vec<T>) -> impl Iterator<Item = (usize, T)> {
        let count = entries.len();
        entries.rotate_left(self.rotation % count);
        if self.is_reversed {
            entries.reverse();
        }
        (self.first_number..).zip(entries)
    }

    /// Returns the names and contents of the files for `spec` in the layout `graph`.
    fn render_files(&self, spec: &GeneratedSpec, graph: &str) -> [(&'static str, String); 2] {
        let format_requirement = |(number, (keyword, words)): (usize, (&str, Vec<String>))| {
            let text = format!("The system {keyword} {}.\n", self.format_words(&words));
            match graph {
                "spec-kit" => format!("- **FR-{number:03}**: {text}"),
                "kiro" => format!("{number}. {text}"),
                _ => format!("- {text}"),
            }
        };
        let format_task = |(number, (checkbox, is_waived, words)): (usize, (char, bool, Vec<String>))| {
            let id = if graph == "pdlc" { String::new() } else { format!("T{number:03} ") };
            let text = self.format_words(&words);
            if is_waived {
                format!("- [ ] ~~{id}{text}~~ (out of time)\n")
            } else {
                format!("- [{checkbox}] {id}{text}\n")
            }
        };
        let (file, heading) = match graph {
            "spec-kit" => ("spec.md", "Requirements"),
            "kiro" => ("requirements.md", "Requirement 1"),
            _ => ("requirements.md", "Requirements"),
        };
        let requirements: String = self.reorder_and_number(spec.requirements.clone()).map(format_requirement).collect();
        let tasks: String = self.reorder_and_number(spec.tasks.clone()).map(format_task).collect();
        [(file, format!("## {heading}\n\n{requirements}")), ("tasks.md", tasks)]
            .map(|(file, text)| (file, text.replace('\n', self.line_ending)))
    }
}

fn compute_change_kinds(graph: &str, versions: [(&GeneratedSpec, &SpecStyle); 2]) -> Vec<ChangeKind> {
    let temp_directory = tempfile::tempdir().unwrap();
    for (directory, (spec, style)) in ["before", "after"].into_iter().zip(versions) {
        std::fs::create_dir(temp_directory.path().join(directory)).unwrap();
        for (file, text) in style.render_files(spec, graph) {
            std::fs::write(temp_directory.path().join(directory).join(file), text).unwrap();
        }
    }
    let (tree, graph) =
        (FileTree::from_disk(temp_directory.path()), BundledGraph::from_name(graph).unwrap().compile_graph().unwrap());
    let [old_item, new_item] = ["before", "after"].map(|directory| Item::new(&tree, RepoPath::root().join(directory)));
    let version = |item| Some(ItemRevision { item, board: None });
    let diff = Evaluator::load(&graph, &tree).unwrap().diff_spec(&tree, version(&old_item), version(&new_item));
    assert!(diff.uncompared_findings.is_empty());
    diff.changes.iter().map(|change| change.kind).collect()
}

/// Applies edit number `edit` to the entry at `index`, and returns the expected change kind. Added entries share no
/// word with existing entries.
fn apply_edit(spec: &mut GeneratedSpec, edit: usize, index: Index) -> ChangeKind {
    let (requirement_index, task_index) = (index.index(spec.requirements.len()), index.index(spec.tasks.len()));
    let create_unique_words = || ["fresh", "words", "that", "nothing", "else", "uses"].map(str::to_owned).to_vec();
    match edit {
        0 => spec.requirements[requirement_index].0 = "MAY",
        1 => drop(spec.requirements.remove(requirement_index)),
        2 => spec.requirements[requirement_index].1[2] = "otherwise".to_owned(),
        3 => spec.tasks[task_index].0 = 'x',
        4 => drop(spec.tasks.remove(task_index)),
        5 => spec.tasks[task_index].1 = true,
        6 => spec.tasks[task_index].2.push("too".to_owned()),
        7 => spec.requirements.insert(requirement_index, ("MUST", create_unique_words())),
        _ => spec.tasks.insert(task_index, (' ', false, create_unique_words())),
    }
    use ChangeKind::{Added, Checked, Dropped, Removed, Reworded, Waived, Weakened};
    [Weakened, Removed, Reworded, Checked, Dropped, Waived, Reworded, Added, Added][edit]
}

fn layout_strategy() -> impl Strategy<Value = &'static str> {
    proptest::sample::select(&["spec-kit", "kiro", "pdlc"][..])
}

proptest! {
    #![proptest_config(create_seeded_config(200))]

    #[test]
    fn rewrapping_reordering_renumbering_and_line_endings_are_not_changes(spec in spec_strategy(), old_style in style_strategy(), new_style in style_strategy(), graph in layout_strategy()) {
        prop_assert_eq!(compute_change_kinds(graph, [(&spec, &old_style), (&spec, &new_style)]), []);
    }

    #[test]
    fn injected_edit_is_reported_once_with_expected_kind(spec in spec_strategy(), old_style in style_strategy(), new_style in style_strategy(), graph in layout_strategy(), edit in 0..9usize, index: Index) {
        let mut edited = spec.clone();
        let kind = apply_edit(&mut edited, edit, index);
        prop_assert_eq!(compute_change_kinds(graph, [(&spec, &old_style), (&edited, &new_style)]), [kind]);
    }
}
